"""FunctionDef to a function and its nodes. A body spells its inputs in a way of its own (see `spelling`)."""

from ...graph import CONTROL, Attrs, Function, Node, Output
from ...graph.dtypes import DType
from ...graph.graph import split_tensor_name
from ...graph.node import ARGUMENT, CONTROL_RESULT, MISSING, RESULT
from ...graph.schema import Proto
from ...graph.values import AttrPlaceholder, decode
from .node_reader import control_slots, node_of
from .spelling import OutputNames


class FunctionBody:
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
            self.nodes.append(node_of(proto, node_id, name, self.function))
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
            control_slots=control_slots([source.port == CONTROL for source in sources]),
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
