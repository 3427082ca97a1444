"""The files that the app may read: those named on the command line, and those uploaded."""

import ctypes
import hashlib
import platform
import shutil
import tempfile
import threading
from collections import OrderedDict, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ...formats.sources.dump_order import dumps_among, in_sequences
from ...formats.sources.files import File, files_under
from ...graph import Graph, LoadError, PasslensError, limits
from ...graph.cache import Footprint, SharedCache, forget_file
from ...passes.dumps.sequences import GraphSequence, open_sequences

_M_MMAP_THRESHOLD, _LARGE_BLOCK = -3, 2**20
_MOST_HASHED, _SAMPLES, _SAMPLE_BYTES = 2**24, 64, 2**12
_OPEN_BYTES = 2**30
_LEAST_WEIGHT = 2**24  # A small gzipped file can hold a large graph.


class LostUpload(PasslensError):
    """The page keeps the link, and follows it once the file with this key has been uploaded again."""

    def __init__(self, key: str) -> None:
        super().__init__(
            "This link is to a file that the server does not have: uploads are lost when it restarts. "
            "Drop the same file on the page, and the link will work again."
        )
        self.key = key


class Bundle(NamedTuple):
    """Files that were opened together. Only someone who has their content can know the key."""

    key: str
    title: str
    paths: tuple[Path, ...]
    size: int
    content_key: str
    """It leaves out the names of the files. Links made by the first release have this one."""

    @classmethod
    def of(cls, paths: Iterable[Path], *, samples: bool = False) -> "Bundle":
        """With `samples`, little of a large file is read, so the key is no proof of having all of it."""
        paths = tuple(paths)
        digest, size, names = hashlib.sha256(), 0, []
        try:
            for file in (file for path in paths for file in _files_in(path)):
                size += file.size
                names.append(file.name)
                digest.update(_sample_digest(file) if samples and file.size > _MOST_HASHED else _digest(file))
        except OSError as error:
            raise LoadError(f"cannot read {error.filename}: {error.strerror}") from error
        title = paths[0].resolve().name + (f" and {len(paths) - 1} more" if len(paths) > 1 else "")
        # Otherwise the first to upload a file would name it for everyone.
        digest.update(title.encode(errors="replace"))
        content_key = digest.hexdigest()[:24]
        if len(names) > 1:  # The names of dumps give their stages' names and order.
            digest.update(ascii(names).encode())
        return cls(digest.hexdigest()[:24], title, paths, size, content_key)


def _digest(file: File) -> bytes:
    with file.open() as stream:
        return hashlib.file_digest(stream, "sha256").digest()  # pyright: ignore[reportArgumentType]


