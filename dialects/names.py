"""Short names for values: the ones that a person chose, where there are any.

A framework names most nodes after their op or their part in a loop (`add_2`, `pred_id`, `while_placeholder`).
Those say nothing, so such a value takes the name of a copy of it, of the scope that it leaves, or of its op.
"""

import keyword
import re
from functools import lru_cache, partial

from ..graph import Graph, Node, Output
from ..graph.control import Loop
from ..graph.naming import unused_name
from ..graph.node import ARGUMENT, MISSING
from ..graph.spelling import Precedence
from . import dialect_of
from .literals import small_value
from .ports import output_ports
from .sources import Variable, sources_of

LONGEST_NAME = 28
_LONGEST_CHAIN = 60
_MOST_READERS = 24
_MOST_COPIES = 4
_MOST_BODIES_AROUND = 8
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_OP_VERSION = re.compile(r"(?<=[a-zD])V\d+$")
_SERIAL = re.compile(r"(_+\d+)+$")
_ROLE_PREFIX = re.compile(r"^(Ref)?(Enter|Merge|Switch|Exit|NextIteration)_(?=\D)", re.IGNORECASE)
_MADE_FROM = re.compile(r"_(if|case)(_\d+)?$")
_ARGUMENT_NOISE = re.compile(
    r"^((while|cond|body|if|case|next)\d*_+(\d+_+)?)+|_(readvariableop_resource|arg|result(_\d+)?|output_\d+)$"
)
_GENERATED = re.compile(
    r"(while|cond|case|if|then|else|body|branch|context|loop_?cond|pred_id|(switch|pivot)(_[tf])?|read|identity"
    r"|enter|exit|merge|next_?iteration|const(ant)?|placeholder|args?|unknown|result|ret(val)?|value|unset|invariant"
    r"|to(float|double|int32|int64)|(iteration|loop)_counter"
    r"|control_dependency|gradients|tuple|.*_grad|.*redundant_placeholder|[bf]_(count|acc)|_?cloop.*|out(?=\d)|_*)\d*",
    re.IGNORECASE,
)
_OP_ALIASES = {"truediv": "realdiv", "stack": "pack", "mod": "floormod", "unstack": "unpack"}


@lru_cache(maxsize=4096)
def function_name(op: str) -> str:
    """An op as a Python function: `strided_slice`, `conv2d`."""
    name = _identifier(_WORD_BREAK.sub("_", _OP_VERSION.sub("", op)).lower().replace("mat_mul", "matmul"))
    return f"{name}_" if keyword.iskeyword(name) else name


@lru_cache(maxsize=16384)
def identifier(text: str) -> str:
    name = _identifier(text)
    if len(name) > LONGEST_NAME:
        name = _identifier(name[-LONGEST_NAME:].partition("_")[2] or name[-LONGEST_NAME:])
    return f"{name}_" if keyword.iskeyword(name) else name


def _identifier(text: str) -> str:
    name = re.sub(r"[\W_]+", "_", text, flags=re.ASCII).strip("_") or "value"
    return f"v{name}" if name[0].isdigit() else name


def _bare(op: str) -> str:
    """Without its namespace: `add` for `arith.add`."""
    return op.rpartition(".")[2]


def chosen_name(graph: Graph, node: Node) -> str:
    """The last part of a node's name, if a person chose it."""
    if (given := dialect_of(graph).given_name(node)) is not None:
        return given and identifier(given)
    last = node.name.rpartition("/")[2]
    if node.is_implicit and node.name.startswith("/"):  # An exporter's name for the output of a node.
        return ""
    return _chosen(_ARGUMENT_NOISE.sub("", last) if node.is_implicit else last, node.op)


@lru_cache(maxsize=65536)
def _chosen(part: str, op: str) -> str:
    part = _ROLE_PREFIX.sub("", _MADE_FROM.sub("", part))
    word, op = _SERIAL.sub("", part), _bare(op)
    letters, op_letters = (re.sub(r"[\W_]", "", _OP_VERSION.sub("", each)).lower() for each in (word, op))
    says_op = _OP_ALIASES.get(letters, letters) == op_letters or letters.rstrip("0123456789") == op_letters
    is_generated = says_op or letters.isdigit() or _GENERATED.fullmatch(word) or "::" in part
    return "" if is_generated else identifier(part)


