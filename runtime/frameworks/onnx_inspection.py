"""Asks ONNX about a model without running it: its checker's verdict, its types, and the tests that are fixed.

ONNX infers one node at a time here, and its reference runtime computes the small integer tensors in between.
So a shape can decide an If, and the branch taken the next shape. Only the types of the model's inputs are
believed, since those stored for other values may be stale.
"""

import copy
import math
import re
import warnings
from collections import ChainMap
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...dialects.onnx import RANDOM_PREFIXES
from ...formats.onnx.values import read_type
from ...formats.onnx.writer import NODE_MARK, to_skeleton
from ...graph import Graph, Output
from ...graph.schema import Proto
from ...graph.types import Type
from ...isolation.extras import ONNX
from ...isolation.worker import in_worker

_MOST_ELEMENTS = 256
_MOST_WIDENINGS = 3
"""The last attempt at a loop knows no shapes of its variables."""
_UNKNOWN = -1_234_567_891
"""Stands for an unknown size among known ones, for as long as ops only move it."""
_MOVING = {"Concat", "Gather", "Identity", "Reshape", "Slice", "Squeeze", "Unsqueeze"}
_NEVER_ROUNDING = _MOVING | {"Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual", "Constant"}


class Rejection(NamedTuple):
    message: str
    nodes: list[int]
    """Those that it names."""


class Decision(NamedTuple):
    value: bool
    is_by_shape: bool


@dataclass
class Inference:
    types: dict[Output, Type] = field(default_factory=dict)
    decisions: dict[int, Decision | None] = field(default_factory=dict)
    """For each If."""


def rejection_of(graph: Graph) -> Rejection | None:
    """Why ONNX's full checker refuses the model. It stops at the first fault."""
    message = in_worker(ONNX, _check, to_skeleton(graph).SerializeToString())
    if message is None:
        return None
    mark = re.compile(rf"{NODE_MARK}(\d+)")
    nodes = [int(number) for number in mark.findall(message) if int(number) in graph]
    return Rejection(
        mark.sub(lambda m: graph[int(m[1])].name if int(m[1]) in graph else m[0], message), nodes
    )


def inference_of(graph: Graph, waiting: Callable[[], None] = lambda: None) -> Inference:
    return in_worker(ONNX, _infer, to_skeleton(graph).SerializeToString(), waiting=waiting)


def _check(data: bytes) -> str | None:
    import onnx

    try:
        onnx.checker.check_model(data, full_check=True)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError, ValueError) as error:
        return " ".join(str(error).split())
    return None


def _infer(data: bytes) -> Inference:
    import onnx

    model, found = onnx.load_from_string(data), Inference()
    with warnings.catch_warnings(action="ignore"):
        for dim in (dim for each in model.graph.input for dim in each.type.tensor_type.shape.dim):
            if dim.dim_value < 0:  # Some exporters write -1 for unknown, and ONNX would compute with it.
                dim.ClearField("dim_value")
        fed = [_Fact(each.type) for each in model.graph.input]
        _Walk(model, model.opset_import, found).graph(model.graph, ChainMap(), fed)
        for function in model.functions:
            _Walk(model, function.opset_import, found).nodes(function.node, ChainMap())
    return found


class _Fact(NamedTuple):
    """What is known of a value."""

    type: Proto = None
    value: Any = None
    is_by_shape: bool = False


_NOTHING = _Fact()
_Scope = ChainMap[str, _Fact]


