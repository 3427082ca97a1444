"""Programs from `torch.export`. Only their JSON and their plain weights are read, and never a pickle."""

import io
import re
import sys
from typing import Any

from ...graph import GraphInfo
from ..faults import Unreadable
from ..registry import Content, Dumps, Format, register
from ..series import Series
from ..sources.files import File

_FIRST_KEY = (
    rb"graph_module|schema_version|opset_version|range_constraints|verifiers|torch_version|guards_code"
)
_PROGRAM = re.compile(rb'(?:\s|//[^\n]*+)*+\{[\s\xc2\xa0]*+"(?:%s)"\s*:' % _FIRST_KEY)


def _read_json(content: Content, info: GraphInfo) -> list[Series]:
    """A program taken out of its archive, or in an archive of the older layout, which pickles all weights."""
    from .archives import program_series

    return [program_series(content.data, info, lambda name: "not read: it is a pickle, or in another file")]


def _read_archives(files: list[File], name: str) -> Dumps:
    if not any(file.base_name == "archive_format" for file in files):
        return Dumps([], ())
    from .archives import read_archives

    return read_archives(files, name)


def _read_object(source: Any) -> list[Series] | None:
    """PyTorch itself writes the archive. It is loaded already, since the program exists."""
    if not (hasattr(source, "graph_signature") and hasattr(source, "range_constraints")):
        return None
    from ..sources.archives import members

    archive = io.BytesIO()
    try:
        sys.modules["torch"].export.save(source, archive)
    except Exception as error:
        cause = str(error).strip().partition("\n")[0][:200]
        raise Unreadable(f"cannot be read, because torch.export.save fails on it: {cause}") from error
    return _read_archives(members(archive.getvalue(), "the program"), "program").series


register(
    Format(
        "torch.export",
        _read_json,
        "torch.export archive",
        rank=5,
        starts_text=lambda text: _PROGRAM.match(text) and b'"graph_module"' in text,
        main_file=re.compile(r"serialized_exported_program\.json"),
        read_dumps=_read_archives,
        read_object=_read_object,
    )
)