def _sample_digest(file: File) -> bytes:
    digest = hashlib.sha256(file.size.to_bytes(8))
    with file.open() as stream:
        for number in range(_SAMPLES):
            stream.seek(number * (file.size - _SAMPLE_BYTES) // (_SAMPLES - 1))
            digest.update(stream.read(_SAMPLE_BYTES))
    return digest.digest()


@lru_cache(maxsize=256)
def _unsampled_keys(bundle: Bundle) -> tuple[str, ...]:
    """What links made by the first release, or to an upload of the same files, call a named bundle."""
    with suppress(LoadError):
        if Bundle.of(bundle.paths, samples=True) == bundle:
            whole = Bundle.of(bundle.paths)
            return whole.key, whole.content_key
    return ()


def _files_in(path: Path) -> list[File]:
    """A checkpoint's data is no part of the graph, and can be huge."""
    if not path.is_dir():
        return [File.on_disk(path)]
    return [file for file in files_under(path) if ".data-" not in file.base_name]


def _hold_a_sequence(paths: list[Path]) -> bool:
    """Told from the names alone, so that no file is read to find out."""
    dumps = dumps_among([File.on_disk(path) for path in paths if path.is_file()])
    return any(len(sequence) > 1 for sequence in in_sequences(dumps).values())


def _give_large_blocks_back() -> None:
    """Otherwise glibc keeps closed models' weights, and large tables, in a pool for each thread."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, _LARGE_BLOCK)


class Files:
    def __init__(self) -> None:
        self.named: dict[str, Bundle] = {}
        self._uploads: OrderedDict[str, tuple[Bundle, Path]] = OrderedDict()
        self._pinned: dict[str, list[GraphSequence]] = {}
        self._opened: SharedCache[tuple[Bundle, list[GraphSequence]]] = SharedCache(
            _OPEN_BYTES,
            lambda entry: max(entry[0].size, _LEAST_WEIGHT),
            lambda entry: [entry[1][0].first().info.footprint],
        )
        self._footprints: dict[str, list[Footprint]] = defaultdict(list)
        self._scratch: tempfile.TemporaryDirectory[str] | None = None
        self._lock = threading.Lock()
        self.in_memory: dict[str, Graph] = {}
        """Graphs handed over from Python, by key."""

    def add_named(self, names: Iterable[str | Path]) -> None:
        """Raises LoadError for an unreadable file. Dumps named together stay together."""
        self.parse_named(names)
        self.build_named()

    def parse_named(self, names: Iterable[str | Path]) -> None:
        """The quick half of `add_named`, after which requests can be answered."""
        _give_large_blocks_back()
        paths = [Path(name).absolute() for name in names]
        for group in [paths] if _hold_a_sequence(paths) else [[path] for path in paths]:
            sequences = open_sequences(group)
            bundle = Bundle.of(group, samples=True)
            if bundle.key in self.named:  # They may differ between the samples.
                bundle = Bundle.of(group)
            self.named[bundle.key], self._pinned[bundle.key] = bundle, sequences

    def build_named(self) -> None:
        for sequences in self._pinned.values():
            sequences[0].first()

    def new_upload_folder(self) -> Path:
        _give_large_blocks_back()
        with self._lock:
            self._scratch = self._scratch or tempfile.TemporaryDirectory(prefix="passlens-")
        return Path(tempfile.mkdtemp(dir=self._scratch.name))

    def add_upload(self, folder: Path, *, holds_graphs: bool = True) -> Bundle:
        """Keep what was uploaded into `folder`, if it can be read. The oldest uploads make room."""
        bundle = Bundle.of(sorted(folder.iterdir()))
        if known := self.find(bundle.key):
            shutil.rmtree(folder)
            return known
        if holds_graphs:
            self._open(bundle)
        with self._lock:
            self._uploads[bundle.key] = (bundle, folder)
            while len(self._uploads) > 1 and self._uploaded_bytes() > limits.UPLOADED_BYTES.value:
                self._discard(next(iter(self._uploads)))
        return bundle

    def _discard(self, key: str) -> None:
        """Its graphs go too. After a new upload of the same files, they would look for weights in the old."""
        shutil.rmtree(self._uploads.pop(key)[1], ignore_errors=True)
        for footprint in self._footprints.pop(key, ()):
            forget_file(footprint)

    def _uploaded_bytes(self) -> int:
        return sum(max(bundle.size, 2**20) for bundle, _ in self._uploads.values())

    def find(self, key: str) -> Bundle | None:
        with self._lock:
            if key in self._uploads:
                self._uploads.move_to_end(key)
                return self._uploads[key][0]
            bundles = [*self.named.values(), *(bundle for bundle, _ in self._uploads.values())]
        return self.named.get(key) or next((each for each in bundles if each.content_key == key), None)

    def sequences(self, key: str) -> list[GraphSequence]:
        large = (each for each in self.named.values() if each.size > _MOST_HASHED)
        bundle = self.find(key) or next((each for each in large if key in _unsampled_keys(each)), None)
        if bundle is None:
            raise LostUpload(key)
        return self._pinned.get(bundle.key) or self._open(bundle)

    def _open(self, bundle: Bundle) -> list[GraphSequence]:
        def read() -> tuple[Bundle, list[GraphSequence]]:
            sequences = open_sequences(bundle.paths)
            self._footprints[bundle.key].append(sequences[0].first().info.footprint)
            return bundle, sequences

        return self._opened.get(bundle.key, read)[1]

    def close(self) -> None:
        if self._scratch:
            self._scratch.cleanup()
