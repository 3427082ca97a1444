"""While to Enter, Merge, LoopCond, Switch, NextIteration and Exit."""

from collections.abc import Callable

from ....dialects.tensorflow import constant_attrs, kinds
from ....graph import Function, Graph, Node, Output
from ....graph.dtypes import INT32
from .inlining import Expansion
from .obstacles import functions_of


def lower_while(loop: Expansion) -> None:
    ctx, graph, node = loop.ctx, loop.ctx.graph, loop.node
    test_function, body_function = functions_of(graph, node)
    start = loop.join("start", loop.awaited(node.inputs))
    values = list(node.inputs)
    varying = [
        i for i in range(len(values)) if not _is_unchanged(graph, graph.functions[body_function.name], i)
    ]
    if not varying:  # Something has to go round, or there would be no second iteration.
        anchors = start + ([] if loop.scope.anchor is None else [loop.scope.anchor])
        varying.append(len(values))
        values.append(loop.add("token", "Const", controls=anchors, **constant_attrs(0, INT32)).out())
    dtypes = [loop.type_of(value) for value in values]
    enters = _enter(loop, values, set(varying), start)

    merges = {i: loop.add("Merge", "Merge", [enters[i].out()] * 2, T=dtypes[i], N=2) for i in varying}
    template = "{} will take the first values from the Enters, and later ones from the back edges."
    ctx.step(template, list(merges.values()), kind="merge")
    head = merges[varying[0]]
    test = loop.copy(test_function, "cond/", _arguments(loop, enters, merges, head), head.id)
    loop_cond = loop.add("LoopCond", "LoopCond", [loop.as_boolean(test.results[0])], test.effects)
    switches = {
        i: loop.add("Switch", "Switch", [merges[i].out(), loop_cond.out()], T=dtypes[i]) for i in varying
    }
    exits = {i: loop.add("Exit", "Exit", [switches[i].out(kinds.FALSE_PORT)], T=dtypes[i]) for i in varying}
    template = "While {} is true, the Switches send each variable to the body; after that, to its Exit."
    ctx.step(template, loop_cond, [*switches.values(), *exits.values()], kind="switch")

    entries = {i: loop.forward("Identity", switches[i].out(kinds.TRUE_PORT)) for i in varying}
    pivot = entries[varying[0]]
    body = loop.copy(body_function, "body/", _arguments(loop, enters, entries, pivot), pivot.id)
    updated = {i: body.results[i] if i < len(body.results) else pivot.out() for i in varying}
    # With side effects, one iteration must end before the next begins, as in a While.
    finished = [*body.effects, *map(loop.signal, updated.values())] if loop.has_effects() else []
    finished = loop.join("iteration_done", finished)
    for i in varying:
        waits = [src for src in finished if src != updated[i].node]
        back_edge = loop.add("NextIteration", "NextIteration", [updated[i]], waits, T=dtypes[i])
        graph.set_input(merges[i], 1, back_edge.out())
        template = "{} closes the cycle: it hands {} to {} in the next iteration."
        ctx.step(template, back_edge, updated[i], merges[i], kind="back-edge")
    results = [exits[i].out() if i in exits else value for i, value in enumerate(node.inputs)]
    loop.finish(results, [exit_.id for i, exit_ in exits.items() if i >= len(results)])


def _is_unchanged(graph: Graph, body: Function, index: int) -> bool:
    source = graph[graph[body.results[index]].inputs[0].node]
    seen = set()
    while (
        source.op == "Identity" and len(source.inputs) == 1 and not source.controls and source.id not in seen
    ):
        seen.add(source.id)
        source = graph[source.inputs[0].node]
    return source.id == body.arguments[index]


def _enter(loop: Expansion, values: list[Output], varying: set[int], start: list[int]) -> list[Node]:
    parallel = max(1, loop.node.attr("parallel_iterations", kinds.DEFAULT_PARALLEL_ITERATIONS))
    frame = {"frame_name": loop.new_frame(loop.node.name), "parallel_iterations": parallel}
    enters = []
    for index, value in enumerate(values):
        is_constant = index not in varying
        enter = loop.add(
            "Enter", "Enter", [value], start, T=loop.type_of(value), is_constant=is_constant, **frame
        )
        why = "every iteration, since the body leaves it unchanged" if is_constant else "the first iteration"
        loop.ctx.step("{} takes {} into the loop, for {}.", enter, value, why, kind="enter")
        enters.append(enter)
    return enters


def _arguments(
    loop: Expansion, enters: list[Node], variables: dict[int, Node], anchor: Node
) -> Callable[[int], Output]:
    """A constant Enter is live even in the iteration that leaves the loop, so it is read behind `anchor`."""

    def argument(index: int) -> Output:
        return (variables.get(index) or loop.forward("invariant", enters[index].out(), [anchor.id])).out()

    return argument
