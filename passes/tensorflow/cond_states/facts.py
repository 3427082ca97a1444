"""What the analysis finds."""

from dataclasses import dataclass, field
from functools import cached_property

from ....graph import CONTROL, Edge, Graph, Output, Problem
from ....graph.node import make
from ....graph.reach import reach
from .flow import Flow
from .merges import Choice
from .state import ALWAYS, CondState, Predicate


@dataclass
class CondStates:
    of: dict[int, CondState] = field(default_factory=dict)
    """Every node of every body. A Switch and a Merge are outside the branches that they open and close."""
    switches: dict[int, Predicate] = field(default_factory=dict)
    """Every Switch but a loop's own."""
    merges: dict[int, Choice] = field(default_factory=dict)
    """Every Merge that has exactly one live input, a loop's own excepted."""
    settled: dict[int, int] = field(default_factory=dict)
    """For a Switch in a loop that the conditions around the loop decide, its one live output."""
    branch_states: dict[Output, CondState] = field(default_factory=dict)
    """The state on each output of the `switches`."""
    interned: list[CondState] = field(default_factory=list)
    """Every live state, each after its parent."""
    flows: dict[str, Flow] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)

    @cached_property
    def fault_at(self) -> dict[int, Problem]:
        return {problem.nodes[0]: problem for problem in self.problems}

    def on(self, source: Output) -> CondState:
        """The state of the edges that leave `source`, which may be a control port."""
        return self.branch_states.get(source) or self.of.get(source.node, ALWAYS)

    def is_redundant(self, node_id: int) -> bool:
        """Whether this is a Switch whose way is already decided, or a Merge with one possible input."""
        if node_id in self.switches:
            return node_id in self.settled or self.switches[node_id] in self.of[node_id].branches
        return node_id in self.merges and self.merges[node_id].predicate is None

    def after_illegal_cycles(self, graph: Graph) -> set[int]:
        """The nodes that wait for a cycle with no back edge, whose states mean little."""
        return reach((node for flow in self.flows.values() for node in flow.cyclic), graph.consumer_ids)

    def path_to(self, graph: Graph, edge: Edge, predicate: Predicate) -> list[Edge]:
        """The edges along which a condition on `predicate` travels from its Switch to the end of `edge`."""
        path, seen = [edge], {edge.dst}
        while path[-1].src not in seen and self.switches.get(path[-1].src) != predicate:
            seen.add(path[-1].src)
            carriers = (e for e in graph[path[-1].src].in_edges() if predicate in self.on(e.source).branches)
            if (earlier := next(carriers, None)) is None:
                break
            path.append(earlier)
        return path[::-1]


def control_port(node_id: int) -> Output:
    return make(Output, (node_id, CONTROL))
