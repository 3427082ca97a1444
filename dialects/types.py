"""The type of any value: from the file, from the framework if it has been asked, and from our own rules.

Our rules give dtypes by the op's ports or by `Dialect.dtype_rule`, and carry shapes through copies, calls
and the reads of variables. They infer no other shape. Each value is worked out when it is first asked for.
"""

from collections.abc import Iterator, Mapping

from ..graph import Graph, Node, Output
from ..graph.control import Branch, Call, Loop
from ..graph.dtypes import RESOURCE, UNKNOWN, DType
from ..graph.node import ARGUMENT, RESULT
from ..graph.types import UNKNOWN_TYPE, TensorType, Type
from ..graph.values import Shape
from .lazy import cached_lazy
from .ports import output_ports
from .sources import sources_of


def types_of(graph: Graph) -> "Types":
    """Cached until the graph changes. `passes.type_inference.infer_types` adds to it."""
    return cached_lazy(graph, Types)


class Types:
    def __init__(self, graph: Graph) -> None:
        self.graph, self.sources = graph, sources_of(graph)
        self.is_inferred = False
        """Whether the framework's inference has finished."""
        self._inferred: dict[Output, Type] = {}
        self._known: dict[Output, Type] = {}

    def learn(self, inferred: Mapping[Output, Type]) -> None:
        self._inferred = {**self._inferred, **inferred}
        self._known = {}

    def of(self, value: Output) -> Type:
        known = self._known
        if value in known:
            return known[value]
        started: dict[Output, tuple[Type, list[Output], bool]] = {}
        pending = [value]
        while pending:
            current = pending[-1]
            if current in known:
                pending.pop()
            elif current not in started:
                own = self._own(current)
                started[current] = _, sources, _ = own, *self._type_sources(current, own)
                pending += [each for each in sources if each not in started]
            else:
                own, sources, shares_shape = started[current]
                shared = _common([known.get(each, UNKNOWN_TYPE) for each in sources])
                if isinstance(shared, TensorType) and not shares_shape:
                    shared = TensorType(shared.dtype)
                known[current] = _refined(own, shared)
        return known[value]

    def outputs(self, node: Node) -> list[Output]:
        """All that it is known to have: by its op, by the file, or because they are read."""
        ports = output_ports(self.graph, node)
        if ports is not None:
            return [node.out(port) for port in range(len(ports))]
        read = {port for port in self.graph.ports_read(node) if port >= 0}
        return [node.out(port) for port in sorted({*read, *range(len(node.types) or 1)})]

    def items(self, function: str) -> Iterator[tuple[Output, Type]]:
        for node in self.graph.nodes(function):
            if node.op == ARGUMENT or not node.is_implicit:
                yield from ((value, self.of(value)) for value in self.outputs(node))

    def _own(self, value: Output) -> Type:
        graph, dialect = self.graph, self.sources.dialect
        node = graph[value.node]
        found = _refined(dialect.stored_type(graph, value), self._inferred.get(value, UNKNOWN_TYPE))
        if not isinstance(found, TensorType):
            return found
        if not found.dtype:
            ports = output_ports(graph, node) or ()
            dtype = ports[value.port].dtype if 0 <= value.port < len(ports) else UNKNOWN
            rule = None if dtype else dialect.dtype_rule(node, value.port)
            found = TensorType((rule if isinstance(rule, DType) else dtype).base, found.dims)
        if found.dims is None:
            traits = dialect.traits(node)
            if traits.constant and (tensor := dialect.constant_value(node)):
                return TensorType.of(found.dtype or tensor.dtype, tensor.shape)
            holder = (
                graph[self.sources.origin(node.inputs[0]).node]
                if traits.reads_weight and node.inputs
                else node
            )
            if dialect.traits(holder).weight and found.dtype != RESOURCE:
                return TensorType.of(found.dtype, holder.attr("shape", Shape(None)))
        return found

    def _type_sources(self, value: Output, own: Type) -> tuple[list[Output], bool]:
        """The values whose type this one shares, and whether that includes the shape."""
        if not isinstance(own, TensorType) or (own.dtype and own.dims is not None and None not in own.dims):
            return [], False
        sources, node = self.sources, self.graph[value.node]
        if (copied := sources.step(value)) is not None:
            return [copied], True
        control = sources.controls.get(node.id)
        if isinstance(control, Branch | Call):
            results = [sources.result(function, value.port) for function in control.functions]
            return [each for each in results if each] if all(results) else [], True
        if node.op == RESULT:
            return list(node.inputs), True
        if own.dtype:
            return [], False
        if isinstance(control, Loop):
            positions = [
                each.result for each in (*control.carried, *control.stacked) if each.output == value.port
            ]
            return list(filter(None, (sources.result(control.body, each) for each in positions))), False
        if variable := sources.variable(node):
            return [variable.initial] if variable.initial else [], False
        rule = sources.dialect.dtype_rule(node, value.port)
        return [] if rule is None or isinstance(rule, DType) else list(node.inputs[rule : rule + 1]), False


def _refined(first: Type, second: Type) -> Type:
    """`first`, with its gaps filled from `second`."""
    if not isinstance(first, TensorType) or second is UNKNOWN_TYPE:
        return first
    if not isinstance(second, TensorType):
        return second if first == UNKNOWN_TYPE else first
    dims = second.dims if first.dims is None else first.dims
    if first.dims and second.dims and len(first.dims) == len(second.dims):
        dims = tuple(b if a is None else a for a, b in zip(first.dims, second.dims, strict=True))
    return TensorType(first.dtype or second.dtype, dims)


def _common(alternatives: list[Type]) -> Type:
    """What holds for whichever of them it is."""
    if len(set(alternatives)) < 2:
        return alternatives[0] if alternatives else UNKNOWN_TYPE
    tensors = [each for each in alternatives if isinstance(each, TensorType)]
    if len(tensors) < len(alternatives):
        return UNKNOWN_TYPE
    dtypes, shapes = {each.dtype for each in tensors} - {UNKNOWN}, [each.dims for each in tensors]
    ranked = [shape for shape in shapes if shape is not None and len(shape) == len(shapes[0] or ())]
    dims = tuple(sizes[0] if len(set(sizes)) == 1 else None for sizes in zip(*ranked, strict=True))
    return TensorType(dtypes.pop() if len(dtypes) == 1 else UNKNOWN, dims if ranked == shapes else None)
