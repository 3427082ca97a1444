"""GraphDef message to graph. Nothing is refused: a dangling input gets a MISSING node."""

from dataclasses import replace

from ...graph import TOP, Graph, GraphInfo, Problem, limits
from ...graph.schema import Proto
from ..faults import listed, with_problems
from .function_reader import FunctionBody
from .node_reader import read_top_level
from .spelling import OutputNames


def read_graph_def(graph_def: Proto, info: GraphInfo | None = None) -> Graph:
    definitions, shadowed = library_of(graph_def)
    count = len(graph_def.node) + sum(len(function.node_def) for function in definitions.values())
    limits.NODES.check(count, "the graph")
    info = replace(info or GraphInfo(), graph_def=graph_def)
    if shadowed:
        names = listed([f"`{function.signature.name}`" for function in shadowed])
        text = f"These functions have no name or an earlier one's, so they are kept but not shown: {names}."
        info = with_problems(info, Problem("warning", "duplicate-function", text))
    nodes = read_top_level(graph_def.node)
    signatures = {name: function.signature for name, function in definitions.items()}
    output_names = OutputNames(Graph(info), signatures)
    functions = [FunctionBody(nodes, name, output_names).define(f) for name, f in definitions.items()]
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
