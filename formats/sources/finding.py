"""Finds the graphs in whatever was opened: files, folders, archives, or several of them.

A file that stands alone is parsed at once. Among many, only its first bytes are read until it is asked for.
"""

import os
import posixpath
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from ...graph import Graph, LoadError, Problem
from ...graph.naming import unused_name
from ...graph.wording import listed, printable
from ..faults import reading, remark
from ..near_misses import explain_folder
from ..recognition import file_series, read_and_recognise, recognise
from ..registry import Format, all_formats
from ..series import Series, Snapshot
from ..tensorflow.partition_dumps import PARTITION_FILE, PARTITION_SEQUENCE, group_partitions, load_joined
from ..tensorflow.run_metadata import PARTITIONS
from . import ARCHIVE
from .dump_order import Dump, as_dump, dumps_among, in_sequences
from .files import File, files_under

_COMPANION = re.compile(
    r"(?:.*/)?(?:(?:variables|assets|assets\.extra)/.*|fingerprint\.pb|keras_metadata\.pb|checkpoint"
    r"|.*\.index|.*\.data-\d+-of-\d+|.*shard\d+of\d+.*)"
)


def find_series(paths: Iterable[str | os.PathLike[str]], *, leaves_weights: bool = True) -> list[Series]:
    """Never empty, and with names that differ. The best default comes first.

    With `leaves_weights`, a format that can do so reads them only when they are needed.
    """
    series, files = [], []
    for path in map(Path, paths):
        with reading(str(path)):
            if path.is_dir():
                inside = [replace(file, can_be_read_later=leaves_weights) for file in files_under(path)]
                series += _folder_series(inside, path.resolve().name)
            else:
                files.append(replace(File.on_disk(path), can_be_read_later=leaves_weights))
    if len(files) == 1:
        series += lone_file_series(files[0])
    elif files:
        series += _series_among(_told_apart(files), "", were_named=True)
    if not series:
        raise LoadError("no file was given")
    taken: dict[str, int] = {}
    return [each._replace(name=unused_name(each.name, taken)) for each in series]


def lone_file_series(file: File) -> list[Series]:
    with reading(file.name):
        content = read_and_recognise(file)
        if content.format is not ARCHIVE:
            return file_series(file, file.name, content)
        from .archives import members

        return _folder_series(members(content.data, file.name), file.name)


def _told_apart(files: list[File]) -> list[File]:
    """Files from several folders are named from the folder that holds them all."""
    paths = [Path(os.path.abspath(file.path or file.name)) for file in files]  # noqa: PTH100
    root = os.path.commonpath([path.parent for path in paths])
    return [
        replace(file, name=path.relative_to(root).as_posix()) for file, path in zip(files, paths, strict=True)
    ]


def _folder_series(files: list[File], name: str) -> list[Series]:
    # An archive often holds just one folder.
    if root := files and posixpath.commonpath([file.folder for file in files]):
        files = [replace(file, name=file.name.removeprefix(f"{root}/")) for file in files]
    main_files = [each.main_file for each in all_formats() if each.main_file]
    if model := next((file for file in files if any(main.fullmatch(file.name) for main in main_files)), None):
        return file_series(model, name)
    return _series_among(sorted(files, key=lambda file: file.name.count("/")), name, were_named=False)


def _series_among(files: list[File], name: str, *, were_named: bool) -> list[Series]:
    """First each format takes its own compiler's dumps."""
    series = []
    for read_dumps in filter(None, (each.read_dumps for each in all_formats())):
        with reading(name or "the files"):
            dumps = read_dumps(files, name)
        series, taken = series + dumps.series, set(dumps.taken)
        files = [file for file in files if file not in taken]
    if not series:
        return _other_series(files, name, were_named)
    with suppress(LoadError):  # No graph among the rest.
        series += _other_series(files, name, were_named) if files else []
    return series


