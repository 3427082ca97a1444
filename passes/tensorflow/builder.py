"""Writes the few ops that replace one node, as expressions."""

from typing import Any

from ...dialects import dialect_of
from ...dialects.ports import output_type
from ...dialects.tensorflow import constant_attrs, kinds
from ...dialects.tensorflow.ops import builtin_ops
from ...graph import Graph, Node, Output
from ...graph.dtypes import INT32, DType
from .frames import frames_of
from .pivots import beside

Operand = Output | int | list[int]
"""Numbers become int32 constants."""


def constant_of(graph: Graph, value: Output) -> Any:
    """The value of a Const as a number or nested lists; None for any other node."""
    from ...graph.tensors import to_array  # Imported lazily, to start without NumPy.

    tensor = dialect_of(graph).constant_value(graph[value.node])
    return None if tensor is None else to_array(tensor).tolist()


class Builder:
    """New nodes are named after `node`, stand beside it, and wait for what it waits for."""

    def __init__(self, graph: Graph, node: Node, frames_from: Graph | None = None) -> None:
        """`frames_from` is the graph as the pass found it, if that may have frames."""
        self.graph, self.node = graph, graph[node]
        # A constant is in a frame only by a control edge. An invariant's Enter would be the worst source.
        sources = sorted(self.node.producers(), key=lambda src: graph[src].op not in kinds.ENTER)
        is_framed = (
            (frame := frames_of(frames_from).of.get(node.id)) and frame.parent if frames_from else None
        )
        self._anchors = sources[-1:] if is_framed else []

    def constant(self, value: Any, dtype: DType = INT32) -> Output:
        attrs, name = constant_attrs(value, dtype), f"{self.node.name}/Const"
        return self.graph.add(name, "Const", (), self._anchors, attrs=attrs, **beside(self.node)).out()

    def op(self, op: str, *operands: Operand, **attrs: Any) -> Output:
        """The attributes that the operands decide, such as `T` and `N`, need not be given."""
        fields = self._fields(op, operands, attrs)
        name = f"{self.node.name}/{op}"
        return self.graph.add(name, controls=self.node.controls, **fields, **beside(self.node)).out()

    def become(self, op: str, *operands: Operand, **attrs: Any) -> Node:
        """The node itself takes the last op, and so keeps its name and its readers."""
        return self.graph.update(self.node, **self._fields(op, operands, attrs), control_slots=())

    def cast(self, value: Output, dtype: DType) -> Output:
        return self.op("Cast", value, DstT=dtype)

    def concat(self, *parts: Operand) -> Output:
        return self.op("ConcatV2", *parts, 0)

    def vector(self, scalar: Operand) -> Output:
        return self.op("Reshape", scalar, [1])

    def length(self, value: Output) -> Output:
        """The size of the first dimension."""
        return self.op("StridedSlice", self.op("Shape", value), [0], [1], [1], shrink_axis_mask=1)

    def _fields(self, op: str, operands: tuple[Operand, ...], attrs: dict[str, Any]) -> dict[str, Any]:
        inputs = [each if isinstance(each, Output) else self.constant(each) for each in operands]
        arguments, position, decided = builtin_ops()[op].input_arg, 0, {}
        for argument in arguments:
            if argument.type_attr and argument.type_attr not in (*attrs, *decided):
                decided[argument.type_attr] = output_type(self.graph, inputs[position]).base
            count = len(inputs) - len(arguments) + 1 if argument.number_attr else 1
            if argument.number_attr:
                decided[argument.number_attr] = count
            position += count
        return {"op": op, "inputs": inputs, "attrs": decided | attrs}