class _Walk:
    """It runs in the worker, and recurses only as deep as protobuf lets subgraphs nest."""

    def __init__(self, model: Proto, opsets: Proto, found: Inference) -> None:
        self.model, self.opsets, self.found = model, opsets, found
        self.versions = {"" if each.domain == "ai.onnx" else each.domain: each.version for each in opsets}
        self.functions = {(each.domain, each.name) for each in model.functions}

    def graph(self, graph: Proto, outer: _Scope, arguments: list[_Fact]) -> list[_Fact]:
        """An initializer that is also an input is only a default, except in the oldest models."""
        stored = {each.name: self.stored(each) for each in graph.initializer}
        given = {
            each.name: fact
            for each, fact in zip(graph.input, [*arguments, *[_NOTHING] * len(graph.input)], strict=False)
        }
        scope = outer.new_child(given | stored if self.model.ir_version < 4 else stored | given)
        self.nodes(graph.node, scope)
        return [scope.get(each.name, _NOTHING) for each in graph.output]

    def stored(self, tensor: Proto) -> _Fact:
        from onnx import helper, numpy_helper

        is_small = math.prod(tensor.dims) <= _MOST_ELEMENTS and not tensor.external_data
        try:
            value = numpy_helper.to_array(tensor) if is_small else None
        except (ValueError, TypeError, KeyError):
            value = None
        return _Fact(helper.make_tensor_type_proto(tensor.data_type, tensor.dims), value)

    def nodes(self, nodes: Proto, scope: _Scope) -> None:
        for node in nodes:
            inputs = [scope.get(name, _NOTHING) for name in node.input]
            node_id = int(node.name.removeprefix(NODE_MARK)) if node.name else None
            facts = [*self.outputs(node, node_id, inputs, scope), *[_NOTHING] * len(node.output)]
            for port, (name, fact) in enumerate(zip(node.output, facts, strict=False)):
                scope[name] = fact
                if node_id is not None and fact.type is not None:
                    self.found.types[Output(node_id, port)] = read_type(fact.type)

    def outputs(self, node: Proto, node_id: int | None, inputs: list[_Fact], scope: _Scope) -> list[_Fact]:
        subgraphs = {each.name: each.g for each in node.attribute if each.HasField("g")}
        is_call = (node.domain, node.op_type) in self.functions
        is_plain = node.domain in ("", "ai.onnx") and not is_call
        has_branches = {"then_branch", "else_branch"} <= subgraphs.keys()
        if is_plain and node.op_type == "If" and inputs and has_branches:
            arms = [self.graph(subgraphs[f"{role}_branch"], scope, []) for role in ("else", "then")]
            return self.branch(node_id, inputs[0], arms)
        is_loop = node.op_type == "Loop" or (node.op_type == "Scan" and self.versions.get("", 0) > 8)
        if is_plain and is_loop and "body" in subgraphs:
            return self.loop(node, subgraphs["body"], inputs, scope)
        if subgraphs:
            for graph in subgraphs.values():
                self.graph(graph, scope, [_Fact(_without_shape(each.type)) for each in graph.input])
            return []
        if is_call or any(each.ref_attr_name for each in node.attribute):
            return []
        types = self.types(node, inputs)
        values = self.values(node, inputs, types) if is_plain else []
        is_by_shape = node.op_type in ("Shape", "Size") or any(each.is_by_shape for each in inputs)
        return [
            _Fact(kind, value, is_by_shape)
            for kind, value in zip(types, [*values, *[None] * len(types)], strict=False)
        ]

    def branch(self, node_id: int | None, test: _Fact, arms: list[list[_Fact]]) -> list[_Fact]:
        decision = None
        if test.value is not None and test.value.size == 1 and test.value.dtype == bool:
            decision = Decision(test.value.item(), test.is_by_shape)
        if node_id is not None:
            self.decide(node_id, decision)
        if decision:
            return arms[decision.value]
        return [_Fact(_common_type(a.type, b.type)) for a, b in zip(*arms, strict=False)]

    def loop(self, node: Proto, body: Proto, inputs: list[_Fact], scope: _Scope) -> list[_Fact]:
        """The variables' types are widened until the body gives back what it takes."""
        attributes = {each.name: each for each in node.attribute}
        kinds = [_without_shape(each.type) for each in body.input]
        if node.op_type == "Loop":
            first, count, first_result = 2, max(0, len(kinds) - 2), 1
            if kinds and _sizes(body.input[0].type) == []:
                kinds[0] = body.input[0].type
        else:
            scanned = attributes["num_scan_inputs"].i if "num_scan_inputs" in attributes else 0
            first, count, first_result = 0, max(0, len(kinds) - scanned), 0
            axes = attributes["scan_input_axes"].ints if "scan_input_axes" in attributes else [0] * len(kinds)
            for at, axis in zip(range(count, min(len(kinds), len(inputs))), axes, strict=False):
                kinds[at] = _without_axis(inputs[at].type, axis) or kinds[at]
        declared = kinds[first : first + count]
        variables = [each.type for each in (*inputs, *[_NOTHING] * len(kinds))][first : first + count]
        attempts_left = _MOST_WIDENINGS
        while True:
            variables = [
                kind if attempts_left and kind else plain
                for kind, plain in zip(variables, declared, strict=True)
            ]
            kinds[first : first + count] = variables
            walk = _Walk(self.model, self.opsets, Inference())
            results = [*walk.graph(body, scope, list(map(_Fact, kinds))), *[_NOTHING] * len(kinds)]
            widened = [
                _common_type(kind, each.type) or plain
                for kind, each, plain in zip(variables, results[first_result:], declared, strict=False)
            ]
            if widened == variables or not attempts_left:
                break
            variables, attempts_left = widened, attempts_left - 1
        self.found.types |= walk.found.types
        for node_id, decision in walk.found.decisions.items():
            self.decide(node_id, decision)
        stacked = results[first_result + count : len(body.output)]
        return [_Fact(kind) for kind in (*variables, *(_stacked_type(each.type) for each in stacked))]

    def decide(self, node_id: int, decision: Decision | None) -> None:
        if self.found.decisions.setdefault(node_id, decision) != decision:
            self.found.decisions[node_id] = None  # Two nodes share the subgraph that it is in.

    def types(self, node: Proto, inputs: list[_Fact]) -> list[Proto]:
        import onnx

        given = [(name, fact) for name, fact in zip(node.input, inputs, strict=True) if name]
        try:
            domain = "" if node.domain == "ai.onnx" else node.domain
            types = onnx.shape_inference.infer_node_outputs(
                onnx.defs.get_schema(node.op_type, self.versions[domain], domain),
                node,
                {name: fact.type or onnx.TypeProto() for name, fact in given},
                {
                    name: onnx.numpy_helper.from_array(fact.value)
                    for name, fact in given
                    if _is_fully_known(fact.value)
                },
                opset_imports=list(self.opsets),
                ir_version=self.model.ir_version,
            )
        except Exception:  # An unknown op, an unknown input, or a fault that the checker reports.
            types = {}
        return [types.get(name) for name in node.output]

    def values(self, node: Proto, inputs: list[_Fact], types: list[Proto]) -> list[Any]:
        import numpy as np
        from onnx.reference import ReferenceEvaluator

        op = node.op_type
        if op in ("Shape", "Size"):
            sizes = _sizes(inputs[0].type) if inputs else None
            if sizes is None or op == "Size":
                return [] if sizes is None or _UNKNOWN in sizes else [np.array(math.prod(sizes), "int64")]
            bounds = {each.name: each.i for each in node.attribute}
            return [np.array(sizes[bounds.get("start") : bounds.get("end")], "int64")]
        given = {name: fact.value for name, fact in zip(node.input, inputs, strict=True) if name}
        shapes = [_sizes(each) for each in types]
        if any(value is None for value in given.values()) or op.startswith(RANDOM_PREFIXES):
            return []
        if any(shape is None or _UNKNOWN in shape or math.prod(shape) > _MOST_ELEMENTS for shape in shapes):
            return []
        moved = len(inputs) if op == "Concat" else int(op in _MOVING)
        if not all(fact.value is None or _is_fully_known(fact.value) for fact in inputs[moved:]):
            return []
        try:
            outputs: Any = ReferenceEvaluator(node, opsets=self.versions).run(None, given)
            values = [np.asarray(each) for each in outputs]
        except Exception:  # A run will report the error.
            return []
        floats = [each for each in (*given.values(), *values) if each.dtype.kind not in "biu"]
        is_portable = op in _NEVER_ROUNDING and all(map(_is_normal, floats))
        return values if is_portable or not floats else []


