"""Runs one ONNX node, or a whole model, in ONNX Runtime with its optimizers off.

`onnx.reference` computes the nodes that ONNX Runtime lacks: those of newer opsets, and of types that NumPy
does not have. Between the processes, a sequence is a list and an absent value is None.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ...dialects import dialect_of
from ...dialects.onnx.markers import DOMAIN, MARKERS
from ...graph import Graph, Node, PasslensError
from ...graph.dialect import op_set
from ...graph.node import ARGUMENT
from ...graph.schema import Proto
from ...graph.values import FunctionRef, Tensor
from ...isolation.extras import ONNX
from ...isolation.worker import ForeignError, NoKernel, in_worker

_STANDARD_DOMAINS = ("", "ai.onnx", "ai.onnx.ml")
# What ONNX Runtime's optimizers make. Its domain also has ops that load files, such as EPContext.
_MICROSOFT = "com.microsoft"
_ALLOWED_OF_MICROSOFT = op_set("""
    Attention BiasGelu BiasSoftmax DequantizeLinear DynamicQuantizeLSTM DynamicQuantizeMatMul
    EmbedLayerNormalization FastGelu FusedConv FusedGemm FusedMatMul GatherBlockQuantized Gelu GroupNorm
    GroupQueryAttention MatMulIntegerToFloat MatMulNBits MultiHeadAttention QAttention QGemm QLinearAdd
    QLinearAveragePool QLinearConcat QLinearGlobalAveragePool QLinearLeakyRelu QLinearMul QLinearSigmoid
    QLinearSoftmax QLinearWhere QuantizeLinear QuickGelu RotaryEmbedding SkipLayerNormalization
    SkipSimplifiedLayerNormalization
""")
_IR_VERSION = 10
_KEPT_SESSIONS = 1024
_ONLY_IN_REFERENCE = ("bfloat16", "float8", "float6", "float4", "int4)", "int2)", "complex")

Opsets = tuple[tuple[str, int], ...]


def is_allowed(graph: Graph, node: Node) -> bool:
    """Random ops are not, so that every run of a graph is the same. Dropout is, outside training."""
    domain = node.attr(DOMAIN, "")
    if domain not in _STANDARD_DOMAINS:
        return domain == _MICROSOFT and node.op in _ALLOWED_OF_MICROSOFT
    effect = dialect_of(graph).effect(graph, node)
    return node.op == "Dropout" or not (effect.is_known and effect.level)


def kernel_for(graph: Graph, node: Node) -> Callable[..., list[Any]] | None:
    """A `kernel(inputs, waiting)`; None unless the op is allowed and its attributes are all at hand."""
    if node.op == ARGUMENT and "value" in node.attrs:
        node = node._replace(op="Constant", attrs=node.attrs.without("T", "shape"))
    if node.is_implicit or node.op in graph.functions or node.attrs.function_valued():
        return None
    proto = _node_proto(graph, node) if is_allowed(graph, node) else None
    if proto is None:
        return None
    stored, opsets = proto.SerializeToString(), _opsets(graph)

    def kernel(inputs: Sequence[Any], waiting: Callable[[], None]) -> list[Any]:
        if node.op == "Dropout" and len(inputs) > 2 and np.any(inputs[2]):
            raise NoKernel("in training it is random")
        return in_worker(ONNX, _run_node, stored, opsets, inputs, waiting=waiting)

    return kernel


def call_defaults(graph: Graph, call: Node) -> dict[str, Any]:
    from ...formats.onnx.values import attribute_value  # Imported lazily, as TensorFlow's graphs do without.

    function = getattr(graph.info.model, "local_functions", {}).get(call.op)
    declared = () if function is None else function.attribute_proto
    return {each.name: attribute_value(each, lambda _, role: FunctionRef(role)) for each in declared}


def _opsets(graph: Graph) -> Opsets:
    """A local function may use a domain that the model itself does not import."""
    functions = getattr(graph.info.model, "local_functions", {}).values()
    opsets = {each.domain: each.version for function in functions for each in function.opset_import}
    known = (*_STANDARD_DOMAINS, _MICROSOFT)
    return tuple(each for each in (opsets | dict(graph.info.opsets)).items() if each[0] in known)


def _node_proto(graph: Graph, node: Node) -> Proto:
    """It refers to no file: a tensor's values are put into it, or else there is no NodeProto."""
    # Imported lazily, as TensorFlow's graphs need none of these.
    from ...formats.onnx.skimming import put_back
    from ...formats.onnx.values import write_attribute
    from ...formats.protobuf.foreign_schemas import onnx_message

    names = node.output_names or ["read"] * (1 + max(graph.ports_read(node), default=0))
    outputs = [f"output{port}" if name else "" for port, name in enumerate(names)]
    domain = node.attr(DOMAIN, "")
    proto = onnx_message("NodeProto")(op_type=node.op, domain=domain * (domain != "ai.onnx"), output=outputs)
    stored = node.attrs.foreign
    read = {each.name: each for each in getattr(getattr(stored, "proto", None), "attribute", ())}
    for name, value in node.attrs.items():
        old = read.get(name)
        if name in MARKERS:
            continue
        if old is not None and stored.attrs.get(name) is value:
            proto.attribute.append(old)
        elif node.op == "Constant" and name == "value" and not isinstance(value, Tensor):
            return None
        else:
            try:
                write_attribute(value, proto.attribute.add(name=name, type=old and old.type))
            except PasslensError:
                return None
        tensor = proto.attribute[-1].t
        put_back(tensor)
        if tensor.external_data and isinstance(value, Tensor):
            tensor.raw_data = value.proto.tensor_content
            tensor.ClearField("external_data")
            tensor.ClearField("data_location")
    return None if _refers_to_files(proto) or any(each.ref_attr_name for each in proto.attribute) else proto


