"""TensorFlow.js graph models: a GraphDef in JSON, with the values of its Consts in shards beside it."""

import base64
import json
import math
import re
from dataclasses import replace
from typing import Any

from google.protobuf import json_format

from ...dialects.tensorflow import WEIGHTS_MISSING
from ...graph import Graph, GraphInfo, Problem, Signature, limits
from ...graph.schema import Proto, message
from ...graph.wording import counted
from ..faults import Unreadable, excerpt, with_problems
from ..sources.files import File
from .graphdef_reader import read_graph_def

# A manifest may name nothing but a shard in its own folder.
_SHARD_NAME = re.compile(r"(?:\./)?([\w.-]+\.bin|group\d+-shard\d+of\d+)")
_STORED_AS = {
    "float32": "<f4",
    "int32": "<i4",
    "bool": "?",
    "complex64": "<c8",
    "uint8": "u1",
    "uint16": "<u2",
    "float16": "<f2",
}


def read_json_graph_def(document: dict[str, Any], info: GraphInfo) -> Graph:
    """A GraphDef as protobuf writes it in JSON."""
    graph_def, info = _parse(document, info)
    return read_graph_def(graph_def, info)


def read_tfjs(model: dict[str, Any], info: GraphInfo, file: File) -> Graph:
    graph_def, info = _parse(model["modelTopology"], replace(info, format="TensorFlow.js"))
    bodies = [graph_def.node, *(function.node_def for function in graph_def.library.function)]
    constants = {node.name: node for body in reversed(bodies) for node in body if "value" in node.attr}
    for group in model.get("weightsManifest") or ():
        if (data := _shards(group["paths"], file)) is not None:
            offset = 0
            for weight in group["weights"]:
                node = constants.pop(weight["name"], None)
                offset = _fill(node.attr["value"].tensor if node else None, weight, data, offset)
    missing = [node for node in constants.values() if _is_blank(node.attr["value"])]
    for node in missing:
        _mark_missing(node)
    if model.get("modelInitializer"):
        text = "The graph that fills the model's tables, `modelInitializer`, is not shown."
        info = with_problems(info, Problem("note", "skipped", text))
    if missing:
        text = f"No weight shards are beside the file, which leaves {counted(len(missing), 'Const')} unknown."
        info = with_problems(info, Problem("note", "weights-missing", text))
    return read_graph_def(graph_def, replace(info, signatures=_signatures(model)))


def _parse(document: dict[str, Any], info: GraphInfo) -> tuple[Proto, GraphInfo]:
    bodies = [function.get("nodeDef") or function.get("node_def") for function in _functions(document)]
    limits.NODES.check(sum(len(body or ()) for body in (document.get("node"), *bodies)), "the graph")
    for node in (node for body in (document.get("node"), *bodies) for node in body or ()):
        for value in (node.get("attr") or {}).values() if isinstance(node, dict) else ():
            _respell_strings(value)
    try:
        return json_format.ParseDict(document, message("GraphDef")()), info
    except json_format.ParseError as strict:
        cause = " ".join(str(strict).splitlines()[0].split())[:200]
    try:
        graph_def = json_format.ParseDict(document, message("GraphDef")(), ignore_unknown_fields=True)
    except json_format.ParseError as error:
        raise Unreadable(f"is not a valid GraphDef in JSON: {str(error).splitlines()[0][:200]}") from None
    text = f"Unknown fields or names were skipped. The first: {cause}"
    return graph_def, with_problems(info, Problem("warning", "unknown-field", text))


def _respell_strings(value: Any) -> None:
    """Older converters wrote a string as an array of its bytes, which TensorFlow.js still reads."""

    def in_base64(text: Any) -> Any:
        is_bytes = isinstance(text, list) and all(type(each) is int and 0 <= each < 256 for each in text)
        return base64.b64encode(bytes(text)).decode() if is_bytes else text

    if isinstance(value, dict):
        if "s" in value:
            value["s"] = in_base64(value["s"])
        if isinstance(listed := value.get("list"), dict) and isinstance(listed.get("s"), list):
            listed["s"] = [in_base64(each) for each in listed["s"]]


def _functions(document: dict[str, Any]) -> list[dict[str, Any]]:
    return (document.get("library") or {}).get("function") or []


def _signatures(model: dict[str, Any]) -> tuple[Signature, ...]:
    signature = model.get("signature") or (model.get("userDefinedMetadata") or {}).get("signature")
    if isinstance(signature, str):
        signature = json.loads(signature)
    if not signature:
        return ()
    inputs, outputs = (
        {key: str(tensor.get("name") or key) for key, tensor in signature.get(side, {}).items()}
        for side in ("inputs", "outputs")
    )
    return (Signature("serving_default", inputs, outputs),)


def _shards(names: list[str], file: File) -> bytes | None:
    shards = [(match := _SHARD_NAME.fullmatch(name)) and file.sibling(match[1]) for name in names]
    if not all(shards):
        return None
    limits.FILE_BYTES.check(sum(shard.size for shard in shards if shard), f"the weights of {file.name}")
    return b"".join(_raw(shard) for shard in shards if shard)


def _raw(shard: File) -> bytes:
    with shard.open() as stream:  # Not `read`: weights may start like a gzip file by chance.
        return stream.read(shard.size)


def _fill(tensor: Proto, weight: dict[str, Any], data: bytes, offset: int) -> int:
    """Give a tensor the values that start at `offset`, and return where they end."""
    import numpy as np

    from ...graph.tensors import from_array
    from ...graph.values import Tensor

    count, packing = math.prod(weight["shape"]), weight.get("quantization") or {}
    cut_off = Unreadable(f"has weight shards that are cut off at `{excerpt(weight['name'])}`")
    if not 0 <= count <= len(data) - offset:
        raise cut_off
    if weight["dtype"] == "string":
        values = np.empty(count, object)
        for index in range(count):
            start = offset + 4
            offset = start + int.from_bytes(data[start - 4 : start], "little")
            values[index] = data[start:offset]
        if offset > len(data):
            raise cut_off
    else:
        stored = np.dtype(_STORED_AS[packing.get("dtype") or weight["dtype"]])
        if offset + count * stored.itemsize > len(data):
            raise cut_off
        values = np.frombuffer(data, stored, count, offset)
        offset += values.nbytes
        if "scale" in packing:
            values = values * float(packing["scale"]) + packing["min"]
            values = values.round() if weight["dtype"] == "int32" else values
    if tensor is not None:
        tensor.CopyFrom(from_array(values.reshape(weight["shape"]), Tensor(tensor).dtype).proto)
    return offset


def _is_blank(value: Proto) -> bool:
    """The converter moves every tensor's values to the shards, and leaves its type and shape."""
    fields = {field.name for field, _ in value.tensor.ListFields()}
    return value.HasField("tensor") and fields <= {"dtype", "tensor_shape", "version_number"}


def _mark_missing(node: Proto) -> None:
    node.attr[WEIGHTS_MISSING].shape.CopyFrom(node.attr["value"].tensor.tensor_shape)
    del node.attr["value"]
