"""GraphDef message to graph. Nothing is refused: a dangling input gets a MISSING node.

A function's body spells an output by name (`s:output_true:0`), where the top level numbers it (`s:1`).
"""

from dataclasses import replace
from itertools import repeat
from sys import intern

from ...graph import CONTROL, TOP, Attrs, Function, Graph, GraphInfo, Node, Output, Problem, limits
from ...graph.dtypes import DType
from ...graph.graph import split_tensor_name
from ...graph.node import ARGUMENT, CONTROL_RESULT, MISSING, RESULT, make
from ...graph.schema import Proto
from ...graph.values import AttrPlaceholder, decode
from ...graph.wording import listed
from ..faults import with_problems
from .output_names import OutputNames


def read_graph_def(graph_def: Proto, info: GraphInfo | None = None) -> Graph:
    definitions, shadowed = library_of(graph_def)
    count = len(graph_def.node) + sum(len(function.node_def) for function in definitions.values())
    limits.NODES.check(count, "the graph")
    info = replace(info or GraphInfo(), graph_def=graph_def)
    if shadowed:
        names = listed([f"`{function.signature.name}`" for function in shadowed])
        text = f"These functions have no name or an earlier one's, so they are kept but not shown: {names}."
        info = with_problems(info, Problem("warning", "duplicate-function", text))
    nodes = _read_top_level(graph_def.node)
    signatures = {name: function.signature for name, function in definitions.items()}
    output_names = OutputNames(Graph(info), signatures)
    functions = [_FunctionBody(nodes, name, output_names).define(f) for name, f in definitions.items()]
    return Graph.of(nodes, functions, info)


def library_of(graph_def: Proto) -> tuple[dict[str, Proto], list[Proto]]:
    """The FunctionDefs by name, and those that no name leads to."""
    definitions, shadowed = {}, []
    for function in graph_def.library.function:
        name = function.signature.name
        if name == TOP or name in definitions:
            shadowed.append(function)
        else:
            definitions[name] = function
    return definitions, shadowed


def _read_top_level(node_defs: Proto) -> list[Node]:
    """The nodes, then one for each input that names none. A node's position is its id.

    This is most of the time that a large graph takes to load.
    """
    protos = node_defs[:]
    names = [proto.name for proto in protos]
    ids = list(range(len(protos)))  # One int object for each, which the edges share.
    first_outputs, nodes = _FirstOutputs(names, ids), []
    for node_id, proto in zip(ids, protos, strict=True):
        inputs, controls, spellings = [], [], proto.input[:]
        for spelling in spellings:
            if ":" not in spelling and "^" not in spelling:
                inputs.append(first_outputs[spelling])
                continue
            name, port = split_tensor_name(spelling)
            if port == CONTROL:
                controls.append(first_outputs[name].node)
            else:
                inputs.append(make(Output, (first_outputs[name].node, port)))
        node = _node_of(proto, node_id, names[node_id], TOP, tuple(inputs), tuple(controls))
        if controls and inputs and "^" in "".join(spellings[: len(inputs)]):
            node = node._replace(control_slots=_control_slots([each[:1] == "^" for each in spellings]))
        nodes.append(node)
    return nodes + first_outputs.missing


