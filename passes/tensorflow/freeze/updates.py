"""Whether a run would notice that an update to a variable is gone, and how one is taken out."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cached_property

from ....dialects.ports import output_ports
from ....dialects.tensorflow import kinds
from ....graph import TOP, Graph, Node
from ....graph.functions import callees, reachable_functions
from ....graph.node import ARGUMENT, RESULT
from ....graph.reach import reach
from ..pivots import signal_of


class Observers:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph

    def of(self, update: Node, reads: Collection[int]) -> Node | None:
        """A read that comes after the update in the same run, and whose value reaches an output."""
        later = reach([(update.id, False)], self._after)
        seen = {node for node, _ in later if node in reads or node == update.id} & self._useful
        return self.graph[min(seen)] if seen else None

    def _after(self, item: tuple[int, bool]) -> Iterator[tuple[int, bool]]:
        """An item is a node, and whether it starts after the update, so that its functions do too."""
        graph, (node_id, starts_later) = self.graph, item
        node = graph[node_id]
        yield from ((consumer, True) for consumer in graph.consumer_ids(node_id))
        if starts_later or node.op in kinds.WHILE:
            yield from (
                (n.id, True) for name in reachable_functions(graph, [node]) for n in graph.nodes(name)
            )
        yield from ((caller, False) for caller in self._callers.get(node.function, ()))

    @cached_property
    def _callers(self) -> dict[str, list[int]]:
        callers = defaultdict(list)
        for node in self.graph.all_nodes():
            for _, name in callees(self.graph, node):
                callers[name].append(node.id)
        return callers

    @cached_property
    def _useful(self) -> set[int]:
        """The nodes whose values, not only their control edges, reach an output or a function's result."""
        graph = self.graph
        outputs = [graph[each.node] for each in graph.find_tensors(graph.info.wanted())] or [
            node for node in graph.nodes(TOP) if not graph.has_consumers(node) and output_ports(graph, node)
        ]
        ends = [*outputs, *(node for node in graph.all_nodes() if node.op == RESULT)]
        return reach((node.id for node in ends), lambda node: (source.node for source in graph[node].inputs))


def drop_update(graph: Graph, update: Node) -> Node:
    """What waited for it now waits for its operands. If it handed the variable on, it still does."""
    update, outputs = graph[update], output_ports(graph, update)
    kept = update.inputs[:1] if outputs else ()
    operands = (value for value in update.inputs[len(kept) :] if graph[value.node].op != ARGUMENT)
    controls = dict.fromkeys((*update.controls, *(signal_of(graph, value).id for value in operands)))
    op, attrs = ("Identity", {"T": outputs[0].dtype.base}) if outputs else ("NoOp", {})
    return graph.update(update, op=op, inputs=kept, controls=controls, attrs=attrs, control_slots=())
