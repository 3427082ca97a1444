"""Side effects that a dead branch would take with it.

A Session runs all that is upstream of a fetch. So an update made outside a branch runs even if only that
branch reads it and the branch is not taken. Whatever outlives the branch must still wait for it.
"""

from ...graph import Graph, Node, kinds
from ...graph.ops import is_stateful
from ...graph.reach import reach
from .fates import Fates

_LEAVE_NO_TRACE = (
    *("ReadVariable", "ResourceGather", "VarIsInitialized", "IsVariableInitialized", "VariableShape"),
    *(
        "Random",
        "TruncatedNormal",
        "Multinomial",
        "LookupTableFind",
        "LookupTableSize",
        "Stack",
        "TensorArray",
    ),
)
_LONGEST_SEARCH = 500
"""Past this many nodes, an effect is awaited again without proof that it is not awaited already."""


def has_effect(graph: Graph, node: Node) -> bool:
    is_plumbing = not node.inputs or node.op in kinds.SEND or node.op.startswith(_LEAVE_NO_TRACE)
    return not is_plumbing and is_stateful(graph, node)


class Effects:
    def __init__(self, graph: Graph, fates: Fates) -> None:
        self._graph, self._fates = graph, fates
        effects = (
            node.id for node in fates.flow.order if node.id not in fates.dead and has_effect(graph, node)
        )
        self._carriers = reach(effects, graph.consumer_ids)

    def behind(self, survivor: Node) -> list[int]:
        """The live nodes, each at or after an effect, that `survivor` reaches only through what goes."""
        fates = self._fates
        if survivor.id not in self._carriers:
            return []
        edges = [edge for edge in survivor.in_edges() if edge.src in self._carriers]

        def goes(node: int) -> bool:
            return node in fates.dead or (node in fates.taken and self._graph[node].op in kinds.ANY_SWITCH)

        lost = (edge.src for edge in edges if fates.is_dead(edge.source))
        frontier = {
            node for node in reach(lost, lambda n: self._sources(n) if goes(n) else ()) if not goes(node)
        }
        awaited = [edge.src for edge in edges if not fates.is_dead(edge.source)]
        seen = set(awaited)
        for node in awaited:
            frontier.discard(node)
            if not frontier or len(awaited) > _LONGEST_SEARCH:
                break
            awaited += [src for src in self._sources(node) if src not in seen and src not in fates.dead]
            seen.update(self._sources(node))
        return sorted(frontier)

    def _sources(self, node: int) -> list[int]:
        return [src for src in self._graph[node].producers() if src in self._carriers]
