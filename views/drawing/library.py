"""What the functions of a graph hold, so that a folded box can tell what its calls hide."""

from collections import defaultdict
from collections.abc import Iterable

from ...dialects import dialect_of
from ...graph import Graph
from ...graph.control import Branch, Loop
from ...graph.devices import short_name
from ...graph.node import IMPLICIT_OPS
from ..grouping.body import calls_among, ops_with


class Library:
    """The members and calls of every function of a graph."""

    def __init__(self, graph: Graph) -> None:
        inside = [node for node in graph.by_id.values() if node.function] if graph.functions else []
        self.members: defaultdict[str, list[int]] = defaultdict(list)
        self.callees: defaultdict[str, list[str]] = defaultdict(list)
        self.loops: defaultdict[str, int] = defaultdict(int)
        self.ifs: defaultdict[str, int] = defaultdict(int)
        """Each Merge that closes no loop counts as one."""
        self.implicit: defaultdict[str, int] = defaultdict(int)
        self.devices: defaultdict[str, set[str]] = defaultdict(set)
        """Those that the nodes of each function ask for."""
        for function, device in {(node.function, node.device) for node in inside if node.device}:
            self.devices[function].add(short_name(device))
        dialect = dialect_of(graph)
        tests, merges, back_edges = (ops_with(dialect, t) for t in ("loop_cond", "merge", "next_iteration"))
        for node in inside:
            self.members[node.function].append(node.id)
            if node.op in IMPLICIT_OPS:
                self.implicit[node.function] += 1
            elif node.op in tests:
                self.loops[node.function] += 1
            elif node.op in merges or node.op in back_edges:
                self.ifs[node.function] += 1 if node.op in merges else -1
        for caller, calls in calls_among(graph, inside).items():
            function, control = graph[caller].function, dialect.control(graph, graph[caller])
            self.callees[function] += [name for _, name in calls]
            self.loops[function] += isinstance(control, Loop)
            self.ifs[function] += isinstance(control, Branch)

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
