"""Keeps the nodes of a branch fetchable under their names after they have moved into a function.

A stand-in is an Identity of the value that the If passes out, or a NoOp for a node with no outputs.
Fetching a dead tensor is an error, so the Identity waits for an Assert that its branch was taken.
"""

from ....dialects.ports import output_ports
from ....dialects.tensorflow import kinds
from ....graph import TOP, Node, Output
from ....graph.dtypes import BOOL, STRING
from ....graph.graph import split_tensor_name
from ....graph.wording import plain, sentence
from ..frames import frames_of
from .blocks import Block
from .new_nodes import constant, identity
from .selection import Selection


class StandIns:
    def __init__(self, selection: Selection) -> None:
        self.library, self.ctx, self.graph = selection.library, selection.ctx, selection.graph
        self.states, self.flow = selection.states, selection.flow
        self._guards: dict[Block, int] = {}
        self._names: dict[int, Node] = {}
        self._wanted = set(map(split_tensor_name, self.graph.info.wanted()))

    def choose(self, inside: set[int]) -> set[int]:
        """Of the nodes bound for a branch, those that are fetched, or that nothing reads and so may be."""
        graph = self.graph
        named = inside & self.library.obstacles.wanted
        if self.flow.function == TOP and not graph.info.fetches:
            tested = {predicate.tensor for predicate in self.states.switches.values()}
            sinks = (graph[node_id] for node_id in inside if not graph.has_consumers(node_id))
            named.update(node.id for node in sinks if self._may_be_an_output(node, tested))
        return set(filter(self.can_be_fetched, named))

    def can_be_fetched(self, node_id: int) -> bool:
        if self.flow.function != TOP or not self.flow.enters:
            return self.flow.function == TOP
        frames = frames_of(self.library.original)
        return frames.of.get(node_id) is frames.roots[TOP]

    def is_in_tf_cond(self, node_id: int) -> bool:
        return self.states.of[node_id].conditions[-1].predicate.tensor in self.flow.pivoted

    def _may_be_an_output(self, node: Node, tested: set[Output]) -> bool:
        """TensorFlow forbids fetching what `tf.cond` leaves unused, so there only an Identity is likely."""
        if node.op not in kinds.IDENTITY or not node.inputs:
            return node.op not in kinds.ANY_SWITCH and not self.is_in_tf_cond(node.id)
        source = self.graph[node.inputs[0].node]
        pivot_of = source.inputs[0] if source.id in self.states.switches else node.out()
        return self.flow.trace(pivot_of) not in tested and self.flow.trace(node.out()) not in tested

    def is_read(self, tensor: Output) -> bool:
        node = self.graph[tensor.node]
        is_fetched = node.function == TOP and (node.name, tensor.port) in self._wanted
        return is_fetched or tensor.port in self.graph.ports_read(node)

    def add(self, node: Node, block: Block) -> None:
        ports = output_ports(self.graph, node) or []
        if node.op in kinds.MERGE and not self.is_read(node.out(1)):
            ports = ports[:1]
        if ports:
            fields = identity([node.out(port) for port in range(len(ports))], [p.dtype.base for p in ports])
            fields["controls"] = [self._guard(node, block)]
        else:
            fields = {"op": "NoOp", "controls": [node.id]}
        stand_in = self.graph.add(f"{node.name}/stand_in", device=node.device, origins=[node.id], **fields)
        self._names[stand_in.id] = node

    def _guard(self, node: Node, block: Block) -> int:
        """An Assert that `block` ran. Every other branch passes out false in the place of its flag."""
        if block not in self._guards:
            graph, origins = self.graph, [node.id]
            flag = graph.add(f"{node.name}/is_live", **constant(True, BOOL), origins=origins)
            block.members.append(flag.id)
            state = self.states.of[node.id]
            names = self.library.original
            text = plain(sentence("The fetched tensor is dead unless {}", [state], lambda n: names[n].name))
            message = graph.add(f"{node.name}/if_dead", **constant(text, STRING), origins=origins)
            inputs, attrs = [flag.out(), message.out()], {"T": (STRING,), "summarize": 1}
            guard = graph.add(f"{node.name}/assert_live", "Assert", inputs, attrs=attrs, origins=origins)
            self._guards[block] = guard.id
        return self._guards[block]

    def take_names(self) -> None:
        """Call when the nodes have moved, and so have given up their names."""
        nodes = [self.graph.update(stand_in, name=node.name) for stand_in, node in self._names.items()]
        if nodes:
            template = (
                "{} can be dead, and can still be fetched by name. As before, fetching a dead value fails."
            )
            self.ctx.report("note", "fetch-guarded", template, nodes[::-1])