def _is_fully_known(value: Any) -> bool:
    return value is not None and not (value.dtype == "int64" and (value == _UNKNOWN).any())


def _is_normal(value: Any) -> bool:
    import numpy as np

    return value.dtype.kind == "f" and bool(np.all((value == 0) | (abs(value) >= np.finfo(value.dtype).tiny)))


def _sizes(kind: Proto) -> list[int] | None:
    if kind is None or not kind.tensor_type.HasField("shape"):
        return None
    dims = kind.tensor_type.shape.dim
    return [dim.dim_value if dim.HasField("dim_value") and dim.dim_value >= 0 else _UNKNOWN for dim in dims]


def _without_shape(kind: Proto) -> Proto:
    if kind is None or not kind.tensor_type.elem_type:
        return None
    return type(kind)(tensor_type={"elem_type": kind.tensor_type.elem_type})


def _without_axis(kind: Proto, axis: int) -> Proto:
    if not (sizes := _sizes(kind)) or not -len(sizes) <= axis < len(sizes):
        return None
    kind = copy.deepcopy(kind)
    del kind.tensor_type.shape.dim[axis]
    return kind


def _stacked_type(kind: Proto) -> Proto:
    """Only its rank, since after no trips each runtime makes up the sizes."""
    stacked, sizes = _without_shape(kind), _sizes(kind)
    if stacked is not None and sizes is not None:
        for _ in range(len(sizes) + 1):
            stacked.tensor_type.shape.dim.add()
    return stacked


def _common_type(a: Proto, b: Proto) -> Proto:
    if a is None or b is None or a == b:
        return a if a == b else None
    common, sizes, others = _without_shape(a), _sizes(a), _sizes(b)
    if common is not None and sizes is not None and others is not None and len(sizes) == len(others):
        common.tensor_type.shape.SetInParent()
        for first, second in zip(a.tensor_type.shape.dim, b.tensor_type.shape.dim, strict=True):
            common.tensor_type.shape.dim.append(first if first == second else type(first)())
    return common
