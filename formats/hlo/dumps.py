"""The folder that `--xla_dump_to` fills, as one sequence for each module."""

import re
from collections import defaultdict
from functools import partial
from typing import NamedTuple

from ...graph import Graph
from ..faults import reading
from ..recognition import file_series
from ..registry import Dumps
from ..series import Series, Snapshot
from ..sources.files import File

_MODULE_FILE = re.compile(r"(?:\d++\.)?(module_\d++)\.(.+)")
"""A time stamp may come first."""
_SUFFIX = r"\.(txt|hlo|hlo\.pb|hlo\.pbtxt)(?:\.gz)?"
_AFTER_PASS = re.compile(rf"(?:(.+)\.)?(\d{{4,9}})\.([^.]+)\.after_([^.]+)(?:\.before_[^.]+)?{_SUFFIX}")
_OTHER_STEP = re.compile(rf"(?:(.+)\.)?(\d{{4,9}})\.([^.]+)\.([^.-]+){_SUFFIX}")
_AT_AN_END = re.compile(
    rf"(?:(.+?)\.)??(?:sm_[\d.]+\w*_)?(?:[a-z0-9]+_)*?(before|after)_optimizations{_SUFFIX}"
)
_PIPELINE_START = "pipeline-start"


class _Dump(NamedTuple):
    order: tuple[int, int]
    is_proto: bool
    title: str
    pipeline: str
    after: str
    file: File


def read_dumps(files: list[File]) -> Dumps:
    """The module with the most to read comes first: JAX also compiles one for each op outside `jit`."""
    modules: dict[tuple[str, str], list[_Dump]] = defaultdict(list)
    for file in files:
        if (match := _MODULE_FILE.fullmatch(file.base_name)) and (dump := _as_dump(file, match[2])):
            modules[file.folder, match[1]].append(dump)
    folders = tuple({f"{folder}/" if folder else "" for folder, _ in modules})
    taken = [
        file
        for file in files
        if file.name.startswith(folders)
        and (not _is_users(file) or any(map(_MODULE_FILE.fullmatch, file.name.split("/"))))
    ]
    ranked = sorted(modules.items(), key=lambda item: (-max(dump.file.size for dump in item[1]), item[0]))
    return Dumps([_series(folder, number, dumps) for (folder, number), dumps in ranked], taken)


def _is_users(file: File) -> bool:
    """Whether it may be a graph that someone keeps beside the dumps. JAX writes its StableHLO there too."""
    return not file.base_name.startswith(("jax_ir", "execution_options", "gpu_target_config"))


def _as_dump(file: File, rest: str) -> _Dump | None:
    if match := _AFTER_PASS.fullmatch(rest) or _OTHER_STEP.fullmatch(rest):
        title, step, pipeline, after, suffix = match.groups()
        return _Dump((1, int(step)), "pb" in suffix, title or "", pipeline, after, file)
    if match := _AT_AN_END.fullmatch(rest):
        title, side, suffix = match.groups()
        return _Dump(
            (0 if side == "before" else 2, 0), "pb" in suffix, title or "", "", f"{side} optimizations", file
        )
    return None


def _series(folder: str, number: str, found: list[_Dump]) -> Series:
    """Where a stage was dumped both ways its text is read, since a change of form would show as changes."""
    by_stage: dict[tuple[tuple[int, int], str], _Dump] = {}
    for dump in sorted(found, key=lambda dump: (dump.order, dump.is_proto, dump.file.name)):
        by_stage.setdefault((dump.order, dump.after), dump)
    dumps, snapshots = list(by_stage.values()), []
    pipelines = {dump.pipeline for dump in dumps}
    for previous, dump in zip([None, *dumps], dumps, strict=False):
        # XLA also dumps when a pipeline starts, and after one that ran as a pass of another.
        is_boundary = dump.after == _PIPELINE_START or dump.after in pipelines
        what = f"start of {dump.pipeline}" if dump.after == _PIPELINE_START else dump.after
        snapshots.append(
            Snapshot(
                f"{dump.order[1]} {what}" if dump.pipeline else what,
                partial(_load, dump.file),
                dump.pipeline.replace("_", " "),
                is_boundary,
                partial(_is_repeat, previous and previous.file, dump.file),
            )
        )
    name = ".".join(filter(None, (number, dumps[0].title)))
    return Series(f"{folder}/{name}".removeprefix("/"), tuple(snapshots))


def _load(file: File) -> Graph:
    return file_series(file, file.name)[0].snapshots[0].load()


def _is_repeat(previous: File | None, file: File) -> bool:
    with reading(file.name):
        return previous is not None and 0 < previous.size == file.size and previous.read() == file.read()
