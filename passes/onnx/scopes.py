"""ONNX's rules of scope, which the graph has turned into edges."""

from collections.abc import Iterator

from ...dialects.onnx.control import CAPTURED
from ...graph import Graph, Node, Output
from ...graph.functions import callees


def subgraphs(graph: Graph, node: Node) -> list[str]:
    return [name for _, name in callees(graph, node) if name != node.op and name in graph.functions]


def captures(graph: Graph, node: Node, subgraph: str) -> dict[int, int]:
    """The argument of the subgraph for each of the node's last inputs, by slot."""
    captured = [each for each in graph.functions[subgraph].arguments if CAPTURED in graph[each].attrs]
    return dict(enumerate(captured, len(node.inputs) - len(captured)))


def readers_of(graph: Graph, value: Output) -> Iterator[Node]:
    """The nodes that name a value in the file, which may lie in subgraphs."""
    pending = [value]
    for source in pending:
        for edge in (edge for edge in graph.out_edges(source.node) if edge.source == source):
            reader = graph[edge.dst]
            inner = (captures(graph, reader, name).get(edge.dst_port) for name in subgraphs(graph, reader))
            arguments = [Output(each) for each in inner if each is not None]
            pending += (each for each in arguments if each not in pending)
            if not arguments:
                yield reader


def definitions(graph: Graph, function: str) -> Iterator[tuple[str, Output]]:
    """The values of one body that are written under their own names, in order."""
    from ...formats.onnx.value_names import stored_in_place

    for node in filter(stored_in_place, graph.nodes(function)):
        yield from ((name, node.out(port)) for port, name in enumerate(node.output_names) if name)


def name_clashes(graph: Graph) -> Iterator[tuple[str, Output, Output]]:
    """(name, earlier value, later value) for each name that is made where it can already be seen."""
    owned = (
        {name for node in graph.all_nodes() for name in subgraphs(graph, node)} if graph.functions else set()
    )
    visited = set()
    pending: list[tuple[str, dict[str, Output]]] = [
        (body, {}) for body in graph.bodies() if body not in owned
    ]
    for function, outer in pending:
        if function in visited:
            continue
        visited.add(function)
        visible, made = dict(outer), {}
        for name, value in definitions(graph, function):
            made.setdefault(value.node, []).append((name, value))
        for node in graph.nodes(function):
            pending += [(name, dict(visible)) for name in subgraphs(graph, node)]
            for name, value in made.get(node.id, ()):
                is_parameter = node.is_implicit and name in outer  # A subgraph's own input may hide a name.
                if name in visible and not is_parameter:
                    yield name, visible[name], value
                visible[name] = value
