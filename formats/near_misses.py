"""Names a file that is not a graph for what it is, and says what to open instead."""

import re
from collections.abc import Iterable
from itertools import islice

from .faults import Unreadable
from .protobuf import wire
from .registry import format_titles

_EXPORT_KERAS = "load it in Keras, call model.export(FOLDER), and open that folder"
_EXPORT_TORCH = "export the model with torch.export.save or torch.onnx.export, and open that file"
_OPEN_META = "which has no graph; open the .meta file or the SavedModel folder that goes with it"
_NO_GRAPH = "which has no graph; open the model that it belongs to"
KERAS_JSON = f"is a Keras layer description, not a graph of ops; {_EXPORT_KERAS}"

_CHUNKED = "a SavedModel in chunks (.cpb), which cannot be read; save it without experimental_image_format"
_COMMENTS = rb"(?:\s|(?://|#)[^\n]*+)*+"
_BY_START = {
    rb"\s*\Z": "is empty; the download or the export that wrote it may have failed",
    rb"version https://git-lfs": "is a Git LFS pointer, not the model; run `git lfs pull` to fetch the model",
    rb"[./]*+(?:git/)?annex/objects/": "is a git-annex pointer, not the model; run `git annex get` on it",
    rb"(?i:\s*+(?:<!--.*?-->\s*+)?<(?:!doctype html|html|head|body))": (
        "is a saved web page (HTML), not the file that it shows; download the raw file instead"
    ),
    rb"....TFL3": "is a TensorFlow Lite model (.tflite); open the SavedModel or GraphDef it was made from",
    rb"\x89HDF": f"is a Keras HDF5 file (.h5); {_EXPORT_KERAS}",
    rb"model_checkpoint_path:": f"is a list of checkpoints, {_OPEN_META}",
    rb"\x80[\x02-\x05]": f"is a Python pickle, as PyTorch saves; {_EXPORT_TORCH}",
    rb"\x93NUMPY": f"is a NumPy array, {_NO_GRAPH}",
    rb'....\0\0\0\0\{"': f"is a safetensors file of weights, {_NO_GRAPH}",
    rb"GGUF": f"is a GGUF file of weights, {_NO_GRAPH}",
    rb"\x89PNG|\xff\xd8\xff|GIF8|%PDF|(?:<\?xml[^>]*>)?\s*<(?:svg|!DOCTYPE svg)": (
        "is a picture or a document; open the graph that it was drawn from"
    ),
    rb"BZh\d|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!": "is compressed, not as zip or gzip; unpack it first",
    rb"\{\\rtf": "is rich text (RTF); save it as plain text",
    rb"\xff\xfe(?:\r\0)?\n\0.{0,200}\x12\0": (
        "is a binary file that was saved as text, as PowerShell's `>` does; copy or download it again"
    ),
    _COMMENTS + rb"item\s*\{": f"is a label map, {_NO_GRAPH}",
    _COMMENTS + rb"model\s*\{": "is a training configuration; open the graph.pbtxt that training wrote",
    rb".{0,2000}?\blayers?\s*\{": "is a Caffe model; convert it to ONNX, and open that",
    rb".{0,2000}?\bcalculator:": "is a MediaPipe graph, which cannot be read; open a model that it runs",
}
_BY_NAME = {
    r"\.cpb$": f"is {_CHUNKED}",
    r"\.data-\d+-of-\d+$": f"is a checkpoint's data file of variable values, {_OPEN_META}",
    r"^(?:fingerprint|keras_metadata)\.pb$": "is a part of a SavedModel with no graph; open saved_model.pb",
    r"shard\d+of\d+": "is a shard of TensorFlow.js weights, with no graph; open the model.json beside it",
}
_BY_MEMBER = {
    r"\.cpb$": f"holds {_CHUNKED}",
    r"model\.weights\.h5$": f"is a Keras file (.keras); {_EXPORT_KERAS}",
    r"data\.pkl$": f"is a PyTorch file; {_EXPORT_TORCH}",
    r"\.index$": f"holds a checkpoint, {_OPEN_META}",
    r"\.npy$": f"holds NumPy arrays, {_NO_GRAPH}",
    r"^word/document\.xml$": "is a Word document; save its text as plain text",
}
_MOST_FIELDS = 2**21
_TABLE_MAGIC = bytes.fromhex("57fb808b247547db")


def explain(data: bytes, name: str) -> Unreadable:
    """What `data`, which is no graph, is instead. The name only serves where the content has no mark."""
    if data.endswith(_TABLE_MAGIC):
        return Unreadable(f"is a checkpoint's index, {_OPEN_META}")
    causes = (
        *(cause for pattern, cause in _BY_NAME.items() if data and re.search(pattern, name)),
        *(cause for pattern, cause in _BY_START.items() if re.match(pattern, data[: 2**16], re.DOTALL)),
        *(
            (cut_off(data),)
            if data[:1] in (b"\x08", b"\x0a") and is_cut_off(data) and b"\x12" in data[:512]
            else ()
        ),
        f"is not a graph in any known format ({format_titles()})",
    )
    return Unreadable(causes[0])


def explain_folder(names: Iterable[str]) -> Unreadable:
    """What a folder or an archive with no graph in it is instead."""
    listing = "\n".join(names)
    causes = (cause for pattern, cause in _BY_MEMBER.items() if re.search(pattern, listing, re.MULTILINE))
    nothing = f"holds no saved_model.pb, no dumps, and no other graph ({format_titles()})"
    return Unreadable(next(causes, nothing if listing else "is empty"))


def is_cut_off(data: bytes) -> bool:
    return not all(field.is_whole for field in islice(wire.fields(data), _MOST_FIELDS))


def cut_off(data: bytes) -> str:
    return f"is cut off after {len(data):,} bytes; download or copy it again"