def _node_of(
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


def _control_slots(is_control: list[bool]) -> tuple[int, ...]:
    """Where a node's control inputs stand, unless they all follow its data inputs, as they should."""
    if is_control == sorted(is_control):
        return ()
    return tuple(slot for slot, control in enumerate(is_control) if control)


class _FirstOutputs(dict[str, Output]):
    """Of the first node of each name. Asking for a name that no node has makes a MISSING node."""

    def __init__(self, names: list[str], ids: list[int]) -> None:
        self.count = len(names)
        outputs = map(make, repeat(Output), zip(reversed(ids), repeat(0)))
        super().__init__(zip(reversed(names), outputs, strict=True))
        self.missing: list[Node] = []

    def __missing__(self, name: str) -> Output:
        node = Node(self.count + len(self.missing), name, MISSING)
        self.missing.append(node)
        return self.setdefault(name, node.out())


class _FunctionBody:
    """Appends one body's nodes to `nodes`, in which a node's position is its id."""

    def __init__(self, nodes: list[Node], function: str, output_names: OutputNames) -> None:
        self.nodes, self.function, self.output_names = nodes, function, output_names
        self.ids: dict[str, int] = {}

    def define(self, definition: Proto) -> Function:
        signature = definition.signature
        arguments = [self.argument(definition, index) for index in range(len(signature.input_arg))]
        self.read(definition.node_def)
        results = [
            self.result(RESULT, arg.name, definition.ret.get(arg.name), {"T": _declared_type(arg)})
            for arg in signature.output_arg
        ]
        control_results = [
            self.result(CONTROL_RESULT, name, f"^{definition.control_ret[name]}", {})
            for name in dict.fromkeys([*signature.control_output, *sorted(definition.control_ret)])
            if name in definition.control_ret
        ]
        self.tell_apart(results + control_results)
        ids = map(tuple, (arguments, results, control_results))
        return Function(self.function, *ids, is_stateful=signature.is_stateful, source=definition)

    def read(self, node_defs: Proto) -> None:
        """An input is spelled by its producer's op, so all nodes are made before any is connected."""
        protos = list(enumerate(node_defs[:], len(self.nodes)))
        for node_id, proto in protos:
            name = proto.name
            self.ids.setdefault(name, node_id)
            self.nodes.append(_node_of(proto, node_id, name, self.function))
        for node_id, proto in protos:
            if spellings := proto.input[:]:
                self.connect(node_id, spellings)

    def argument(self, definition: Proto, index: int) -> int:
        arg = definition.signature.input_arg[index]
        stored = definition.arg_attr[index].attr if index in definition.arg_attr else {}
        attrs = {key: decode(value) for key, value in stored.items()}
        node_id = self.append(arg.name, ARGUMENT, {**attrs, "T": _declared_type(arg)})
        self.ids.setdefault(arg.name, node_id)
        return node_id

    def result(self, op: str, name: str, spelling: str | None, attrs: dict[str, object]) -> int:
        node_id = self.append(name, op, {**attrs, "name": name})
        self.connect(node_id, [spelling] if spelling else [])
        return node_id

    def tell_apart(self, results: list[int]) -> None:
        """Results have a name space of their own, so the names of their nodes may be taken."""
        for node in (self.nodes[node_id] for node_id in results):
            name = node.name
            while name in self.ids:
                name += "_result"
            self.ids[name] = node.id
            self.nodes[node.id] = node._replace(name=name)

    def connect(self, node_id: int, spellings: list[str]) -> None:
        sources = [source for spelling in spellings for source in self.outputs_spelled(spelling)]
        self.nodes[node_id] = self.nodes[node_id]._replace(
            inputs=tuple([source for source in sources if source.port != CONTROL]),
            controls=tuple([source.node for source in sources if source.port == CONTROL]),
            control_slots=_control_slots([source.port == CONTROL for source in sources]),
        )

    def outputs_spelled(self, spelling: str) -> list[Output]:
        name, _, output = spelling.partition(":")
        if spelling.startswith("^") or (producer := self.nodes[self.id_of(name)]).op == ARGUMENT:
            name, port = split_tensor_name(spelling)
            return [Output(self.id_of(name), port)]
        known = self.output_names.of(producer)
        if output not in known:
            if whole_list := [port for port, each in enumerate(known) if each.rpartition(":")[0] == output]:
                return [producer.out(port) for port in whole_list]
            # The op table does not explain this spelling, so the node has to remember it.
            known = (*known, *_up_to(output, known))
            self.nodes[producer.id] = producer._replace(output_names=known)
        return [producer.out(known.index(output))]

    def id_of(self, name: str) -> int:
        if name not in self.ids:
            self.ids[name] = self.append(name, MISSING, {})
        return self.ids[name]

    def append(self, name: str, op: str, attrs: dict[str, object]) -> int:
        self.nodes.append(Node(len(self.nodes), name, op, attrs=Attrs(attrs), function=self.function))
        return len(self.nodes) - 1


def _up_to(output: str, known: tuple[str, ...]) -> list[str]:
    """`out:2` implies `out:0` and `out:1`, which then keep their numbers whichever is read first."""
    argument, _, element = output.rpartition(":")
    count = int(element) if element.isascii() and element.isdigit() and len(element) < 3 else 0
    return [name for index in range(count) if (name := f"{argument}:{index}") not in known] + [output]


def _declared_type(arg: Proto) -> DType | AttrPlaceholder:
    attribute = arg.type_attr or arg.type_list_attr
    return AttrPlaceholder(attribute) if attribute else DType(arg.type)
