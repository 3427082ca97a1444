"""ONNX models."""

import re
from functools import partial
from itertools import accumulate
from pathlib import Path

from ...graph import Graph, GraphInfo
from ...isolation.extras import ONNX
from ..atomic import Drafts
from ..faults import Unreadable, check_line_count, decoded, excerpt, syntax_error
from ..protobuf.parsing import parse_content
from ..protobuf.serializing import serialize
from ..protobuf.sniffing import has_name, starts_with_number
from ..registry import Content, Format, Writer, register
from ..series import Series
from ..sources.files import File

_SPACE = rb"(?:\s|\xc2\xa0|#[^\n]*+)*+"
_TEXTUAL_START = re.compile(rb"%s<%s(?:ir_version|opset_import|producer_name)\s*:" % (_SPACE, _SPACE))
_STRING_OR_BRACKET = re.compile(rb'"(?:[^"\\]++|\\.)*+"|#[^\n]*+|([{(])|([})])', re.DOTALL)
_HARD_SPACE = re.compile(r'("(?:[^"\\]++|\\.)*+"|#[^\n]*+)|\xa0', re.DOTALL)
_NODE_LINE = re.compile(rb"= *+[\w.]++ *+(?:<[^\n>]*+> *+)?\([^\n]*+")
_DEEPEST_TEXT = 100


def _is_model(data: bytes) -> bool:
    """A version, then a graph that has a node with an op, a name, or an input."""
    return starts_with_number(data) and any(has_name(data, 7, *path) for path in ((1, 4), (2,), (11, 1)))


def _read(message: str, content: Content, info: GraphInfo) -> list[Series]:
    from ..graphengine.reader import is_graphengine_onnx, read_graphengine_onnx
    from ..protobuf.foreign_schemas import onnx_message
    from .reader import read_onnx

    proto, info = parse_content(onnx_message(message), content, info)
    model = onnx_message("ModelProto")(graph=proto) if message == "GraphProto" else proto
    if is_graphengine_onnx(model):
        if content.is_skimmed:  # Its reader spells out what it does not model, weights and all.
            return _read(message, Content(content.file.read(), False, content.file), info)
        return [Series.single(info.name, partial(read_graphengine_onnx, model, info))]
    return [Series.single(info.name, partial(read_onnx, model, info, content.file))]


def _skim(file: File) -> bytes:
    from .skimming import skim

    return skim(file)


def _read_textual(content: Content, info: GraphInfo) -> list[Series]:
    """By ONNX's own parser, which recurses without a limit."""
    try:
        from onnx import parser
    except ImportError:
        raise Unreadable(ONNX.missing("is in ONNX's textual syntax, which")) from None
    check_line_count(_NODE_LINE, content.data)
    steps = (bool(match[1]) - bool(match[2]) for match in _STRING_OR_BRACKET.finditer(content.data))
    if max(accumulate(steps, lambda depth, step: max(0, depth + step)), default=0) > _DEEPEST_TEXT:
        raise Unreadable(f"is nested more than {_DEEPEST_TEXT} deep")
    try:
        model = parser.parse_model(_HARD_SPACE.sub(lambda match: match[1] or " ", decoded(content.data)))
    except Exception as error:  # Besides ParseError, it lets C++'s own exceptions through.
        text = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
        line = re.search(r"line: (\d+)", text)
        cause = excerpt(text.rpartition("\n")[2])
        raise (
            syntax_error(int(line[1]), cause) if line else Unreadable(f"cannot be parsed: {cause}")
        ) from None
    return _read("ModelProto", content._replace(data=model.SerializeToString(), is_text=False), info)


def _write(graph: Graph) -> bytes:
    from .writer import to_whole_model

    return serialize(to_whole_model(graph), ".onnx")


def _write_files(graph: Graph, path: Path, drafts: Drafts) -> None:
    from .writer import write_files

    write_files(graph, path, drafts)


register(
    Format(
        "ONNX",
        partial(_read, "ModelProto"),
        "ONNX model",
        rank=10,
        text_fields=("ir_version", "producer_name", "graph.node"),
        fits_binary=_is_model,
        skim=_skim,
        message="onnx.ModelProto",
    ),
    Format(
        "ONNX graph", partial(_read, "GraphProto"), text_fields=("node.op_type",), message="onnx.GraphProto"
    ),
    Format("ONNX text", _read_textual, starts_text=_TEXTUAL_START.match),
    Writer("ONNX", (".onnx",), _write, ("onnx",), _write_files),
)
