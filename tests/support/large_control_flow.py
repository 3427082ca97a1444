"""Sound, typed TensorFlow graphs whose control flow is very wide or very deep. Each is linear in its size."""

from passlens.dialects.tensorflow import constant_attrs
from passlens.graph import TOP, Function, Graph
from passlens.graph.dtypes import BOOL, INT32
from passlens.graph.functions import add_argument, add_result
from passlens.graph.values import FunctionRef


def _op(graph, name, op, *inputs, function=TOP, **attrs):
    attrs = attrs if op == "LoopCond" else {"T": INT32, **attrs}
    return graph.add(name, op, inputs, attrs=attrs, function=function).out()


def _with_input():
    graph = Graph()
    return graph, graph.add("x", "Placeholder", attrs={"dtype": INT32}).out()


def _function(graph, name, compute):
    """A function of one integer. `compute(argument, name)` adds its nodes."""
    argument = add_argument(graph, name, "a", INT32)
    result = add_result(graph, name, "r", compute(argument.out(), name), INT32)
    graph.put_function(name, Function(name, (argument.id,), (result.id,)))
    return FunctionRef(name)


def _negation(graph, name):
    return _function(graph, name, lambda value, body: _op(graph, "neg", "Neg", value, function=body))


def wide_case(branches):
    graph, x = _with_input()
    functions = tuple(_negation(graph, f"branch_{number}") for number in range(branches))
    graph.add("case", "Case", [x, x], attrs={"branches": functions, "Tin": (INT32,), "Tout": (INT32,)})
    return graph


def nested_ifs(depth):
    """If nodes, each in the then branch of the one before."""
    graph, x = _with_input()
    otherwise = inner = _negation(graph, "otherwise")

    def choose(value, body):
        test = _op(
            graph, "test", "Less", _op(graph, "neg", "Neg", value, function=body), value, function=body
        )
        attrs = {"then_branch": inner, "else_branch": otherwise, "Tin": (INT32,), "Tout": (INT32,)}
        return graph.add("if", "If", [test, value], attrs={**attrs, "Tcond": BOOL}, function=body).out()

    for level in range(depth - 1):
        inner = _function(graph, f"then_{level}", choose)
    choose(x, TOP)
    return graph


def nested_switches(depth):
    """The same in Switch and Merge form."""
    graph, value = _with_input()
    switches = []
    for level in range(depth):
        test = _op(graph, f"if{level}/test", "Less", _op(graph, f"if{level}/neg", "Neg", value), value)
        switches.append(graph[_op(graph, f"if{level}/switch", "Switch", value, test).node])
        value = _op(graph, f"if{level}/then", "Identity", switches[-1].out(1))
    for level in reversed(range(depth)):
        value = _op(graph, f"if{level}/merge", "Merge", switches[level].out(0), value, N=2)
    return graph


def _open_loop(graph, name, starts):
    """The Merge and the Switch of each variable, in a loop that runs while the first is negative."""
    frame = {"frame_name": name, "is_constant": False, "parallel_iterations": 10}
    enters = [_op(graph, f"{name}/enter", "Enter", start, **frame) for start in starts]
    merges = [_op(graph, f"{name}/merge", "Merge", enter, enter, N=2) for enter in enters]
    zero = graph.add(f"{name}/zero", "Const", (), [merges[0].node], attrs=constant_attrs(0, INT32)).out()
    test = _op(graph, f"{name}/cond", "LoopCond", _op(graph, f"{name}/test", "Less", merges[0], zero))
    return [(merge.node, graph[_op(graph, f"{name}/switch", "Switch", merge, test).node]) for merge in merges]


def _close_loop(graph, name, variables, updates):
    for (merge, _), update in zip(variables, updates, strict=True):
        graph.set_input(merge, 1, _op(graph, f"{name}/next", "NextIteration", update))
    return [_op(graph, f"{name}/exit", "Exit", switch.out(0)) for _, switch in variables]


def shared_sum(count):
    """One loop, each of whose variables reads the sum of them all."""
    graph, x = _with_input()
    variables = _open_loop(graph, "loop", [x] * count)
    values = [_op(graph, "loop/value", "Identity", switch.out(1)) for _, switch in variables]
    total = _op(graph, "loop/sum", "AddN", *values, N=count)
    _close_loop(graph, "loop", variables, [_op(graph, "loop/sub", "Sub", each, total) for each in values])
    return graph


def nested_loops(depth):
    """Frames, each of which carries one value through the next."""
    graph, value = _with_input()
    loops = []
    for level in range(depth):
        loops.append(_open_loop(graph, f"loop{level}", [value]))
        value = _op(graph, f"loop{level}/value", "Identity", loops[-1][0][1].out(1))
    value = _op(graph, "abs", "Abs", value)
    for level in reversed(range(depth)):
        [value] = _close_loop(graph, f"loop{level}", loops[level], [value])
    return graph


def wide_loops_in_a_row(count):
    """Two loops of many variables, the second of which starts with what the first gives."""
    graph, x = _with_input()
    values = [x] * count
    for name in ("first", "second"):
        variables = _open_loop(graph, name, values)
        steps = [_op(graph, f"{name}/abs", "Abs", switch.out(1)) for _, switch in variables]
        values = _close_loop(graph, name, variables, steps)
    return graph


def wide_split(count):
    """One node with many outputs, each of which is read on another device."""
    graph, x = _with_input()
    parts = graph[_op(graph, "unpack", "Unpack", x, num=count).node]
    for port in range(count):
        graph.update(_op(graph, "neg", "Neg", parts.out(port)).node, device="/device:CPU:1")
    return graph
