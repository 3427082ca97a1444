"""NodeDefs to nodes. This is most of the time that a large graph takes to load."""

from sys import intern

from ...graph import CONTROL, TOP, Attrs, Node, Output
from ...graph.graph import split_tensor_name
from ...graph.node import MISSING, make
from ...graph.schema import Proto


def read_top_level(node_defs: Proto) -> list[Node]:
    """The nodes, then one for each input that names none. A node's position is its id."""
    protos = node_defs[:]
    names = [proto.name for proto in protos]
    ids, nodes = _Ids(names), []
    for node_id, proto in enumerate(protos):
        inputs, controls, spellings = [], [], proto.input[:]
        for spelling in spellings:
            name, port = split_tensor_name(spelling) if ":" in spelling or "^" in spelling else (spelling, 0)
            if port == CONTROL:
                controls.append(ids[name])
            else:
                inputs.append(make(Output, (ids[name], port)))
        node = node_of(proto, node_id, names[node_id], TOP, tuple(inputs), tuple(controls))
        if controls and inputs and "^" in "".join(spellings[: len(inputs)]):
            node = node._replace(control_slots=control_slots([each[:1] == "^" for each in spellings]))
        nodes.append(node)
    return nodes + ids.missing


def node_of(
    proto: Proto,
    node_id: int,
    name: str,
    function: str,
    inputs: tuple[Output, ...] = (),
    controls: tuple[int, ...] = (),
) -> Node:
    op, device = intern(proto.op), intern(proto.device)  # They repeat, and protobuf makes each anew.
    attrs = Attrs(None, proto)
    return make(Node, (node_id, name, op, inputs, controls, device, attrs, function, (), (), (), ()))


def control_slots(is_control: list[bool]) -> tuple[int, ...]:
    """Where a node's control inputs stand, unless they all follow its data inputs, as they should."""
    if is_control == sorted(is_control):
        return ()
    return tuple(slot for slot, control in enumerate(is_control) if control)


class _Ids(dict[str, int]):
    """The first node of each name. Asking for a name that no node has makes a MISSING node."""

    def __init__(self, names: list[str]) -> None:
        self.count = len(names)
        super().__init__(zip(reversed(names), reversed(range(self.count)), strict=True))
        self.missing: list[Node] = []

    def __missing__(self, name: str) -> int:
        self[name] = self.count + len(self.missing)
        self.missing.append(Node(self[name], name, MISSING))
        return self[name]
