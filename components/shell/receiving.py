"""Streams the files of a request to a folder of their own."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from flask import request

from ...graph import PasslensError, limits
from .files import Files

_UNSAFE = re.compile(r"[\x00-\x1f\x7f\\]" if os.name == "posix" else r'[\x00-\x1f\x7f\\:*?"<>|]')


@contextmanager
def received_files(store: Files) -> Iterator[Path]:
    """Takes `file` parts, named by their paths in the dropped folder, and their `modified` times.

    The folder is removed if the block fails.
    """
    request.max_form_parts = 2 * limits.ARCHIVE_MEMBERS.value + 2
    folder = None
    try:
        files = request.files.getlist("file")
        if not files:
            raise PasslensError("Nothing was dropped that holds a file.")
        limits.ARCHIVE_MEMBERS.check(len(files), "this upload")
        folder = store.new_upload_folder()
        times = [*request.form.getlist("modified"), *[""] * len(files)]
        for file, modified in zip(files, times, strict=False):
            path = folder / _safe_path(file.filename or "")
            path.parent.mkdir(parents=True, exist_ok=True)
            file.save(path)
            if modified.isdecimal() and len(modified) < 14:
                seconds = int(modified) / 1000
                os.utime(path, (seconds, seconds))  # Grappler's dumps are ordered by time alone.
        yield folder
    except BaseException as error:
        if folder:
            shutil.rmtree(folder, ignore_errors=True)
        if isinstance(error, OSError):
            raise PasslensError(f"The server cannot store the upload: {error.strerror}.") from error
        raise


def _safe_path(name: str) -> Path:
    parts = [_UNSAFE.sub("_", part)[-200:] for part in name.split("/") if part.strip(". ")]
    return Path(*parts[-8:] or ["upload"])