def value_name(graph: Graph, value: Output) -> str:
    """An identifier for what a value holds. It need not be unique."""
    sources = sources_of(graph)
    origin = sources.origin(value)
    node = graph[origin.node]
    if variable := sources.variable(node):
        return name_of_variable(graph, variable)
    if sources.dialect.traits(node).weight:
        return identifier(weight_name(graph, node))
    return name_on_the_way(graph, value) or own_name(graph, origin)


def name_on_the_way(graph: Graph, value: Output) -> str:
    """The first name that a person gave to a value or to a copy of it, between its origin and here."""
    sources, name, seen = sources_of(graph), "", 0
    current: Output | None = value
    while current and seen < _LONGEST_CHAIN:
        node, onward, seen = graph[current.node], sources.step(current), seen + 1
        if (onward is None or sources.dialect.traits(node).forwards) and not current.port:
            name = chosen_name(graph, node) or name
        current = onward
    return name


def own_name(graph: Graph, value: Output) -> str:
    """For a value that is no copy."""
    node, sources = graph[value.node], sources_of(graph)
    is_counter = node.op == ARGUMENT and sources.is_counter(node)
    if is_counter and isinstance(loop := sources.only_use(node.function), Loop):
        return counter_name(graph, loop)
    if node.id in sources.controls and (name := _result_name(graph, node, value.port)):
        return name
    return given_name(graph, value) or made_up_name(graph, value)


def made_up_name(graph: Graph, value: Output) -> str:
    """For a value that nobody named."""
    node, sources = graph[value.node], sources_of(graph)
    if sources.dialect.traits(node).forwards and (origin := sources.origin(value)) != value:
        return name_on_the_way(graph, value) or given_name(graph, origin) or "result"
    if sources.dialect.traits(node).merge:
        names = {name_on_the_way(graph, each) for each in node.inputs[:4]} - {""}
        return names.pop() if len(names) == 1 else "result"
    if node.is_implicit or sources.dialect.traits(node).input:
        return identifier(node.name.rpartition("/")[2]).lower() if node.op != MISSING else "missing"
    if node.id in sources.controls:
        return "result"
    name = _operation_name(graph, node)
    if name.startswith("reduce_") and node.inputs and (whole := _name_of_whole(graph, node.inputs[0])):
        return identifier(f"{name.removeprefix('reduce_')}_{whole}")  # `max_sequence_length`
    return _for_port(graph, name, value)


def plain_name(graph: Graph, value: Output) -> str:
    """The name that says only which op made a value."""
    return _for_port(graph, _operation_name(graph, graph[value.node]), value)


def _name_of_whole(graph: Graph, value: Output) -> str:
    sources = sources_of(graph)
    node, port = sources.origin(value)
    is_result = node in sources.controls
    return name_on_the_way(graph, value) or (_result_name(graph, graph[node], port) if is_result else "")


def _for_port(graph: Graph, name: str, value: Output) -> str:
    """`top_k`, then `top_k_indices`; `split`, then `split_1`."""
    if not value.port:
        return name
    ports = output_ports(graph, graph[value.node]) or ()
    is_named = 0 < value.port < len(ports) and not ports[value.port].element
    return identifier(f"{name}_{ports[value.port].argument if is_named else value.port}")


def _operation_name(graph: Graph, node: Node) -> str:
    spelling = dialect_of(graph).spelling(graph, node)
    first = spelling.parts[0] if spelling and spelling.parts else ""
    is_renamed = isinstance(first, str) and first.endswith("(") and "_" in first
    return identifier(str(first) if is_renamed else function_name(_bare(node.op)))


def given_name(graph: Graph, value: Output) -> str:
    """What a person called the value, a copy of it, or the scope that it leaves; or nothing."""
    node = graph[value.node]
    owner = graph.find(node.name.rpartition("/")[0], node.function) if "/" in node.name else None
    if owner and value in owner.inputs:  # It is named for the parameter that it fills: `Reshape/shape`.
        return ""
    if name := _stored_name(graph, value):
        return name
    if (name := chosen_name(graph, node)) and not value.port:
        return name
    copies = _copies(graph, value)
    for copy in copies:
        if chosen := chosen_name(graph, copy):
            return chosen
    for each in (node, *copies):
        name = name or _scope_left(graph, each)
    return name and _for_port(graph, name, value)


