"""Wrong passes, and some that only look so."""

import onnx
from onnx import helper

import passlens


def graphs_of(model):
    graphs = [model.graph]
    for graph in graphs:
        graphs += [each.g for node in graph.node for each in node.attribute if each.HasField("g")]
    return graphs


def nodes_of(model, op):
    return [node for graph in graphs_of(model) for node in graph.node if node.op_type == op]


@passlens.onnx_pass("relu-to-abs")
def relu_to_abs(model):
    for node in nodes_of(model, "Relu"):
        node.op_type = "Abs"


@passlens.onnx_pass("softsign-to-tanh")
def softsign_to_tanh(model):
    for node in nodes_of(model, "Softsign"):
        node.op_type = "Tanh"


@passlens.onnx_pass("min-to-left")
def min_to_left(model):
    """Right for as long as the left operand is the smaller."""
    for node in nodes_of(model, "Min"):
        node.input[1] = node.input[0]


@passlens.onnx_pass("max-to-relu")
def max_to_relu(model):
    """Right: every Max of these models is with zero."""
    for node in nodes_of(model, "Max"):
        node.op_type = "Relu"
        del node.input[1]


@passlens.onnx_pass("divide-by-reciprocal")
def divide_by_reciprocal(model):
    """Right but for rounding."""
    for graph in graphs_of(model):
        for at, node in reversed(list(enumerate(graph.node))):
            if node.op_type == "Div":
                divisor, node.op_type, node.input[1] = node.input[1], "Mul", f"{node.output[0]}_reciprocal"
                graph.node.insert(at, helper.make_node("Reciprocal", [divisor], [node.input[1]]))


@passlens.onnx_pass("lose-an-input")
def lose_an_input(model):
    for node in nodes_of(model, "Min"):
        node.input[1] = "nowhere"


@passlens.onnx_pass("raise-at-softsign")
def raise_at_softsign(model):
    if nodes_of(model, "Softsign"):
        raise ValueError("cannot handle Softsign")


@passlens.onnx_pass("softmax-axis")
def softmax_axis(model: onnx.ModelProto):
    """Normalises over the wrong axis in one layer of a transformer."""
    for node in nodes_of(model, "Softmax"):
        if "layer.3" in node.name:
            node.attribute[0].i = -2


@passlens.graphdef_pass("swap-sub")
def swap_sub(graph_def):
    for node in [*graph_def.node, *(n for each in graph_def.library.function for n in each.node_def)]:
        if node.op == "Sub":
            node.input[0], node.input[1] = node.input[1], node.input[0]
