"""MLIR: text, bytecode, and the dumps of its pass manager."""

import io
import re
from functools import partial
from typing import Any

from ...graph import Graph, GraphInfo, limits
from ..faults import Unreadable, reading
from ..registry import Content, Dumps, Format, register
from ..series import Series
from ..sources.files import HEAD_BYTES, File
from .ir import BYTECODE_MAGIC

_START = re.compile(
    rb"(?:\s|//[^\r\n]*+|\x1b\[[\d;]*+m|\xc2\xa0)*+(?:"
    rb"(?:builtin\.)?module\s*+(?:[@{]|attributes\b)|[a-z_]+\.(?:func|module|graph)\s+(?:\w+\s+)*+[@#]"
    rb'|[#!][A-Za-z_][\w$.-]*+ = (?:[#!{\["]|[a-z_]+[<(])|(?:%[\w$.:, %-]++=\s*+)?"\w+\.[\w.]+"\s*+\('
    rb"|%[\w$.:, %-]++=\s*+\w+\.\w|(?:memref\.global|sdy\.mesh|ml_program\.global)\s)"
)
_SPLIT = re.compile(rb"^// -----[ \t]*$", re.MULTILINE)


def _is_log(text: bytes) -> bool:
    return any(mark in text[:HEAD_BYTES] for mark in (b"// -----// IR Dump ", b"// *** IR Dump "))


def _read(content: Content, info: GraphInfo) -> list[Series]:
    """A test file of MLIR's holds several modules, with `// -----` between them."""
    from .parsing import cleaned

    limits.DUMPS.check(content.data.count(b"// -----"), info.name)
    parts = _SPLIT.split(cleaned(content.data)) if content.is_text else [content.data]
    found, lines = [], 0
    for part in parts:
        if len(parts) == 1 or _START.match(part):
            found.append((lines, part))
        lines += part.count(b"\n")
    if not found:
        raise Unreadable("has no MLIR between its `// -----` lines")
    name = content.file.base_name
    if len(found) == 1:
        [(lines, part)] = found
        graph = _graph(lines, part, name, info)
        return [Series.single(info.name, lambda: graph)]
    return [
        Series.single(f"{info.name}, line {lines + 1}", partial(_graph, lines, part, name, info))
        for lines, part in found
    ]


def _graph(lines_before: int, data: bytes, file_name: str, info: GraphInfo) -> Graph:
    from .parsing import parse
    from .reader import Origin, read_mlir

    data = b"\n" * lines_before + data
    with reading(info.name):
        return read_mlir(parse(data, file_name), info, Origin({}, data, file_name))


def _read_log(content: Content, info: GraphInfo) -> list[Series]:
    from .dumps import read_log

    limits.DUMPS.check(content.data.count(b" IR Dump "), info.name)
    return read_log(content.data, info)


def _read_trees(files: list[File], name: str) -> Dumps:
    if not any(".mlir" in file.base_name for file in files):
        return Dumps([], set())
    from .dumps import read_trees

    return read_trees(files, name)


def _read_object(source: Any) -> list[Series] | None:
    """A module or an op of any build of MLIR's Python bindings."""
    operation = getattr(source, "operation", None)
    if not hasattr(operation, "write_bytecode"):
        return None
    text = io.BytesIO()
    source.operation.print(file=text, binary=True, enable_debug_info=True, print_generic_op_form=True)
    return [Series.single("module", partial(_graph, 0, text.getvalue(), "", GraphInfo("module")))]


register(
    Format("MLIR log", _read_log, rank=60, starts_text=_is_log, read_dumps=_read_trees),
    Format(
        "MLIR",
        _read,
        "MLIR",
        rank=61,
        has_magic=lambda data: data.startswith(BYTECODE_MAGIC),
        starts_text=_START.match,
        read_object=_read_object,
    ),
)