def _result_name(graph: Graph, node: Node, port: int) -> str:
    """For an output of a node that runs functions: what they call it."""
    sources = sources_of(graph)
    control = sources.controls[node.id]
    if isinstance(control, Loop):
        carried = next((each for each in control.carried if each.output == port), None)
        if variable := carried and sources.carried(control, carried):
            return name_of_variable(graph, variable)
    if name := _stored_name(graph, node.out(port)) or _copy_name(graph, node.out(port)):
        return name
    for function in filter(None, map(graph.functions.get, control.functions[-2:])):
        is_result = not isinstance(control, Loop) and port < len(function.results)
        if is_result and (name := chosen_name(graph, graph[function.results[port]])):
            return name
    for result in (
        () if isinstance(control, Loop) else (sources.result(f, port) for f in control.functions[:2])
    ):
        origin = result and sources.origin(result)
        if origin and graph[origin.node].function == node.function and (name := given_name(graph, origin)):
            return name  # One way leaves a value as it was.
    return ""


def _copies(graph: Graph, value: Output) -> list[Node]:
    """The nearest few."""
    traits, found, pending = dialect_of(graph).traits, [], [value]
    for each in pending:
        uses = graph.uses(each.node)
        for edge in sorted(uses) if len(uses) < _MOST_READERS and len(found) < _MOST_COPIES else ():
            reader = graph[edge.dst]
            if edge.src_port == each.port and ((kind := traits(reader)).forwards or kind.output):
                found.append(reader)
                pending.append(reader.out(edge.dst_port))
    return found


def _copy_name(graph: Graph, value: Output) -> str:
    return next(filter(None, map(partial(chosen_name, graph), _copies(graph, value))), "")


def _stored_name(graph: Graph, value: Output) -> str:
    """Where values have names of their own. A path is one that an exporter made up."""
    name = graph.value_name(value) if graph.info.names_values else ""
    return _chosen(name, graph[value.node].op) if name and "/" not in name and ":" not in name else ""


def _scope_left(graph: Graph, node: Node) -> str:
    """The innermost scope around a node that a person named, if more than a gradient reads it outside."""
    if "_grad/" in node.name:
        return ""
    scope, last = _named_scope(node.name.rpartition("/")[0], node.op)
    if not last:
        return ""
    readers = (graph[edge.dst].name for edge in graph.uses(node.id) if not edge.is_control)
    return last if any(not name.startswith(scope) and "gradients" not in name for name in readers) else ""


@lru_cache(maxsize=16384)
def _named_scope(path: str, op: str) -> tuple[str, str]:
    """A path as far as its last part that a person named, and that part."""
    parts = path.split("/") if path else []
    while parts and not _chosen(parts[-1], op):
        parts.pop()
    return "/".join(parts) + "/", identifier(parts[-1]) if parts else ""


def weight_name(graph: Graph, node: Node) -> str:
    """The shortest dotted end of its name, of two parts or more, that no other weight has: `conv1.kernel`."""
    return graph.cached(_weight_names).get(node.id) or identifier(node.name)


def _weight_names(graph: Graph) -> dict[int, str]:
    """A large constant is a weight too, as in a frozen model."""
    dialect = dialect_of(graph)
    paths = {
        node.id: [identifier(part) for part in re.split(r"[/.](?!\d)", node.name) if part] or ["weight"]
        for node in graph.by_id.values()
        if (traits := dialect.traits(node)).weight
        or (traits.constant and small_value(dialect.constant_value(node)) is None)
    }
    names, length = {}, 2
    while paths:
        alike: dict[str, list[int]] = {}
        for node_id, path in paths.items():
            alike.setdefault(".".join(path[-length:]), []).append(node_id)
        for name, ids in alike.items():
            if len(ids) == 1 or all(len(paths[each]) <= length for each in ids):
                for serial, node_id in enumerate(ids, 1):
                    names[node_id] = name if serial == 1 else f"{name}_{serial}"
                    del paths[node_id]
        length += 1
    return names


def variable_name(graph: Graph, node: Node) -> str:
    """For a loop variable's Merge, NextIteration, Enter, Switch, Exit or argument."""
    sources, traits = sources_of(graph), dialect_of(graph).traits
    if traits(node).next_iteration or traits(node).enter:
        node = next((each for each in graph.consumers(node) if traits(each).merge), node)
    variable = sources.variable(node)
    return name_of_variable(graph, variable) if variable else value_name(graph, node.out())


