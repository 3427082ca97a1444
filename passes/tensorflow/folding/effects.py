"""Side effects that a dead branch would take with it.

A Session runs all that is upstream of a fetch. So an update made outside a branch runs even if only that
branch reads it and the branch is not taken. Whatever outlives the branch must still wait for it.
"""

from ....dialects.effects import EffectLevels, does_work
from ....dialects.tensorflow import kinds
from ....graph import Graph, Node
from ....graph.dialect import EffectLevel
from ....graph.reach import reach
from .fates import Fates

_LONGEST_SEARCH = 500
"""Past this many nodes, an effect is awaited again without proof that it is not awaited already."""


class Effects:
    def __init__(self, graph: Graph, fates: Fates) -> None:
        self._graph, self._fates = graph, fates
        levels = EffectLevels(graph)
        live = (node for node in fates.flow.order if node.id not in fates.dead and does_work(graph, node))
        effects = (node.id for node in live if levels.of(node) == EffectLevel.EFFECT)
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
