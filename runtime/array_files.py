"""Arrays by name, in NumPy's `.npz` and `.npy` files. Nothing is ever pickled or unpickled."""

import io
import lzma
import math
import tokenize
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from ..graph import LoadError, limits
from ..graph.wording import printable

# NumPy parses an array's header as Python.
_BAD_HEADER = (ValueError, TypeError, OverflowError, SyntaxError, tokenize.TokenError)
_DAMAGE = (*_BAD_HEADER, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    """The array of a `.npy` file is named after the file."""
    try:
        limits.FILE_BYTES.check(path.stat().st_size, path.name)
        with path.open("rb") as stream:
            if stream.read(len(npy.MAGIC_PREFIX)) == npy.MAGIC_PREFIX:
                return {path.stem: _read_array(stream, path.name)}
            with zipfile.ZipFile(stream) as archive:
                members = archive.infolist()
                limits.ARCHIVE_MEMBERS.check(len(members), path.name)
                limits.UNPACKED_BYTES.check(sum(each.file_size for each in members), path.name)
                names = (each.filename for each in members)
                return {name.removesuffix(".npy"): _read_array(archive.open(name), name) for name in names}
    except OSError as error:
        raise LoadError(printable(f"cannot read {path.name}: {error.strerror or error}")) from error
    except _DAMAGE as error:
        raise LoadError(printable(f"{path.name} is not a .npz or .npy file, or is damaged")) from error


def _read_array(stream: IO[bytes], name: str) -> np.ndarray:
    stream.seek(0)
    read_header = npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = read_header(stream)
    if dtype.hasobject:
        raise LoadError(printable(f"{name} holds pickled objects, which are not read; save strings as bytes"))
    limits.TENSOR_ELEMENTS.check(math.prod(shape), name)
    limits.UNPACKED_BYTES.check(math.prod(shape) * dtype.itemsize, name)
    stream.seek(0)
    return npy.read_array(stream, allow_pickle=False)


def npy_bytes(value: Any) -> bytes:
    """Strings become NumPy's fixed-width bytes, which cannot end in a zero byte."""
    array, stream = np.asarray(value), io.BytesIO()
    npy.write_array(stream, array.astype(bytes) if array.dtype == object else array, allow_pickle=False)
    return stream.getvalue()


def npz_bytes(arrays: Mapping[str, Any]) -> bytes:
    """Not `np.savez`, which takes the names `file` and `allow_pickle` for its own arguments."""
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, value in arrays.items():
            archive.writestr(f"{name}.npy", npy_bytes(value))
    return stream.getvalue()