def _refers_to_files(proto: Proto) -> bool:
    pending = [proto]
    for message in pending:
        if message.DESCRIPTOR.name == "TensorProto":
            if message.external_data or message.data_location:
                return True
            continue
        for field, value in message.ListFields():
            if field.message_type:
                pending += value if hasattr(value, "extend") else [value]
    return False


def can_run_whole(graph: Graph) -> bool:
    """Whether `run_whole` may be asked: ONNX is installed, and every op is allowed and repeatable."""
    nodes = (node for node in graph.by_id.values() if not (node.is_implicit or node.op in graph.functions))
    return ONNX.is_installed and all(
        is_allowed(graph, node) and not (node.op == "Dropout" and len(node.inputs) > 2) for node in nodes
    )


def run_whole(
    graph: Graph, all_feeds: Sequence[Mapping[str, Any]], waiting: Callable[[], None] = lambda: None
) -> list[dict[str, Any] | str]:
    """For each set of feeds, the model's outputs by name, or else the error. Feeds that it lacks are ignored.

    Raises NoKernel if ONNX Runtime does not load the model.
    """
    from ...formats.onnx.writer import to_whole_model  # Imported lazily, as above.
    from ...formats.protobuf.serializing import serialize

    model = to_whole_model(graph) if can_run_whole(graph) else None
    if model is None or _refers_to_files(model):
        raise NoKernel("the model has ops or weights that are not handed to ONNX Runtime")
    return in_worker(ONNX, _run_model, serialize(model, ".onnx"), all_feeds, waiting=waiting)


# The rest runs in the worker.


def _run_node(stored: bytes, opsets: Opsets, inputs: Sequence[Any]) -> list[Any]:
    arrays = [
        item for each in inputs for item in (each if isinstance(each, list) else [each]) if item is not None
    ]
    usual = arrays[0].dtype if arrays else np.dtype("float32")
    runner, names = _runner(stored, opsets, tuple(_input_type(each, usual) for each in inputs))
    feeds = {f"input{slot}": _to_runtime(each) for slot, each in enumerate(inputs) if each is not None}
    try:
        with np.errstate(all="ignore"):
            outputs = iter(runner.run(None, feeds))
    except NotImplementedError as error:
        raise NoKernel(_cause(error)) from None
    except MemoryError:
        raise
    except Exception as error:
        raise ForeignError(_cause(error)) from None
    return [_from_runtime(next(outputs)) if name else None for name in names]


