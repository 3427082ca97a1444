"""What must hold for a node to run: the branches and loops around it, through the nodes that run its body."""

from typing import Literal, NamedTuple

from ...dialects.expressions import UNKNOWN_TEST, counted_heading, guard_text, test_of
from ...dialects.sources import sources_of
from ...graph import TOP, Graph, Node
from ...graph.control import Branch, Loop
from ...graph.wording import counted, printable
from ..tensorflow.cond_states import Condition
from ..tensorflow.frames import Frame
from .nesting import Level, has_token_flow, nesting_of


class Guard(NamedTuple):
    kind: Literal["if", "loop", "for", "never", "callers"]
    """`callers` stands first if no one node runs the function, so that nothing outside it is known."""
    text: str
    node: int | None
    """The predicate, the LoopCond, or the node that branches or loops."""

    def __str__(self) -> str:
        return {"if": "if ", "loop": "while "}.get(self.kind, "") + self.text


def guards_of(graph: Graph, node: Node) -> list[Guard]:
    """Outermost first. Empty for a node that runs whenever it is needed."""
    sources, guards, seen = sources_of(graph), [], set()
    while True:
        levels = nesting_of(graph).around(node.id) if has_token_flow(graph) else ()
        guards += [_of_level(graph, level) for level in reversed(levels)]
        function = node.function
        callers = sources.callers.get(function, [])
        if function == TOP or function in seen:
            return guards[::-1]
        if len(callers) != 1:
            places = f" ({counted(len(callers), 'place')})" if callers else ""
            return [
                Guard("callers", f"wherever {printable(function)} is called{places}", None),
                *guards[::-1],
            ]
        seen.add(function)
        node, control = graph[callers[0]], sources.controls[callers[0]]
        if isinstance(control, Loop):
            counting = counted_heading(graph, node)
            guards.append(Guard("for" if counting else "loop", counting or test_of(graph, node), node.id))
        elif isinstance(control, Branch):
            way, ways = control.functions.index(function), len(control.arms) if control.is_indexed else None
            text = guard_text(graph, control.selector, way, ways) if control.selector else UNKNOWN_TEST
            guards.append(Guard("if", text, node.id))


def condition_text(graph: Graph, condition: Condition) -> str:
    tensor, kind, ways = condition.predicate
    if kind == "liveness":
        return f"{printable(graph[tensor.node].name)} is live"
    return guard_text(graph, tensor, condition.branch, ways if kind == "index" else None)


def _of_level(graph: Graph, level: Level) -> Guard:
    if level is None:
        return Guard("never", "never", None)
    if isinstance(level, Frame):
        test = next(iter(level.loop_conds), None)
        return Guard("loop", UNKNOWN_TEST if test is None else test_of(graph, graph[test]), test)
    origin = sources_of(graph).origin(level.predicate.tensor)
    return Guard("if", condition_text(graph, level), origin.node)
