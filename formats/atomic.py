"""Writes a file whole or not at all."""

import os
import secrets
import shutil
from pathlib import Path

from ..graph import PasslensError


def write_atomically(path: str | os.PathLike[str], data: bytes) -> None:
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".passlens-{secrets.token_hex(6)}.part")
    try:
        if target.exists() and not target.is_file():  # A pipe or a device must not be replaced.
            target.write_bytes(data)
        else:
            draft.write_bytes(data)
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        raise PasslensError(f"cannot write {path}: {error.strerror}") from error
    finally:
        if draft.exists():
            draft.unlink()
