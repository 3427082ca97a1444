"""The number, names and types of a node's ports, in any dialect."""

from ..graph import TOP, Graph, Node, Output, PasslensError
from ..graph.control import Branch
from ..graph.dialect import Port
from ..graph.dtypes import BOOL, UNKNOWN, DType
from ..graph.node import ARGUMENT, CONTROL_RESULT, RESULT
from ..graph.types import TensorType
from ..graph.values import Shape
from ..graph.wording import counted
from . import dialect_of


def output_ports(graph: Graph, node: Node) -> list[Port] | None:
    """A node's data outputs; None if its op is unknown."""
    if node.op == ARGUMENT:
        return [Port(node.name, 0, node.attr("T", UNKNOWN))]
    if node.op in (RESULT, CONTROL_RESULT):
        return []
    if callee := graph.functions.get(node.op):
        return [Port(graph[r].attr("name", ""), 0, _bound_type(graph[r], node)) for r in callee.results]
    return dialect_of(graph).output_ports(graph, node)


def input_ports(graph: Graph, node: Node) -> list[Port] | None:
    """The data inputs that a node should have; None if its op is unknown."""
    if node.op == RESULT:
        return [Port(node.attr("name", ""), 0, node.attr("T", UNKNOWN))]
    if node.op in (ARGUMENT, CONTROL_RESULT):
        return []
    if callee := graph.functions.get(node.op):
        return [Port(graph[a].name, 0, _bound_type(graph[a], node)) for a in callee.arguments]
    return dialect_of(graph).input_ports(graph, node)


def input_count(graph: Graph, node: Node) -> int | None:
    """How many `input_ports` there are, which a dialect can tell without reading their types."""
    if node.is_implicit or node.op in graph.functions:
        ports = input_ports(graph, node)
        return None if ports is None else len(ports)
    return dialect_of(graph).input_count(graph, node)


def existing_output(graph: Graph, tensor: str, function: str = TOP) -> Output:
    """The output that a user names. A node's bare name is accepted even if it has no outputs."""
    output = graph.tensor(tensor, function)
    node = graph[output.node]
    ports = output_ports(graph, node) if output.port > 0 else None
    if ports is not None and output.port >= len(ports):
        raise PasslensError(f"`{node.name}` has {counted(len(ports), 'output')}, so there is no `{tensor}`")
    return output


def output_type(graph: Graph, output: Output) -> DType:
    """The dtype of a tensor, by its producer or else by what a consumer expects; UNKNOWN if neither says."""
    ports = output_ports(graph, graph[output.node])
    if ports is not None and 0 <= output.port < len(ports) and ports[output.port].dtype:
        return ports[output.port].dtype
    if dtype := _stored_tensor_type(graph, output).dtype:
        return dtype
    for edge in graph.out_edges(output.node):
        if edge.src_port == output.port and not edge.is_control:
            expected = input_ports(graph, graph[edge.dst]) or ()
            if edge.dst_port < len(expected) and expected[edge.dst_port].dtype:
                return expected[edge.dst_port].dtype
            branch = dialect_of(graph).control(graph, graph[edge.dst]) if not expected else None
            if isinstance(branch, Branch) and branch.selector == output and not branch.is_indexed:
                return BOOL
    return UNKNOWN


def known_shape(graph: Graph, output: Output) -> Shape:
    """What the file says of a tensor's shape. Nothing is inferred."""
    return _stored_tensor_type(graph, output).shape


def _stored_tensor_type(graph: Graph, output: Output) -> TensorType:
    stored = dialect_of(graph).stored_type(graph, output)
    return stored if isinstance(stored, TensorType) else TensorType()


def _bound_type(parameter: Node, caller: Node) -> DType:
    """The type of a function's argument or result, which may be an attribute of the call."""
    dtype = parameter.attrs.get("T")
    return dtype if isinstance(dtype, DType) else caller.attr(str(dtype).removeprefix("$"), UNKNOWN)
