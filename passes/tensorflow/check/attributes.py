"""Each node's attributes against its op's definition: present, of the right kind, and with an allowed value.

Attributes that the definition does not list are no fault, since TensorFlow ignores them.
"""

from collections.abc import Iterator
from typing import Any

from ....dialects.tensorflow import WEIGHTS_MISSING, kinds
from ....dialects.tensorflow.ops import op_def
from ....graph import Graph, Node, Problem
from ....graph.dtypes import DType
from ....graph.schema import Proto
from ....graph.values import AttrPlaceholder, FunctionRef, Shape, Tensor, decode
from ...engine.context import describe_problem

_KINDS: dict[str, type | tuple[type, ...]] = {
    "string": (str, bytes),
    "int": int,
    "float": float,
    "bool": bool,
    "type": DType,
    "shape": Shape,
    "tensor": Tensor,
    "func": FunctionRef,
}
_LEFT_OUT = (WEIGHTS_MISSING, "_too_large_attrs")
"""The marks by which TensorFlow.js and TensorBoard files say that they leave a value out."""


def attribute_faults(graph: Graph, node: Node) -> Iterator[Problem]:
    definition = None if node.op in graph.functions else op_def(graph, node.op)
    # Internal ops change between releases, and other runtimes, such as TensorFlow.js, keep old forms.
    if definition is None or (node.op.startswith("_") and node.op not in kinds.SWITCH_N):
        return
    absent = [a.name for a in definition.attr if not a.HasField("default_value") and a.name not in node.attrs]
    if absent and not any(mark in node.attrs for mark in _LEFT_OUT):
        template = "{} lacks the attribute {}, which {} needs and has no default for."
        yield describe_problem(graph, "error", "missing-attribute", template, node, absent, node.op)
    for attr in definition.attr:
        if attr.name in node.attrs and (demand := _unmet_demand(attr, value := node.attrs[attr.name])):
            template = "The attribute ‘{}’ of {} is {}, but {} takes {}."
            args = (attr.name, node, _spelled(value), node.op, demand)
            yield describe_problem(graph, "error", "bad-attribute", template, *args)
    value, dtype = node.attrs.get("value") if node.op in kinds.CONST else None, node.attrs.get("dtype")
    if isinstance(value, Tensor) and isinstance(dtype, DType) and value.dtype != dtype:
        template = "The attribute ‘dtype’ of {} is {}, but its value is of type {}."
        yield describe_problem(graph, "error", "bad-attribute", template, node, dtype, value.dtype)


def _unmet_demand(attr: Proto, value: Any) -> str:
    """What the definition asks of this attribute, if the value falls short of it."""
    if isinstance(value, AttrPlaceholder) or (value is None and attr.HasField("default_value")):
        return ""
    is_list = attr.type.startswith("list(")
    kind = attr.type.removeprefix("list(").removesuffix(")")
    if is_list and value is None:  # Old files write an empty list so.
        value = ()
    items: Any = value if isinstance(value, tuple | list) else (value,)
    if is_list != isinstance(value, tuple | list) or not all(_is_a(kind, item) for item in items):
        return f"a value of the kind {attr.type}"
    if attr.has_minimum and (len(items) if is_list else value) < attr.minimum:
        return f"a list of at least {attr.minimum}" if is_list else f"at least {attr.minimum}"
    if kind == "type" and not all(item and not item.is_ref for item in items):
        return "a valid type that is no reference"
    if kind == "shape" and any(size < -1 for item in items for size in item.dims or ()):
        return "no size below -1"
    allowed = decode(attr.allowed_values) if attr.HasField("allowed_values") else ()
    if allowed and not all(item in allowed for item in items):
        return f"only {', '.join(map(str, allowed))}"
    return ""


def _is_a(kind: str, item: Any) -> bool:
    if kind == "int":
        return type(item) is int
    return isinstance(item, _KINDS.get(kind, object))


def _spelled(value: Any) -> str:
    if isinstance(value, tuple | list):
        return f"[{', '.join(map(_spelled, value[:8]))}{', …' * (len(value) > 8)}]"
    return "empty" if value is None else f"‘{value[:60]}’" if isinstance(value, str) else str(value)
