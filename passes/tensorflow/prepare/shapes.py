"""Writes down the shape of every value, and above all of those that enter functions.

Without them, tf2onnx takes a loop variable's first shape for its shape in every trip, and gives each argument
of a branch the shape of the operand before it. It then folds `Shape` wrongly.

Both converters run Grappler first, which may make a function anew and then gives its arguments the shapes
recorded on the operands. So each operand goes through an Identity that Grappler must keep, and that has the
argument's shape.
"""

from collections.abc import Mapping

from ....dialects.ports import output_ports, output_type
from ....dialects.tensorflow import kinds
from ....dialects.tensorflow.control import bookkeeping
from ....graph import TOP, Graph, Node, Output
from ....graph.dtypes import RESOURCE, VARIANT
from ....graph.node import ARGUMENT
from ....graph.values import Shape
from ...engine import Context, rewrite
from ...unused_functions import called_functions
from ..forwarding import first_operand, forget_declared_shapes
from ..pivots import beside

_KEEP = "_grappler_do_not_remove"


@rewrite("annotate-shapes")
def annotate_shapes(ctx: Context) -> None:
    """Record the shapes of the values in and around each If and While, so that no converter guesses them."""
    graph = ctx.graph
    if not (functions := called_functions(graph)):
        ctx.step("The graph runs no function, so there is nothing to record.")
        return
    inferred = shapes_of(ctx)

    def shape(value: Output) -> Shape:
        is_handle = output_type(graph, value) in (RESOURCE, VARIANT)
        return Shape(()) if is_handle else inferred.get(value, Shape(None))

    for body in (TOP, *functions):
        forget_declared_shapes(graph, body)
        with ctx.phase("Record the shapes in {}.", f"‘{body}’" if body else "the top level"):
            for node in graph.nodes(body):
                given = tuple(shape(node.out(port)) for port in range(len(output_ports(graph, node) or ())))
                if node.op == ARGUMENT or any(each.dims is not None for each in given):
                    node = graph.update(node, attrs=node.attrs.updated(_output_shapes=given))
                if node.op in kinds.IF | kinds.CASE | kinds.WHILE:
                    node = graph.update(node, attrs=node.attrs.updated(output_shapes=given))
                    taken = given if node.op in kinds.WHILE else tuple(map(shape, node.inputs))
                    _hold_operands(graph, node, taken)
                    ctx.step("{} takes the shapes {}, and gives {}.", node, taken, given, kind="shapes")


def _hold_operands(graph: Graph, node: Node, shapes: tuple[Shape, ...]) -> None:
    inputs, counted = list(node.inputs), bookkeeping(graph, node).positions
    for slot, (value, shape) in enumerate(zip(node.inputs, shapes, strict=False)):
        if slot >= first_operand(node) and slot not in counted:
            attrs = {"T": output_type(graph, value).base, "_output_shapes": (shape,), _KEEP: True}
            if _KEEP in graph[value.node].attrs and len(graph.uses(value.node)) == 1:
                graph.update(value.node, attrs=attrs)
            else:
                name = f"{node.name}/input_{slot}"
                inputs[slot] = graph.add(name, "Identity", [value], attrs=attrs, **beside(node)).out()
    graph.update(node, inputs=inputs)


def shapes_of(ctx: Context) -> Mapping[Output, Shape]:
    """Of the graph as the pass found it."""
    from ....runtime.frameworks.tensorflow_shapes import infer_shapes

    return infer_shapes(ctx.before, lambda: ctx.progress(0, 1))
