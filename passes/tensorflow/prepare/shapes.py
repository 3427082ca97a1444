"""Writes down the shapes of the values that enter and leave functions, so that they survive a converter.

Without them, tf2onnx takes a loop variable's first shape for its shape in every trip, and gives each argument
of a branch the shape of the operand before it. It then folds `Shape` wrongly.

Both converters run Grappler first. It makes a function anew, without these shapes, if an If in it has an
operand that is repeated, out of order, or read by only one branch. So each operand gets an Identity of its
own, and each branch starts with an IdentityN of all its arguments, and Grappler is told to keep both.
"""

from collections.abc import Callable, Mapping

from ....dialects.ports import output_ports, output_type
from ....dialects.tensorflow import kinds
from ....dialects.tensorflow.control import bookkeeping, function_refs
from ....graph import CONTROL, TOP, Graph, Node, Output
from ....graph.dtypes import RESOURCE, VARIANT
from ....graph.node import ARGUMENT
from ....graph.values import Shape
from ...engine import Context, rewrite
from ...unused_functions import called_functions
from ..forwarding import first_operand, forget_declared_shapes
from ..pivots import beside

_KEEP = "_grappler_do_not_remove"
_REGROUPED = frozenset(
    {"Add", "AddV2", "AddN", "BiasAdd", "Sub", "Mul", "Div", "RealDiv", "Conv2D", "Conv3D"}
)
"""Grappler moves operands between these, and leaves their recorded shapes, which then are wrong."""


@rewrite("annotate-shapes")
def annotate_shapes(ctx: Context) -> None:
    """Record the shapes that each If and While takes and gives, so that no converter guesses them."""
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
        for node in graph.nodes(body):
            if node.op == ARGUMENT:
                graph.update(node, attrs=node.attrs.updated(_output_shapes=(shape(node.out()),)))
            elif node.op in _REGROUPED and body != TOP and "_output_shapes" in node.attrs:
                graph.update(node, attrs=node.attrs.without("_output_shapes"))
            elif node.op in kinds.IF | kinds.CASE | kinds.WHILE:
                _annotate(ctx, node, shape)
    choices = [node for node in graph.all_nodes() if node.op in kinds.IF | kinds.CASE]
    for name in sorted({ref.name for node in choices for ref in function_refs(node)} & {*functions}):
        _read_all_arguments(graph, name)
    for name in functions:
        _return_apart(graph, name)


def _annotate(ctx: Context, node: Node, shape: Callable[[Output], Shape]) -> None:
    graph = ctx.graph
    given = tuple(shape(node.out(port)) for port in range(len(output_ports(graph, node) or ())))
    taken = given if node.op in kinds.WHILE else tuple(map(shape, node.inputs))
    inputs, counted = list(node.inputs), bookkeeping(graph, node).positions
    for slot, (value, dims) in enumerate(zip(node.inputs, taken, strict=False)):
        if slot >= first_operand(node) and slot not in counted and not _is_held(graph, value):
            attrs = {"T": output_type(graph, value).base, "_output_shapes": (dims,), _KEEP: True}
            held = graph.add(f"{node.name}/input_{slot}", "Identity", [value], attrs=attrs, **beside(node))
            inputs[slot] = held.out()
    attrs = node.attrs.without("_output_shapes").updated(output_shapes=given)
    ctx.step(
        "{} takes the shapes {}, and gives {}.", graph.update(node, inputs=inputs, attrs=attrs), taken, given
    )


def _read_all_arguments(graph: Graph, function: str) -> None:
    arguments = [Output(each) for each in graph.functions[function].arguments]
    if not arguments or any(node.op == "IdentityN" and _KEEP in node.attrs for node in graph.nodes(function)):
        return
    attrs = {"T": tuple(output_type(graph, each) for each in arguments), _KEEP: True}
    reader = graph.add(f"{function}/arguments", "IdentityN", attrs=attrs, function=function)
    moves = {Output(each.node, CONTROL): reader.out() for each in arguments}
    graph.redirect(moves | {each: reader.out(port) for port, each in enumerate(arguments)})
    graph.update(reader, inputs=arguments)


def _return_apart(graph: Graph, function: str) -> None:
    """tf2onnx fails on a function that returns one value twice, as it may once Grappler has been at it."""
    results = [graph[each] for each in graph.functions[function].results]
    for result in results if len(results) > 1 else ():
        if result.inputs and not _is_held(graph, result.inputs[0]):
            attrs = {"T": output_type(graph, result.inputs[0]).base, _KEEP: True}
            held = graph.add(f"{function}/result", "Identity", result.inputs, attrs=attrs, **beside(result))
            graph.set_input(result, 0, held.out())


def _is_held(graph: Graph, value: Output) -> bool:
    node = graph[value.node]
    return node.op == "Identity" and _KEEP in node.attrs and len(graph.uses(node.id)) == 1


def shapes_of(ctx: Context) -> Mapping[Output, Shape]:
    """Of the graph as the pass found it."""
    from ....runtime.frameworks.tensorflow_shapes import infer_shapes

    return infer_shapes(ctx.before, lambda: ctx.progress(0, 1))