def name_of_variable(graph: Graph, variable: Variable) -> str:
    """The variables of one frame get different names, and its counters are `i`, `j` and `k`."""
    names, holder, sources = graph.cached(_variable_names), variable.holder, sources_of(graph)
    if holder.id not in names:
        taken: dict[str, int] = {}
        beside = (
            variable if n.id == holder.id else sources.variable(n) for n in _merges_beside(graph, holder)
        )
        for each in filter(None, beside):
            stem = _variable_stem(graph, each)
            stem = next((letter for letter in "ijk" if letter not in taken), stem) if stem == "i" else stem
            names[each.holder.id] = unused_name(stem, taken)
    return names[holder.id]


def counter_name(graph: Graph, loop: Loop) -> str:
    """For the number of a trip: `i`, unless a variable or the counter of a loop around it is called so."""
    sources, loops, function = sources_of(graph), [loop], loop.body
    for _ in range(_MOST_BODIES_AROUND):
        if sources.only_use(function) is None:
            break
        function = graph[sources.callers[function][0]].function
        if isinstance(outer := sources.only_use(function), Loop):
            loops.append(outer)
    taken: set[str] = set()
    name = "i"
    for each in reversed(loops):
        variables = filter(None, (sources.carried(each, carried) for carried in each.carried))
        taken.update(name_of_variable(graph, variable) for variable in variables)
        name = next((letter for letter in "ijk" if letter not in taken), f"i_{len(taken)}")
        if each.counter is not None and (body := graph.functions.get(each.body)):
            is_read = any(map(graph.has_consumers, body.arguments[each.counter : each.counter + 1]))
            taken.update([name] * (is_read or each.trip_count is not None))
    return name


def _variable_names(_: Graph) -> dict[int, str]:
    return {}


def _merges_beside(graph: Graph, holder: Node) -> list[Node]:
    """Those that are switched on the same test."""
    traits = dialect_of(graph).traits
    switches = [node for node in graph.consumers(holder) if traits(node).switch and len(node.inputs) == 2]
    test = next((n for n in (graph[each.inputs[1].node] for each in switches) if traits(n).loop_cond), None)
    merges = {each.inputs[0].node for each in graph.consumers(test) if traits(each).switch} if test else set()
    return [graph[each] for each in sorted({holder.id, *merges})]


def _variable_stem(graph: Graph, variable: Variable) -> str:
    """What it is called in the loop, or before it, or after it; `i` if it counts."""
    sources = sources_of(graph)
    holder, initial, following = variable
    if name := chosen_name(graph, holder).removesuffix("_in") or (
        initial and name_on_the_way(graph, initial)
    ):
        is_filler = (
            initial and not chosen_name(graph, holder) and name.rstrip("_0123456789") in ("zeros", "ones")
        )
        return "state" if is_filler else name
    if following is None:
        return "value"
    update = graph[sources.inside_calls(_past_copies(graph, following)).node]
    spelling = sources.dialect.spelling(graph, update)
    if spelling and spelling.parts[1:2] in ((" + ",), (" - ",)):
        operands = [graph[_past_copies(graph, each).node] for each in update.inputs]
        if operands[0].id == holder.id and sources.dialect.traits(operands[1]).constant:
            step = sources.dialect.constant_value(operands[1])
            if step is not None and "int" in str(step.dtype) and step.shape.dims == ():
                return "i"
    if name := name_on_the_way(graph, following):
        return name
    if initial:
        start = graph[(first := _past_copies(graph, initial)).node]
        if first != sources.origin(initial) and (name := chosen_name(graph, start)):
            return name
        traits = sources.dialect.traits(start)
        spelling = sources.dialect.spelling(graph, start)
        is_arithmetic = spelling and spelling.precedence < Precedence.ATOM  # `real_div` would say nothing.
        if not (
            traits.constant
            or traits.steers
            or start.is_implicit
            or start.id in sources.controls
            or is_arithmetic
        ):
            return _for_port(graph, _operation_name(graph, start), first)
    return "state"


def _past_copies(graph: Graph, value: Output) -> Output:
    """Its origin, also past the ops that leave a value and its type as they are, as a buffer's copy does."""
    sources = sources_of(graph)
    value = sources.origin(value)
    for _ in range(_MOST_COPIES):
        node = graph[value.node]
        spelling = sources.dialect.spelling(graph, node) if node.types and len(node.inputs) == 1 else None
        if not (spelling and spelling.keeps_value and node.types[0] in graph[node.inputs[0].node].types):
            break
        value = sources.origin(node.inputs[0])
    return value