def _other_series(files: list[File], name: str, were_named: bool) -> list[Series]:
    kinds = {file: _kind_of(file) for file in files if were_named or not _COMPANION.fullmatch(file.name)}
    graphs = [file for file, kind in kinds.items() if kind and (were_named or kind is not ARCHIVE)]
    if len(files) == 1 and kinds:
        try:
            return file_series(files[0], files[0].name)
        except LoadError as error:
            raise LoadError(f"{printable(name)} holds one file, and {error}") from None
    partitions = [file for file in graphs if PARTITION_FILE.fullmatch(file.base_name)]
    candidates = [file for file in graphs if kinds[file] is not ARCHIVE and file not in partitions]
    dumps = {dump.file: dump for dump in dumps_among(candidates, [file for file in kinds if not kinds[file]])}

    series, unread = _dump_series(dumps.values()) + _partition_series(partitions), []
    for file in (file for file in kinds if file not in dumps and file not in partitions):
        if file in graphs and (kind := kinds[file]) and not kind.holds_many:
            series.append(Series(file.name, (_lazily(file, file.name),)))
        elif file in graphs or (were_named and not _COMPANION.fullmatch(file.name)):
            try:
                series += lone_file_series(file)
            except LoadError as error:
                unread.append(str(error))
        elif not _COMPANION.fullmatch(file.name):
            unread.append(f"{file.name} is not a graph")
    if not series and unread and (were_named or graphs):
        raise LoadError(unread[0])
    if not series:
        with reading(name or files[0].name):
            raise explain_folder(file.name for file in files)
    return _with_remark(series, unread, were_named) if unread else series


def _kind_of(file: File) -> Format | None:
    try:
        with reading(file.name):
            head = recognise(file.head())
    except LoadError:
        return None
    return head.format if head.format and head.format.is_among_others(head.data) else None


def _lazily(file: File, name: str) -> Snapshot:
    return Snapshot(name, lambda: file_series(file, file.name)[0].snapshots[0].load())


def _load_dump(dump: Dump, sequence: list[Dump]) -> Graph:
    """A GraphDef that is cut between two nodes still parses, but TensorFlow ends a dump with `versions`."""
    graph = _lazily(dump.file, dump.stage).load()
    if as_dump(dump.file) and _has_versions(graph) is False:
        at = sequence.index(dump)
        for other in sequence[max(at - 1, 0) : at + 2]:
            if other is not dump and _is_whole(other.file):
                raise LoadError(
                    printable(f"{dump.file.name} is cut off: it lacks the `versions` that end a dump")
                )
    return graph


def _has_versions(graph: Graph) -> bool | None:
    return None if graph.info.graph_def is None else graph.info.graph_def.HasField("versions")


def _is_whole(file: File) -> bool:
    try:
        return bool(_has_versions(_lazily(file, file.name).load()))
    except LoadError:
        return False


def _dump_series(dumps: Iterable[Dump]) -> list[Series]:
    sequences = in_sequences(dumps)
    snapshots = {
        name: [Snapshot(dump.stage, partial(_load_dump, dump, found)) for dump in found]
        for name, found in sequences.items()
    }
    partitions: dict[str, list[Snapshot]] = {}
    for name in sorted(snapshots):
        if (match := PARTITION_SEQUENCE.fullmatch(name)) and match[1] in snapshots:
            partitions.setdefault(match[1], []).append(snapshots[name][0])
    for name, firsts in partitions.items():
        if len(firsts) > 1:
            snapshots[name].append(Snapshot(PARTITIONS, partial(load_joined, firsts, name)))

    def interest(name: str) -> tuple[bool, bool, bool, int, str]:
        """The user's own functions come before their partitions, and the wrappers of eager ops last."""
        lesser = ("__wrapped__" in name, bool(PARTITION_SEQUENCE.fullmatch(name)), "Grappler " in name)
        return *lesser, -sum(dump.file.size for dump in sequences[name]), name

    return [Series(name, tuple(snapshots[name])) for name in sorted(snapshots, key=interest)]


def _partition_series(files: list[File]) -> list[Series]:
    series = []
    for group in sorted(group_partitions(files), key=len, reverse=True):
        name = group[0].name + (f" and {len(group) - 1} more" if len(group) > 1 else "")
        series.append(
            Series.single(name, partial(load_joined, [_lazily(file, name) for file in group], name))
        )
    return series


def _with_remark(series: list[Series], unread: list[str], were_named: bool) -> list[Series]:
    problem = Problem("warning" if were_named else "note", "skipped", f"Not opened: {listed(unread)}.")
    first, *rest = series[0].snapshots

    def load() -> Graph:
        return remark(first.load(), problem)

    return [Series(series[0].name, (first._replace(load=load), *rest)), *series[1:]]
