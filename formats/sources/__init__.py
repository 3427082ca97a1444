"""Where graphs come from: files, folders and archives."""

from ...graph import GraphInfo
from ..faults import Unreadable
from ..registry import Content, Format, register
from ..series import Series


def _is_archive(data: bytes) -> bool:
    return data.startswith((b"PK\x03\x04", b"PK\x05\x06")) or data[257:263] in (b"ustar\0", b"ustar ")


def _refuse(content: Content, info: GraphInfo) -> list[Series]:
    """`finding` opens an archive as a folder, so one that gets here is inside another."""
    raise Unreadable("is itself an archive; unpack the one that holds it")


ARCHIVE = Format("archive", _refuse, rank=0, has_magic=_is_archive, holds_many=True)
register(ARCHIVE)
