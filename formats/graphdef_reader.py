"""GraphDef message to graph. Nothing is refused: a dangling input gets a MISSING node."""

from dataclasses import replace
from sys import intern

from ..graph import CONTROL, TOP, Attrs, Function, Graph, GraphInfo, Node, Output, Problem, limits
from ..graph.dtypes import DType
from ..graph.graph import split_tensor_name
from ..graph.node import ARGUMENT, CONTROL_RESULT, MISSING, RESULT
from ..graph.schema import Proto
from ..graph.values import AttrPlaceholder, decode
from .faults import listed, with_problems
from .spelling import OutputNames

# A named tuple's own constructor is written in Python, and would be a third of the time to load.
_new = tuple.__new__
_OTHER_FIELDS = tuple(Node(0, "", "")[8:])


def read_graph_def(graph_def: Proto, info: GraphInfo | None = None) -> Graph:
    definitions, shadowed = library_of(graph_def)
    count = len(graph_def.node) + sum(len(function.node_def) for function in definitions.values())
    limits.NODES.check(count, "the graph")
    info = replace(info or GraphInfo(), graph_def=graph_def)
    if shadowed:
        names = listed([f"`{function.signature.name}`" for function in shadowed])
        text = f"These functions have no name or an earlier one's, so they are kept but not shown: {names}."
        info = with_problems(info, Problem("warning", "duplicate-function", text))
    nodes: list[Node] = []
    _Body(nodes, TOP).read(graph_def.node)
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


class _Body:
    """Appends one body's nodes to `nodes`, in which a node's position is its id."""

    def __init__(self, nodes: list[Node], function: str) -> None:
        self.nodes, self.function = nodes, function
        self.ids: dict[str, int] = {}

    def read(self, node_defs: Proto) -> None:
        nodes, ids, function = self.nodes, self.ids, self.function
        first, node_defs = len(nodes), node_defs[:]
        for node_id, proto in enumerate(node_defs, first):
            name = proto.name
            ids.setdefault(name, node_id)
            # Ops and devices repeat, and protobuf makes a new string for each.
            fields = (
                node_id,
                name,
                intern(proto.op),
                (),
                (),
                intern(proto.device),
                Attrs(None, proto),
                function,
            )
            nodes.append(_new(Node, fields + _OTHER_FIELDS))
        for node_id, proto in enumerate(node_defs, first):
            if spellings := proto.input[:]:
                self.connect(node_id, spellings)

    def connect(self, node_id: int, spellings: list[str]) -> None:
        sources = self.resolve(spellings)
        node = self.nodes[node_id]
        if "^" not in "".join(spellings):
            self.nodes[node_id] = _new(Node, (*node[:3], tuple(sources), *node[4:]))
            return
        inputs = tuple([source for source in sources if source.port != CONTROL])
        slots = [slot for slot, source in enumerate(sources) if source.port == CONTROL]
        controls = tuple([sources[slot].node for slot in slots])
        early = tuple(slots) if slots and slots[0] < len(inputs) else ()
        self.nodes[node_id] = node._replace(inputs=inputs, controls=controls, control_slots=early)

    def resolve(self, spellings: list[str]) -> list[Output]:
        ids, sources = self.ids, []
        for spelling in spellings:
            if spelling in ids and ":" not in spelling and "^" not in spelling:
                sources.append(_new(Output, (ids[spelling], 0)))
            else:
                name, port = split_tensor_name(spelling)
                sources.append(_new(Output, (self.id_of(name), port)))
        return sources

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
        self.tell_apart(results + control_results)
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

    def resolve(self, spellings: list[str]) -> list[Output]:
        return [source for spelling in spellings for source in self.outputs_spelled(spelling)]

    def outputs_spelled(self, spelling: str) -> list[Output]:
        if spelling.startswith("^"):
            return super().resolve([spelling])
        name, _, output = spelling.partition(":")
        producer = self.nodes[self.id_of(name)]
        if producer.op == ARGUMENT:
            return super().resolve([spelling])
        known = self.output_names.of(producer)
        if output not in known:
            if whole_list := [port for port, each in enumerate(known) if each.rpartition(":")[0] == output]:
                return [producer.out(port) for port in whole_list]
            # The op table does not explain this spelling, so the node has to remember it.
            known = (*known, *_up_to(output, known))
            self.nodes[producer.id] = producer._replace(output_names=known)
        return [producer.out(known.index(output))]


def _up_to(output: str, known: tuple[str, ...]) -> list[str]:
    """`out:2` implies `out:0` and `out:1`, which then keep their numbers whichever is read first."""
    argument, _, element = output.rpartition(":")
    count = int(element) if element.isascii() and element.isdigit() and len(element) < 3 else 0
    return [name for index in range(count) if (name := f"{argument}:{index}") not in known] + [output]


def _declared_type(arg: Proto) -> DType | AttrPlaceholder:
    attribute = arg.type_attr or arg.type_list_attr
    return AttrPlaceholder(attribute) if attribute else DType(arg.type)
