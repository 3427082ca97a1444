"""Whether a run would notice that an update to a variable is gone, and how one is taken out."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

from ....dialects.effects import effect_of
from ....dialects.ports import output_ports
from ....dialects.tensorflow import kinds
from ....graph import TOP, Graph, Node
from ....graph.functions import callees, reachable_functions
from ....graph.node import ARGUMENT, CONTROL_RESULT, RESULT
from ....graph.reach import reach
from ..pivots import signal_of


def observers(graph: Graph, reads: Mapping[int, Collection[int]]) -> dict[int, Node]:
    """For each update that a run would miss, a read that comes after it and whose value matters.

    `reads` has, for each update that might be dropped, the nodes that read what it writes to.
    """
    if not reads:
        return {}
    order, found = _RunOrder(graph), dict[int, Node]()
    later = {update: order.after(update) & {update, *readers} for update, readers in reads.items()}
    matter = _sources_of(graph, _what_a_run_shows(graph, reads))
    while seen := {u: later[u] & matter for u in later if u not in found and later[u] & matter}:
        found |= {update: graph[min(readers)] for update, readers in seen.items()}
        # These updates stay, so the values that they write matter too.
        matter |= _sources_of(graph, (source.node for update in seen for source in graph[update].inputs))
    return found


def _what_a_run_shows(graph: Graph, updates: Collection[int]) -> Iterator[int]:
    """The outputs and results, and among the nodes that they wait for, the predicates and side effects."""
    outputs = graph.nodes_named(graph.info.wanted()) or [
        node.id for node in graph.nodes(TOP) if not graph.has_consumers(node) and output_ports(graph, node)
    ]
    ends = [*outputs, *(node.id for node in graph.all_nodes() if node.op in (RESULT, CONTROL_RESULT))]
    yield from ends
    for node in map(graph.__getitem__, reach(ends, lambda each: graph[each].producers())):
        if node.op in kinds.ANY_SWITCH:  # It may decide an output through a pivot's control edge alone.
            yield from (predicate.node for predicate in node.inputs[1:])
        elif node.id not in updates and effect_of(graph, node).is_action:
            yield node.id


def _sources_of(graph: Graph, nodes: Iterable[int]) -> set[int]:
    """These nodes, and all that their values are computed from."""
    return reach(nodes, lambda node: (source.node for source in graph[node].inputs))


class _RunOrder:
    """What runs after a node, in its own body, in its callers, and in the functions that they go on to."""

    def __init__(self, graph: Graph) -> None:
        self.graph, self.callers = graph, defaultdict[str, list[int]](list)
        for node in graph.all_nodes() if graph.functions else ():
            for _, name in callees(graph, node):
                self.callers[name].append(node.id)

    def after(self, node_id: int) -> set[int]:
        return {node for node, _ in reach([(node_id, False)], self._next)}

    def _next(self, item: tuple[int, bool]) -> Iterator[tuple[int, bool]]:
        """An item is a node, and whether it starts later, so that its functions do too."""
        graph, (node_id, starts_later) = self.graph, item
        node = graph[node_id]
        yield from ((consumer, True) for consumer in graph.consumer_ids(node_id))
        if starts_later or node.op in kinds.WHILE:
            yield from (
                (n.id, True) for name in reachable_functions(graph, [node]) for n in graph.nodes(name)
            )
        yield from ((caller, False) for caller in self.callers.get(node.function, ()))


def drop_update(graph: Graph, update: Node) -> Node:
    """What waited for it now waits for its operands. If it handed the variable on, it still does."""
    update, outputs = graph[update], output_ports(graph, update)
    kept = update.inputs[:1] if outputs else ()
    operands = (value for value in update.inputs[len(kept) :] if graph[value.node].op != ARGUMENT)
    controls = dict.fromkeys((*update.controls, *(signal_of(graph, value).id for value in operands)))
    op, attrs = ("Identity", {"T": outputs[0].dtype.base}) if outputs else ("NoOp", {})
    return graph.update(update, op=op, inputs=kept, controls=controls, attrs=attrs, control_slots=())
