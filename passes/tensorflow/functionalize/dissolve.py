"""Takes out the Switches, pivots and dead nodes, once their conditions are known.

They only say when a node runs, and the If around the node will say that. Whatever they waited for, their
readers now wait for. A Const in a branch hands on its control inputs too, so that it can be copied freely.
"""

from collections import defaultdict

from ....dialects.tensorflow import kinds
from ....graph import CONTROL, Node, Output
from ....graph.node import ARGUMENT
from ..cond_states import Predicate
from .new_nodes import identity
from .selection import Selection
from .unreachable import drop_dead

_ALWAYS_READY = frozenset({ARGUMENT, "Placeholder", *kinds.CONST})


class Dissolver:
    def __init__(self, selection: Selection, inside: set[int], named: set[int]) -> None:
        """`inside`: the nodes bound for a branch. `named`: those of them that must stay fetchable."""
        self.selection, self.inside, self.named = selection, inside, named
        self.library, self.ctx, self.graph = selection.library, selection.ctx, selection.graph
        self.states, self.flow = selection.states, selection.flow
        self.passed_on: dict[Output, Output] = {}
        """For each output of a Switch, the tensor that it passed on."""
        self.waits: dict[int, tuple[int, ...]] = {}
        """For each node that is taken out or stripped, what its readers must wait for instead."""
        self.stands_for: dict[int, list[tuple[int, Predicate | None]]] = {}
        """What a control edge from such a node means besides; not to a reader that tests the predicate."""
        self.free_constants: set[int] = set()

    def resolve(self, tensor: Output) -> Output:
        return self.passed_on.get(tensor, tensor)

    def run(self) -> None:
        drop_dead(self.library, self.states, self.flow.order, self.selection.left)
        graph, states = self.graph, self.states
        gone: dict[Predicate, list[Node]] = defaultdict(list)
        readers: list[Node] = []
        for node in self.selection.remaining():
            if node.id in states.switches and node.id not in self.selection.left:
                gone[states.switches[node.id]] += self.dissolve_switch(node)
            elif node.op in kinds.IDENTITY and self.is_pivot(node):
                source = self.resolve(node.inputs[0])
                predicate = states.switches[node.inputs[0].node]
                self.waits[node.id] = self.controls_for(node)
                is_tested = self.flow.trace(source) == self.flow.trace(self.resolve(predicate.tensor))
                self.stands_for[node.id] = [(source.node, predicate if is_tested else None)]
                gone[predicate].append(node)
            elif node.op in kinds.CONST and self.is_free_constant(node):
                self.waits[node.id], self.stands_for[node.id] = self.controls_for(node), []
                self.free_constants.add(node.id)
            elif not self.waits.keys().isdisjoint(node.producers()):
                readers.append(node)
        for node in readers:
            graph.update(node, inputs=map(self.resolve, node.inputs), controls=self.controls_for(node))
        for node_id in sorted(self.free_constants):
            graph.update(node_id, controls=())
        for predicate, nodes in gone.items():
            for node in nodes:
                graph.remove(node)
            template = "An If will test {}, so the Switches and pivots on it are taken out: {}."
            self.ctx.step(template, predicate, nodes, kind="switch")

    def dissolve_switch(self, switch: Node) -> list[Node]:
        """Returns the Switch, unless it stays as the read of a variable."""
        predicate, data = self.states.switches[switch.id], self.resolve(switch.inputs[0])
        waits, tested = list(self.controls_for(switch)), switch.inputs[1]
        while tested != predicate.tensor:  # The If reads the predicate itself, not these Identities.
            between = self.graph[tested.node]
            waits += self.controls_for(between)
            tested = between.inputs[0]
        self.waits[switch.id] = tuple(dict.fromkeys(waits))
        self.stands_for[switch.id] = [(data.node, None), (self.resolve(tested).node, predicate)]
        if switch.op != "RefSwitch" and self.library.references.is_reference(data):
            # This Switch read the variable, and the branch must see the value that it had then.
            fields = identity([data], [self.library.type_of(data)], switch)
            fields["attrs"] = fields["attrs"].without("num_outs")
            data = self.graph.update(switch, controls=self.waits[switch.id], **fields).out()
            self.stands_for[switch.id] = [(switch.id, None), self.stands_for[switch.id][1]]
        self.passed_on.update((switch.out(port), data) for port in range(predicate.ways))
        return [] if data.node == switch.id else [switch]

    def is_free_constant(self, node: Node) -> bool:
        return not node.inputs and node.id in self.inside and node.id not in self.named

    def is_pivot(self, node: Node) -> bool:
        """Whether an Identity is of a Switch, and nothing reads it, so that it only anchors control edges."""
        if not node.inputs or node.id in self.named:
            return False
        source = self.passed_on.get(node.inputs[0])
        # A control edge straight from a Switch that stays would be live in both of its branches.
        if source is None or self.graph[source.node].op in kinds.ANY_SWITCH:
            return False
        return self.graph.ports_read(node) <= {CONTROL}

    def controls_for(self, node: Node) -> tuple[int, ...]:
        controls: list[int] = []
        for src, _ in node.inputs:
            controls += self.waits.get(src, ())
        tested = self.states.of[node.id].branches
        for src in node.controls:
            if src not in self.waits:
                controls.append(src)
                continue
            controls += self.waits[src]
            for awaited, predicate in self.stands_for[src]:
                if predicate not in tested and not self.is_always_ready(awaited):
                    controls.append(awaited)
        return tuple(dict.fromkeys(controls))

    def is_always_ready(self, node_id: int) -> bool:
        node = self.graph[node_id]
        return node_id in self.free_constants or (node.op in _ALWAYS_READY and not node.controls)
