"""Reference variables, which no function can take or return.

A variable lives in its device's resource manager under its `shared_name`, or else its node's name. So a
function reaches it by declaring it again. An import prefix renames the node but nothing in a function, so a
variable that has no `shared_name` is given one.
"""

from ....dialects.tensorflow import kinds
from ....dialects.tensorflow.ops import op_def
from ....dialects.tensorflow.storage import storage_name
from ....graph import Graph, Node, Output
from ..cond_states.flow import VARIABLES

FORWARDERS = frozenset({"RefSwitch", "RefMerge", "RefEnter", "RefExit", "RefNextIteration", "RefIdentity"})


class References:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self._signatures: dict[str, tuple[bool, tuple[int, ...]]] = {}

    def _signature(self, op: str) -> tuple[bool, tuple[int, ...]]:
        """Whether an op gives a reference, and the inputs at which it takes one."""
        if op not in self._signatures:
            definition = op_def(self.graph, op)
            outputs, inputs = (definition.output_arg, definition.input_arg) if definition else ((), ())
            taken = tuple(slot for slot, argument in enumerate(inputs) if argument.is_ref)
            self._signatures[op] = (bool(outputs) and outputs[0].is_ref, taken)
        return self._signatures[op]

    def is_reference(self, tensor: Output) -> bool:
        op = self.graph.by_id[tensor.node].op
        return self._signature(op)[0] and (tensor.port == 0 or op == "RefSwitch")

    def needed_by(self, node: Node) -> list[Output]:
        """The inputs for which a value would not do."""
        slots = () if node.op in FORWARDERS else self._signature(node.op)[1]
        return [node.inputs[slot] for slot in slots if slot < len(node.inputs)]

    def owners(self, tensor: Output) -> list[Node]:
        """The nodes whose storage a reference may point to."""
        seen, pending, found = {tensor.node}, [tensor.node], []
        while pending:
            node = self.graph[pending.pop()]
            gives, takes = self._signature(node.op)
            sources = (node.inputs if node.op == "RefMerge" else node.inputs[:1]) if gives and takes else ()
            if not sources:
                found.append(node)
            pending += [src for src, _ in sources if src not in seen]
            seen.update(src for src, _ in sources)
        return found

    def variable(self, tensor: Output) -> Node | None:
        """The variable that `tensor` refers to, if it is a reference and always to the same one."""
        owners = self.owners(tensor) if self.is_reference(tensor) else []
        if not owners or any(owner.op not in VARIABLES for owner in owners):
            return None
        return owners[0] if len({storage(owner) for owner in owners}) == 1 else None

    def is_temporary(self, tensor: Output) -> bool:
        """Whether `tensor` refers to storage that lasts for one run, and has no name to declare it by."""
        return self.is_reference(tensor) and all(o.op == "TemporaryVariable" for o in self.owners(tensor))

    def is_needed(self, tensor: Output) -> bool:
        """Whether some op downstream needs `tensor` to be a reference."""
        readers = (self.graph.consumers(node) for node in (tensor.node, *self._forwarders_after(tensor.node)))
        return any(self.needed_by(reader) for each in readers for reader in each)

    def demote_readers(self, node_id: int) -> None:
        """A node now gives a value, so the Ref ops after it become their plain twins."""
        for forwarder in self._forwarders_after(node_id):
            self.graph.update(forwarder, op=self.graph[forwarder].op.removeprefix("Ref"))

    def _forwarders_after(self, node_id: int) -> list[int]:
        found, seen = [node_id], {node_id}
        for each in found:
            for edge in self.graph.out_edges(each):
                op = self.graph[edge.dst].op
                carries = edge.dst_port == 0 or (op == "RefMerge" and not edge.is_control)
                if op in FORWARDERS and carries and edge.dst not in seen:
                    seen.add(edge.dst)
                    found.append(edge.dst)
        return found[1:]

    def anchors(self, tensor: Output) -> list[int]:
        """What must have run, and be live, before a redeclared variable may stand in for `tensor`."""
        node = self.graph[tensor.node]
        if node.op in kinds.ANY_SWITCH:  # Its control output is live whichever way it goes.
            attrs = {"T": node.attrs["T"]} if "T" in node.attrs else {}
            where = {"device": node.device, "function": node.function, "origins": [node.id]}
            return [self.graph.add(f"{node.name}/pivot", "RefIdentity", [tensor], attrs=attrs, **where).id]
        return [node.id] if node.producers() else []


def storage(variable: Node) -> tuple[str, str]:
    """The container and the name under which a variable is kept."""
    return variable.attr("container", ""), storage_name(variable)
