"""Small graphs in a line of text each node."""

from passlens.formats.tensorflow.graphdef_reader import read_graph_def
from passlens.graph.schema import message
from passlens.graph.values import encode


def sketch(*lines, **attrs):
    """`sketch("x Placeholder", "y Neg x ^z @/cpu:1", x={"dtype": FLOAT32})`: name, op, inputs, @device."""
    graph_def = message("GraphDef")()
    for line in lines:
        name, op, *words = line.split()
        node = graph_def.node.add(name=name, op=op, input=[word for word in words if word[0] != "@"])
        node.device = next((word[1:] for word in words if word[0] == "@"), "")
        for key, value in attrs.get(name, {}).items():
            encode(value, node.attr[key])
    return read_graph_def(graph_def)


def names(graph, ids):
    return sorted(graph[node].name for node in ids)