class _InputType(NamedTuple):
    is_sequence: bool
    dtype: np.dtype


def _input_type(value: Any, usual: np.dtype) -> _InputType | None:
    """None for an absent input. An empty sequence does not say what it holds, and is given `usual`."""
    if isinstance(value, list):
        return _InputType(True, value[0].dtype if value else usual)
    return None if value is None else _InputType(False, value.dtype)


@lru_cache(_KEPT_SESSIONS)
def _runner(stored: bytes, opsets: Opsets, types: tuple[_InputType | None, ...]) -> tuple[Any, list[str]]:
    import onnx
    from onnx import helper

    node, inputs = onnx.NodeProto.FromString(stored), []
    for slot, given in enumerate(types):
        node.input.append(f"input{slot}" if given else "")
        if given:
            is_sequence, dtype = given
            declare = helper.make_tensor_sequence_value_info if is_sequence else helper.make_tensor_value_info
            inputs.append(declare(node.input[-1], helper.np_dtype_to_tensor_dtype(dtype), None))
    outputs = [onnx.ValueInfoProto(name=name) for name in node.output if name]
    imports = [helper.make_opsetid(*each) for each in opsets]
    graph = helper.make_graph([node], "node", inputs, outputs)
    model = helper.make_model(graph, opset_imports=imports, ir_version=_IR_VERSION)
    try:
        session = _session(model.SerializeToString(), threads=1)
        ports = (*session.get_inputs(), *session.get_outputs())
        if not any(word in port.type for port in ports for word in _ONLY_IN_REFERENCE):
            return session, list(node.output)
    except Exception as error:
        if "Type Error: Type parameter" in str(error):  # NumPy would promote what ONNX forbids.
            raise ForeignError(_cause(error)) from None
    from onnx.reference import ReferenceEvaluator

    try:
        return ReferenceEvaluator(model), list(node.output)
    except Exception as error:
        raise NoKernel(_cause(error)) from None


def _session(model: bytes, threads: int) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    # Hundreds of sessions are kept, so each does without a pool of memory.
    options.intra_op_num_threads, options.enable_cpu_mem_arena, options.log_severity_level = threads, False, 4
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def _run_model(model: bytes, all_feeds: Sequence[Mapping[str, Any]]) -> list[dict[str, Any] | str]:
    try:
        session = _session(model, threads=0)
    except Exception as error:
        raise NoKernel(_cause(error)) from None
    taken = {each.name for each in (*session.get_inputs(), *session.get_overridable_initializers())}
    names, results = [each.name for each in session.get_outputs()], []
    for feeds in all_feeds:
        try:
            outputs = session.run(None, {name: _to_runtime(feeds[name]) for name in taken & feeds.keys()})
        except Exception as error:
            results.append(_cause(error))
        else:
            results.append(dict(zip(names, map(_from_runtime, outputs), strict=True)))
    return results


def _to_runtime(value: Any) -> Any:
    if value is None or isinstance(value, list):
        return value and [_to_runtime(item) for item in value]
    array = np.asarray(value)
    if array.dtype != object:
        return array
    return np.array([item.decode(errors="replace") for item in array.flat], object).reshape(array.shape)


def _from_runtime(value: Any) -> Any:
    if value is None or isinstance(value, list):
        return value and [_from_runtime(item) for item in value]
    array = np.asarray(value)
    if array.dtype.kind not in "OU":
        return array
    if not all(isinstance(item, str | bytes) for item in array.flat):
        raise NoKernel("it gives a map, which passlens cannot hold")
    texts = [item.encode() if isinstance(item, str) else item for item in array.flat]
    return np.array(texts, object).reshape(array.shape)


def _cause(error: Exception) -> str:
    """ONNX Runtime puts the reason last, after its status code and its own source file."""
    return " ".join(str(error).rpartition("Status Message: ")[2].split())[-400:] or type(error).__name__
