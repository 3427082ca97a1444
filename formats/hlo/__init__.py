"""XLA's HLO: modules as text and as protos, folders of dumps, and JAX's lowered and compiled functions."""

import re
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from ...graph import Graph, GraphInfo, limits
from ..faults import Unreadable, decoded, excerpt, reading
from ..plain_text import end_of_graph
from ..protobuf.sniffing import Data, has, has_name
from ..registry import Content, Dumps, Format, register
from ..series import Series
from ..sources.files import File

if TYPE_CHECKING:
    from .module import Module

_COMMENTS = rb"(?:\s++|//[^\n]*+|/\*(?:[^*]++|\*(?!/))*+\*/)*+"
_FIRST_INSTRUCTION = rb"\{\s*+(?:ROOT )?%?[\w.-]++ = [(\s]*+[a-z]\w*+\[[\d,<=?]*+\]"
_START = re.compile(
    _COMMENTS
    + rb"(?:HloModule\s|ENTRY\s++%?[\w.-]++\s*+[({]|%?[\w.-]++ (?:\([^\n]*? )?"
    + _FIRST_INSTRUCTION
    + b")"
)
"""A header, or else a computation."""
_NEXT_MODULE = b"\nHloModule "
_OPCODE = re.compile(rb"[a-z][a-z0-9-]*")


def _is_module(data: Data) -> bool:
    """A name, the entry's name, and a computation whose instructions have an opcode and a shape."""
    has_instruction = has(data, _OPCODE.fullmatch, 3, 2, 2) and has(data, _is_shape, 3, 2, 3)
    return has_instruction and has_name(data, 2) and has_name(data, 3, 1)


def _is_shape(data: Data) -> bool:
    return data[:1] == b"\x10"


def _read_text(content: Content, info: GraphInfo) -> list[Series]:
    """A log may hold several modules."""
    from .reader import read_module
    from .text import parse_module

    def parsed(text: bytes, lines_before: int = 0) -> "Module":
        return parse_module("\n" * lines_before + decoded(text).replace("\xa0", " "))

    def load(text: bytes, lines_before: int) -> Graph:
        with reading(info.name):
            return read_module(parsed(text[: end_of_graph(text)], lines_before), info)

    limits.DUMPS.check(content.data.count(_NEXT_MODULE), info.name)
    starts = [match.start() + 1 for match in re.finditer(_NEXT_MODULE, content.data)]
    if not starts or not _START.match(content.data, 0, starts[0]):
        starts = starts[1:]  # Only comments come before the first.
    if not starts:
        return _series(parsed(content.data), info)
    series, lines = [], 0
    for start, end in pairwise([0, *starts, len(content.data)]):
        text = content.data[start:end]
        first_line = lines + text.count(b"\n", 0, max(0, text.find(b"HloModule"))) + 1
        series.append(Series.single(f"{info.name}, line {first_line}", partial(load, text, lines)))
        lines += text.count(b"\n")
    return series


def _read_proto(message: str, content: Content, info: GraphInfo) -> list[Series]:
    from ..protobuf.foreign_schemas import xla_message
    from ..protobuf.parsing import parse_content
    from .proto import module_of

    proto, info = parse_content(xla_message(message), content, info)
    return _series(module_of(proto.hlo_module if message == "HloProto" else proto), info)


def _series(module: "Module", info: GraphInfo) -> list[Series]:
    from .reader import read_module

    def load() -> Graph:
        with reading(info.name):
            return read_module(module, info)

    return [Series.single(info.name, load)]


def _read_dumps(files: list[File], name: str) -> Dumps:
    if not any("module_" in file.name for file in files):
        return Dumps([], ())
    from .dumps import read_dumps

    return read_dumps(files)


def _read_object(source: Any) -> list[Series] | None:
    """JAX's `Lowered` and `Compiled`, and jaxlib's own modules. Their protos hold all of every constant."""
    if hasattr(source, "compiler_ir") and hasattr(source, "compile"):
        source = source.compiler_ir("hlo")
    elif hasattr(source, "runtime_executable") and hasattr(source, "as_text"):
        try:
            source = source.runtime_executable().hlo_modules()[0]
        except (AttributeError, IndexError, RuntimeError) as error:
            raise Unreadable(f"has no HLO that its backend will give ({excerpt(error)})") from error
    elif hasattr(source, "lower") and hasattr(source, "trace"):
        raise Unreadable("is a jitted function, which has no graph yet; pass its lower(...)")
    if not hasattr(source, "as_serialized_hlo_module_proto"):
        return None
    name = str(source.name() if callable(source.name) else source.name)
    data = source.as_serialized_hlo_module_proto()
    return _read_proto(
        "HloModuleProto", Content(data, False, File.in_memory(data, name)), GraphInfo(name, "HLO")
    )


register(
    Format("HLO text", _read_text, "XLA HLO", 5, starts_text=_START.match, read_dumps=_read_dumps),
    Format(
        "HLO",
        partial(_read_proto, "HloModuleProto"),
        rank=5,
        text_fields=("entry_computation_name", "computations.instructions"),
        fits_binary=_is_module,
        message="xla.HloModuleProto",
        read_object=_read_object,
    ),
    Format(
        "HloProto",
        partial(_read_proto, "HloProto"),
        rank=5,
        text_fields=("hlo_module",),
        fits_binary=lambda data: has(data, _is_module, 1),
        message="xla.HloProto",
    ),
)
