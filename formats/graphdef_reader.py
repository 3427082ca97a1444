"""GraphDef message to graph. Nothing is refused: a dangling input gets a MISSING node."""

from dataclasses import replace

from ..graph import CONTROL, TOP, Attrs, Function, Graph, GraphInfo, Node, Output, limits
from ..graph.dtypes import DType
from ..graph.graph import split_tensor_name
from ..graph.node import ARGUMENT, CONTROL_RESULT, MISSING, RESULT
from ..graph.schema import Proto
from ..graph.values import AttrPlaceholder, decode
from .spelling import OutputNames


def read_graph_def(graph_def: Proto, info: GraphInfo | None = None) -> Graph:
    definitions = {function.signature.name: function for function in graph_def.library.function}
    definitions.pop(TOP, None)
    count = len(graph_def.node) + sum(len(function.node_def) for function in definitions.values())
    limits.NODES.check(count, "the graph")
    info = replace(info or GraphInfo(), graph_def=graph_def)
    nodes: list[Node] = []
    _Body(nodes, TOP).read(graph_def.node)
    signatures = {name: function.signature for name, function in definitions.items()}
    output_names = OutputNames(Graph(info), signatures)
    functions = [_FunctionBody(nodes, name, output_names).define(f) for name, f in definitions.items()]
    return Graph.of(nodes, functions, info)


class _Body:
    """Appends one body's nodes to `nodes`, in which a node's position is its id."""

    def __init__(self, nodes: list[Node], function: str) -> None:
        self.nodes, self.function = nodes, function
        self.ids: dict[str, int] = {}

    def read(self, node_defs: Proto) -> None:
        nodes, ids, function = self.nodes, self.ids, self.function
        first, node_defs = len(nodes), list(node_defs)
        for node_id, proto in enumerate(node_defs, first):
            name = proto.name
            ids.setdefault(name, node_id)
            nodes.append(Node(node_id, name, proto.op, (), (), proto.device, Attrs(None, proto), function))
        for node_id, proto in enumerate(node_defs, first):
            if spellings := proto.input:
                self.connect(node_id, spellings)

    def connect(self, node_id: int, spellings: list[str]) -> None:
        inputs, controls, slots = [], [], []
        for spelling in spellings:
            for source in self.resolve(spelling):
                if source.port == CONTROL:
                    slots.append(len(inputs) + len(controls))
                    controls.append(source.node)
                else:
                    inputs.append(source)
        early = tuple(slots) if slots and slots[0] < len(inputs) else ()
        node = self.nodes[node_id]
        self.nodes[node_id] = Node(*node[:3], tuple(inputs), tuple(controls), *node[5:9], early, node[10])

    def resolve(self, spelling: str) -> list[Output]:
        name, port = split_tensor_name(spelling)
        return [Output(self.id_of(name), port)]

    def id_of(self, name: str) -> int:
        if name not in self.ids:
            self.ids[name] = self.append(name, MISSING, {})
        return self.ids[name]

    def append(self, name: str, op: str, attrs: dict[str, object]) -> int:
        self.nodes.append(Node(len(self.nodes), name, op, attrs=Attrs(attrs), function=self.function))
        return len(self.nodes) - 1


class _FunctionBody(_Body):
    def __init__(self, nodes: list[Node], function: str, output_names: OutputNames) -> None:
        super().__init__(nodes, function)
        self.output_names = output_names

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
        ids = map(tuple, (arguments, results, control_results))
        return Function(self.function, *ids, is_stateful=signature.is_stateful, source=definition)

    def argument(self, definition: Proto, index: int) -> int:
        arg = definition.signature.input_arg[index]
        stored = definition.arg_attr[index].attr if index in definition.arg_attr else {}
        attrs = {key: decode(value) for key, value in stored.items()}
        node_id = self.append(arg.name, ARGUMENT, {**attrs, "T": _declared_type(arg)})
        self.ids.setdefault(arg.name, node_id)
        return node_id

    def result(self, op: str, name: str, spelling: str | None, attrs: dict[str, object]) -> int:
        # Results have a name space of their own, so the node's name may need telling apart.
        node_name = name
        while node_name in self.ids:
            node_name += "_result"
        node_id = self.ids[node_name] = self.append(node_name, op, {**attrs, "name": name})
        self.connect(node_id, [spelling] if spelling else [])
        return node_id

    def resolve(self, spelling: str) -> list[Output]:
        if spelling.startswith("^"):
            return super().resolve(spelling)
        name, _, output = spelling.partition(":")
        producer = self.nodes[self.id_of(name)]
        if producer.op == ARGUMENT:
            return super().resolve(spelling)
        known = self.output_names.of(producer)
        if output not in known:
            if whole_list := [port for port, each in enumerate(known) if each.rpartition(":")[0] == output]:
                return [producer.out(port) for port in whole_list]
            # The op table does not explain this spelling, so the node has to remember it.
            known = (*known, output)
            self.nodes[producer.id] = producer._replace(output_names=known)
        return [producer.out(known.index(output))]


def _declared_type(arg: Proto) -> DType | AttrPlaceholder:
    attribute = arg.type_attr or arg.type_list_attr
    return AttrPlaceholder(attribute) if attribute else DType(arg.type)
