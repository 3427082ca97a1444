"""The shapes of a graph's values by TensorFlow's shape functions, through If, Case, While and lists.

TensorFlow itself stops at a function: it takes a While's shapes from its attributes, and knows nothing of
what a list holds. So each op is handed to it in turn, and the control flow is followed here. A loop's body is
repeated until its variables' shapes no longer widen. Values in frames, and after them, are unknown.

This is the inference for rewrites, which write its answers into the graph. `tensorflow_types` is the one for
display: it takes any graph, but does not follow a loop's variables round, or look into lists.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from graphlib import TopologicalSorter
from typing import Any, NamedTuple

from ...dialects import dialect_of
from ...dialects.ports import known_shape, output_ports
from ...dialects.tensorflow import kinds
from ...graph import TOP, Graph, Node, Output, PasslensError
from ...graph.control import Branch, Loop
from ...graph.dtypes import RESOURCE, STRING, VARIANT
from ...graph.functions import reachable_functions
from ...graph.node import ARGUMENT, RESULT
from ...graph.values import Shape, Tensor
from ...isolation.extras import TENSORFLOW
from ...isolation.worker import in_worker
from .tensorflow_allowed import ALLOWED_OPS

Dims = tuple[int, ...] | None
"""As in `Shape`."""

_LARGEST_SHAPE_CONSTANT = 64
_MOST_STEPS = 2_000_000


class _Step(NamedTuple):
    """A node, as far as the worker needs it."""

    id: int
    op: str
    """Empty if its outputs are only to be declared."""
    inputs: tuple[Output, ...]
    attrs: bytes
    outputs: tuple[tuple[int, Dims], ...]
    """The dtype of each, and what the file says of its shape."""
    control: str = ""
    functions: tuple[str, ...] = ()


class _Body(NamedTuple):
    arguments: tuple[int, ...]
    steps: list[_Step]
    results: tuple[Output, ...]


def infer_shapes(graph: Graph, waiting: Callable[[], None] = lambda: None) -> dict[Output, Shape]:
    """For the top level and the functions that it runs. A list has the shape of its elements."""
    TENSORFLOW.require("Inferring shapes")
    names = [TOP, *reachable_functions(graph, graph.nodes(TOP))]
    found = in_worker(TENSORFLOW, _infer, {name: _body(graph, name) for name in names}, waiting=waiting)
    return {value: Shape(dims) for value, dims in found.items()}


def widest(shapes: Iterable[Dims]) -> Dims:
    """What is true of all of these shapes."""
    known = list(shapes)
    if not known or any(dims is None or len(dims) != len(known[0] or ()) for dims in known):
        return None
    return tuple(sizes[0] if len(set(sizes)) == 1 else -1 for sizes in zip(*known, strict=True))  # pyright: ignore


def narrowest(one: Dims, other: Dims) -> Dims:
    """What is known of a shape that has both of these descriptions."""
    if one is None or other is None or len(one) != len(other):
        return other if one is None else one
    return tuple(b if a < 0 else a for a, b in zip(one, other, strict=True))


def _body(graph: Graph, name: str) -> _Body:
    nodes = {node.id: node for node in graph.nodes(name)}
    sources = {n.id: [] if n.op in kinds.CONTROL_FLOW else [v.node for v in n.inputs] for n in nodes.values()}
    try:
        order = [nodes[node] for node in TopologicalSorter(sources).static_order()]
    except ValueError:
        raise PasslensError("shapes cannot be inferred in a graph with an illegal cycle") from None
    steps = [_step(graph, node) for node in order if node.op not in (ARGUMENT, RESULT)]
    function = graph.functions.get(name)
    if function is None:
        return _Body((), steps, ())
    return _Body(function.arguments, steps, tuple(v for r in function.results for v in graph[r].inputs))


def _step(graph: Graph, node: Node) -> _Step:
    ports, declared = output_ports(graph, node) or (), node.attr("output_shapes", ())
    shapes = [known_shape(graph, node.out(port)).dims for port in range(len(ports))]
    control, value = dialect_of(graph).control(graph, node), node.attrs.get("value")
    if control and len(declared) == len(ports):
        shapes = [narrowest(one, other.dims) for one, other in zip(shapes, declared, strict=True)]
    is_declared_only = node.op in kinds.CONTROL_FLOW or node.op in kinds.PLACEHOLDER
    if isinstance(value, Tensor) and node.op in kinds.CONST:
        # TensorFlow may evaluate what follows from constants, so it gets no weights, and no text to act on.
        shapes = [value.shape.dims]
        is_declared_only = value.dtype == STRING or math.prod(shapes[0] or ()) > _LARGEST_SHAPE_CONSTANT
    outputs = tuple((int(port.dtype.base), dims) for port, dims in zip(ports, shapes, strict=True))
    if control and all(name in graph.functions for name in control.functions):
        kind = "loop" if isinstance(control, Loop) else "branch" if isinstance(control, Branch) else "call"
        return _Step(node.id, node.op, node.inputs, b"", outputs, kind, control.functions)
    if is_declared_only or control:
        return _Step(node.id, "", (), b"", outputs)
    return _Step(node.id, node.op, node.inputs, node.attrs.without("_class").encoded(), outputs)


# The rest runs in the worker. A value is a tensor in a scratch graph, a _List, or None while nothing is known
# to reach it, as when a loop reads a list before its first write.


class _List(NamedTuple):
    declared: Dims
    written: tuple[Dims, ...] = ()
    """Nothing, or the one shape that is true of all that was written."""

    @property
    def element(self) -> Dims:
        return narrowest(self.declared, widest(self.written))

    def holding(self, *shapes: Dims) -> "_List":
        every = (*self.written, *shapes)
        return self._replace(written=(widest(every),) if every else ())


def _infer(bodies: dict[str, _Body]) -> dict[Output, Dims]:
    inference = _Inference(bodies)
    inference.run(TOP, [])
    return inference.shapes | {value: items.element for value, items in inference.lists.items()}


class _Inference:
    def __init__(self, bodies: dict[str, _Body]) -> None:
        import tensorflow as tf

        self.tf, self.bodies, self.scratch = tf, bodies, tf.Graph()
        self.shapes: dict[Output, Dims] = {}
        self.lists: dict[Output, _List] = {}
        self.running: set[str] = set()
        self.steps = 0

    def run(self, name: str, arguments: Sequence[Any]) -> list[Any]:
        body = self.bodies[name]
        self.steps += len(body.steps)
        if name in self.running or self.steps > _MOST_STEPS:
            raise PasslensError(
                f"shapes cannot be inferred, since `{name}` is recursive or too deeply nested"
            )
        self.running.add(name)
        values = dict(zip(map(Output, body.arguments), arguments, strict=False))
        for step in body.steps:
            inputs = [values.get(source) for source in step.inputs]
            for port, value in enumerate(self.outputs(step, inputs)[: len(step.outputs)]):
                values[Output(step.id, port)] = self.narrowed(value, step.outputs[port][1])
        self.running.remove(name)
        for output, value in values.items():
            if isinstance(value, _List):
                self.lists[output] = self.join([self.lists.get(output), value])
            elif value is not None:
                self.shapes[output] = widest([self.shapes.get(output, self.dims(value)), self.dims(value)])
        return [values.get(source) for source in body.results]

    def outputs(self, step: _Step, inputs: list[Any]) -> list[Any]:
        if step.control == "loop":
            return self.loop(step, inputs)
        if step.control:
            operands = inputs[1:] if step.control == "branch" else inputs
            arms = [self.run(function, operands) for function in step.functions]
            return [self.join(values) for values in zip(*arms, strict=False)]
        if step.op in ("Identity", "IdentityN"):
            return inputs
        if "TensorList" in step.op:
            return self.list_op(step, inputs)
        if any(value is None for value in inputs):
            return []
        if step.op and not any(isinstance(value, _List) for value in inputs):
            attrs = dict(self.tf.compat.v1.NodeDef.FromString(step.attrs).attr)
            try:
                outputs = list(self.scratch.create_op(step.op, inputs, attrs=attrs).outputs)
                may_run = step.op in ALLOWED_OPS or step.op in kinds.CONST
                return outputs if may_run else list(map(self.without_value, outputs))
            except (ValueError, TypeError, self.tf.errors.OpError):
                pass  # An unknown op, or shapes that do not fit, perhaps in a branch that is never taken.
        return [self.unknown(dtype, None) for dtype, _ in step.outputs]

    def loop(self, step: _Step, values: list[Any]) -> list[Any]:
        test, body = step.functions
        declared = [dims for _, dims in step.outputs]
        while True:
            ends = zip(values, self.run(body, values), declared, strict=False)
            widened = [self.widened(*each) for each in ends]
            if all(old is new for old, new in zip(values, widened, strict=False)):
                self.run(test, values)
                return values
            values = widened

    def widened(self, old: Any, new: Any, declared: Dims) -> Any:
        """`old` itself if it already covers `new`. Only a value that is handed back unchanged stays known."""
        joined = self.join([old, new])
        if joined is old or old is None:
            return joined
        if isinstance(joined, _List):
            return old if isinstance(old, _List) and joined == old else joined
        dims = narrowest(declared, self.dims(joined))
        is_covered = old.op.type == "Placeholder" and dims == self.dims(old)
        return old if is_covered else self.unknown(old.dtype, dims)

    def list_op(self, step: _Step, inputs: list[Any]) -> list[Any]:
        op, first = step.op.removeprefix("TensorList"), inputs[0]
        items = first if isinstance(first, _List) else _List(None, (None,))

        def item(slot: int) -> list[Dims]:
            return [] if inputs[slot] is None else [self.dims(inputs[slot])]

        def rows(slot: int, *leading: int) -> list[Dims]:
            return [(*leading, *dims[1:]) if dims else None for dims in item(slot)]

        def read(hint: int, *leading: int, dropped: int = 0) -> Any:
            dims = narrowest(items.element, self.as_shape(inputs[hint]))
            if first is None or not (items.written or (dims is not None and -1 not in dims)):
                return None
            dtype = step.outputs[op == "PopBack"][0]
            return self.unknown(dtype, None if dims is None else (*leading, *dims[dropped:]))

        match op:
            case "Reserve" | "EmptyTensorList":
                return [_List(self.as_shape(first))]
            case "FromTensor" | "Scatter" | "ScatterV2":
                return [_List(None).holding(*rows(0))]
            case "Split":
                return [_List(None).holding(*rows(0, -1))]
            case "SetItem" | "PushBack":
                return [None if first is None else items.holding(*item(len(inputs) - 1))]
            case "ScatterIntoExistingList":
                return [None if first is None else items.holding(*rows(1))]
            case "Resize":
                return [first]
            case "GetItem":
                return [read(2)]
            case "PopBack":
                return [first, read(1)]
            case "Stack" | "Gather":
                return [read(len(inputs) - 1, -1)]
            case "ConcatV2":
                return [read(1, -1, dropped=1), self.unknown(step.outputs[1][0], (-1,))]
            case _:
                return [self.unknown(dtype, () if op == "Length" else None) for dtype, _ in step.outputs]

    def join(self, values: Iterable[Any]) -> Any:
        known = [value for value in values if value is not None]
        if all(value is known[0] for value in known):
            return known[0] if known else None
        if all(isinstance(value, _List) for value in known):
            written = (dims for value in known for dims in value.written)
            return _List(widest(value.declared for value in known)).holding(*written)
        if any(isinstance(value, _List) for value in known):
            return _List(None, (None,))
        return self.unknown(known[0].dtype, widest(map(self.dims, known)))

    def narrowed(self, value: Any, declared: Dims) -> Any:
        if value is None or isinstance(value, _List):
            return value
        if int(value.dtype.as_datatype_enum) in (VARIANT, RESOURCE):
            return value
        dims = narrowest(self.dims(value), declared)
        return value if dims == self.dims(value) else self.unknown(value.dtype, dims)

    def without_value(self, tensor: Any) -> Any:
        """TensorFlow runs any op that it calls stateless, if a later shape needs its value."""
        is_state = tensor.dtype == self.tf.resource or tensor.dtype != tensor.dtype.base_dtype
        return tensor if is_state else self.unknown(tensor.dtype, self.dims(tensor))

    def unknown(self, dtype: Any, dims: Dims) -> Any:
        with self.scratch.as_default():
            shape = dims and [None if size < 0 else size for size in dims]
            return self.tf.compat.v1.placeholder(dtype or self.tf.float32, shape)

    def dims(self, tensor: Any) -> Dims:
        if isinstance(tensor, _List) or tensor.shape.rank is None:
            return None
        return tuple(-1 if size is None else size for size in tensor.shape.as_list())

    def as_shape(self, tensor: Any) -> Dims:
        """The shape that an `element_shape` operand spells. The scalar -1 is an unknown rank."""
        dims = None if tensor is None else self.dims(tensor)
        if not dims or dims[0] < 0:
            return None
        sizes = self.tf.get_static_value(tensor)
        return (-1,) * dims[0] if sizes is None else tuple(map(int, sizes))
