"""Joins partitions that were dumped one to a file, so that their Sends and Recvs can be seen together."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from ...graph import Graph, LoadError
from ..faults import reading
from ..series import Snapshot
from ..sources.files import File
from .run_metadata import join_partitions

PARTITION_FILE = re.compile(r"partition_(.+)_\d{6,}(?:_\d+)?\.(?:pbtxt|pb)(?:\.gz)?")
PARTITION_SEQUENCE = re.compile(r"(.+?)_partition_(_job.*|.*device.*|.*[CGT]PU.*)")

_TRANSFER = re.compile(rb"edge_\d+_[\w./-]+")


class _Group(NamedTuple):
    files: dict[str, File]
    """By device."""
    transfers: set[bytes]


def group_partitions(files: list[File]) -> list[list[File]]:
    """The files of each partitioned graph. Only their transfers say which go together."""
    groups: list[_Group] = []
    for file in sorted(files, key=lambda file: file.modified):
        joined = _Group({PARTITION_FILE.sub(r"\1", file.base_name): file}, set())
        with suppress(LoadError), reading(file.name):  # It stands alone, and says why when it is opened.
            joined.transfers.update(_TRANSFER.findall(file.read()))
        for other in groups[::-1]:
            if other.transfers & joined.transfers and other.files.keys().isdisjoint(joined.files):
                groups.remove(other)
                joined = _Group(other.files | joined.files, other.transfers | joined.transfers)
        groups.append(joined)
    return [[group.files[device] for device in sorted(group.files)] for group in groups]


def load_joined(partitions: Sequence[Snapshot], name: str) -> Graph:
    infos = [partition.load().info for partition in partitions]
    if any(info.graph_def is None for info in infos):
        raise LoadError(f"a partition of {name} is not a GraphDef")
    problems = tuple(problem for info in infos for problem in info.problems)
    return join_partitions(
        [info.graph_def for info in infos], replace(infos[0], name=name, problems=problems)
    )
