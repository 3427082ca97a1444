"""What a folded box hides, in the functions that it calls as well."""

from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from ...dialects import dialect_of
from ...graph import Graph
from ...graph.control import Branch, Loop
from ...graph.devices import short_name
from ..grouping.body import calls_among

if TYPE_CHECKING:
    from .items import Item


class Tally(NamedTuple):
    nodes: int
    loops: int
    ifs: int


class Library:
    """The members and calls of every function of a graph."""

    def __init__(self, graph: Graph) -> None:
        inside = [node for node in graph.by_id.values() if node.function] if graph.functions else []
        self.members: defaultdict[str, list[int]] = defaultdict(list)
        self.callees: defaultdict[str, list[str]] = defaultdict(list)
        self.loops: defaultdict[str, int] = defaultdict(int)
        self.ifs: defaultdict[str, int] = defaultdict(int)
        self.devices: defaultdict[str, set[str]] = defaultdict(set)
        """Those that the nodes of each function ask for."""
        for function, device in {(node.function, node.device) for node in inside if node.device}:
            self.devices[function].add(short_name(device))
        dialect = dialect_of(graph)
        for node in inside:
            self.members[node.function].append(node.id)
            self.loops[node.function] += dialect.traits(node).loop_cond
        for caller, calls in calls_among(graph, inside).items():
            function, control = graph[caller].function, dialect.control(graph, graph[caller])
            self.callees[function] += [name for _, name in calls]
            self.loops[function] += isinstance(control, Loop)
            self.ifs[function] += isinstance(control, Branch)

    def functions_behind(self, item: "Item") -> list[str]:
        calls = item.outline.body.calls
        return self._reach(name for caller in _callers_in(item) for _, name in calls[caller])

    def size_behind(self, calls: list[tuple[str, str]]) -> int:
        return sum(len(self.members.get(function, ())) for function in self._reach(name for _, name in calls))

    def _reach(self, functions: Iterable[str]) -> list[str]:
        reached = list(dict.fromkeys(functions))
        seen = set(reached)
        for function in reached:
            fresh = [name for name in dict.fromkeys(self.callees.get(function, ())) if name not in seen]
            seen.update(fresh)
            reached += fresh
        return reached

    def devices_in(self, item: "Item") -> list[str]:
        own = item.outline.devices_in(item.group) if item.group else ()
        return sorted(set(own).union(*(self.devices.get(name, ()) for name in self.functions_behind(item))))

    def nodes_behind(self, item: "Item") -> list[int]:
        return [node for function in self.functions_behind(item) for node in self.members.get(function, ())]

    def tally(self, item: "Item") -> Tally:
        """The box itself is not counted, if it is a loop or a conditional."""
        functions, group = self.functions_behind(item), item.group
        kinds = [type(item.outline.body.controls[caller]) for caller in _callers_in(item)] if group else []
        loops = kinds.count(Loop) + sum(self.loops.get(function, 0) for function in functions)
        ifs = kinds.count(Branch) + sum(self.ifs.get(function, 0) for function in functions)
        nodes = sum(len(self.members.get(function, ())) for function in functions)
        return (
            Tally(nodes + len(group.nodes), loops + group.loops, ifs + group.ifs)
            if group
            else Tally(nodes, loops, ifs)
        )


def _callers_in(item: "Item") -> list[int]:
    calls = item.outline.body.calls
    return [node_id for node_id in item.nodes if node_id in calls] if calls else []
