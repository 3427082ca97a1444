"""Writes down the shapes of the values that enter and leave functions.

Without them, TFLite takes a loop variable's first shape for its shape in every trip. So does tf2onnx, which
also gives each argument of a branch the shape of the operand before it. Both then fold `Shape` wrongly.
"""

from collections.abc import Mapping

from ....dialects.ports import output_ports, output_type
from ....dialects.tensorflow import kinds
from ....graph import Graph, Output
from ....graph.dtypes import RESOURCE, VARIANT
from ....graph.values import Shape
from ...engine import Context, rewrite
from ...unused_functions import called_functions
from ..forwarding import forget_declared_shapes

HAS_OUTPUT_SHAPES = kinds.IF | kinds.CASE | kinds.WHILE


@rewrite("annotate-shapes")
def annotate_shapes(ctx: Context) -> None:
    """Record the shape of each function's arguments, and of the outputs of each If, Case and While."""
    graph = ctx.graph
    if not (functions := called_functions(graph)):
        ctx.step("The graph runs no function, so there is nothing to record.")
        return
    shapes = shapes_of(ctx)

    def shape(value: Output) -> Shape:
        return (
            Shape(()) if output_type(graph, value) in (RESOURCE, VARIANT) else shapes.get(value, Shape(None))
        )

    for name in functions:
        forget_declared_shapes(graph, name)
        arguments = [graph[argument] for argument in graph.functions[name].arguments]
        for argument in arguments:
            graph.update(argument, attrs=argument.attrs.updated(_output_shapes=(shape(argument.out()),)))
        ctx.step("‘{}’ takes the shapes {}.", name, [shape(each.out()) for each in arguments], arguments)
    for node in graph.all_nodes():
        if node.op in HAS_OUTPUT_SHAPES:
            given = tuple(shape(node.out(port)) for port in range(len(output_ports(graph, node) or ())))
            graph.update(node, attrs=node.attrs.without("_output_shapes").updated(output_shapes=given))
            ctx.step("{} gives the shapes {}.", node, given)


def shapes_of(ctx: Context) -> Mapping[Output, Shape]:
    """Of the graph as the pass found it."""
    return ctx.before.cached(_inferred)


def _inferred(graph: Graph) -> Mapping[Output, Shape]:
    from ....runtime.frameworks.tensorflow_shapes import infer_shapes

    return infer_shapes(graph)
