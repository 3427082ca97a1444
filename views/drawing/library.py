"""What the functions of a graph hold, so that a folded box can tell what its calls hide."""

from collections import defaultdict
from collections.abc import Iterable

from ...dialects import dialect_of
from ...graph import Graph
from ...graph.control import Branch, Loop
from ...graph.devices import short_name
from ..grouping.body import calls_among, ops_with
from ..grouping.endpoints import LARGEST_EXAMINED
from ..grouping.regions import control_regions


class Library:
    """The members and calls of every function of a graph."""

    def __init__(self, graph: Graph) -> None:
        self._graph, self._token_ifs = graph, dict[str, int]()
        inside = [node for node in graph.by_id.values() if node.function] if graph.functions else []
        self.members: defaultdict[str, list[int]] = defaultdict(list)
        self.callees: defaultdict[str, list[str]] = defaultdict(list)
        self.loops: defaultdict[str, int] = defaultdict(int)
        self._ifs: defaultdict[str, int] = defaultdict(int)
        self.devices: defaultdict[str, set[str]] = defaultdict(set)
        """Those that the nodes of each function ask for."""
        for function, device in {(node.function, node.device) for node in inside if node.device}:
            self.devices[function].add(short_name(device))
        dialect = dialect_of(graph)
        test_ops = ops_with(dialect, "loop_cond")
        for node in inside:
            self.members[node.function].append(node.id)
            if node.op in test_ops:
                self.loops[node.function] += 1
        for caller, calls in calls_among(graph, inside).items():
            function, control = graph[caller].function, dialect.control(graph, graph[caller])
            self.callees[function] += [name for _, name in calls]
            self.loops[function] += isinstance(control, Loop)
            self._ifs[function] += isinstance(control, Branch)

    def ifs_in(self, function: str) -> int:
        """With those made of Switches, unless finding them in every function would hold up the picture."""
        if function not in self._token_ifs:
            is_quick = len(self._graph.by_id) <= LARGEST_EXAMINED
            regions = set(control_regions(self._graph, function).values()) if is_quick else ()
            self._token_ifs[function] = sum(region.kind == "if" for region in regions)
        return self._ifs.get(function, 0) + self._token_ifs[function]

    def size_behind(self, calls: list[tuple[str, str]]) -> int:
        return sum(len(self.members.get(function, ())) for function in self.reach(name for _, name in calls))

    def reach(self, functions: Iterable[str]) -> list[str]:
        reached = list(dict.fromkeys(functions))
        seen = set(reached)
        for function in reached:
            fresh = [name for name in dict.fromkeys(self.callees.get(function, ())) if name not in seen]
            seen.update(fresh)
            reached += fresh
        return reached
