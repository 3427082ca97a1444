"""Sorts the files that compilers dump into sequences, by their names and, for Grappler, their times."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from .files import File

_SUFFIX = r"(?:\.(?:pbtxt|pb|txt))?(?:\.gz)?"
_TENSORFLOW = re.compile(rf"(.+)\.(\d{{4,9}})\.\w+\.(.+?){_SUFFIX}")
_GRAPPLER = re.compile(
    rf"(before|after)_MetaOptimizer(?:_iteration_(\d{{1,9}})(?:_(.+?))??)?_(\d{{6,}}(?:_\d{{1,4}})?){_SUFFIX}"
)
_GRAPPLER_SHORT_ID = re.compile(
    rf"(before|after)_MetaOptimizer(?:_iteration_(\d{{1,9}})(?:_(.+?))??)?_(\d+){_SUFFIX}"
)
_GRAPHENGINE = re.compile(
    rf"(ge_proto|ge_onnx)_(\d{{1,18}})(?:_graph_(\d+))?_(.+?)(?:_sub_graph_(\d+))?{_SUFFIX}"
)
_NUMBERED = re.compile(r"(\d{1,9})[-_. ]+(.+?)(?:\.\w+)?(?:\.gz)?")

# The order of TensorFlow 2.21, for when copying has lost the files' times.
_OPTIMIZERS = (
    "model_pruner", "tfg_optimizer", "implementation_selector", "function_optimizer",
    "common_subgraph_elimination", "debug_stripper", "constant_folding", "shape_optimizer",
    "auto_mixed_precision", "pin_to_host_optimizer", "arithmetic_optimizer", "layout", "remapper",
    "loop_optimizer", "dependency_optimizer", "memory_optimizer", "autoparallel", "scoped_allocator",
)  # fmt: skip


class Dump(NamedTuple):
    file: File
    sequence: str
    order: tuple[Any, ...]
    stage: str


def as_dump(file: File) -> Dump | None:
    """Where a file stands in a compiler's sequence, if its name says that it is in one."""
    if match := _TENSORFLOW.fullmatch(file.base_name):
        function, number, stage = match.groups()
        return Dump(file, function, (int(number),), f"{int(number)} {_shortened(stage)}")
    if match := _GRAPHENGINE.fullmatch(file.base_name):
        family, number, graph, stage, subgraph = match.groups()
        sequence = (
            family + (f" graph {graph}" if graph else "") + (f" subgraph {subgraph}" if subgraph else "")
        )
        return Dump(file, sequence, (int(number),), f"{int(number)} {stage}")
    if match := _GRAPPLER.fullmatch(file.base_name) or _GRAPPLER_SHORT_ID.fullmatch(file.base_name):
        return _grappler_dump(file, *match.groups())
    return None


def as_numbered(file: File) -> Dump | None:
    """`01_inlined.pbtxt`, `02_folded.pbtxt`: the dumps of someone's own pipeline."""
    match = _NUMBERED.fullmatch(file.base_name)
    return match and Dump(file, "numbered files", (int(match[1]),), f"{int(match[1])} {match[2]}")


def in_sequences(dumps: Iterable[Dump]) -> dict[str, list[Dump]]:
    """Each sequence in order, by its name, which starts with its folder."""
    sequences: dict[str, list[Dump]] = defaultdict(list)
    for dump in sorted(dumps, key=lambda dump: (dump.order, dump.file.name)):
        sequences[f"{dump.file.folder}/{dump.sequence}".removeprefix("/")].append(dump)
    return {name: _by_time_if_it_agrees(found) for name, found in sequences.items()}


def _shortened(stage: str) -> str:
    """The number gives the order, and the pass's own name says more than its group and phase do."""
    return re.sub(r"^after_opt_group_\w+?_phase_\d+_", "", stage)


def _grappler_dump(file: File, side: str, iteration: str | None, optimizer: str | None, run: str) -> Dump:
    if iteration is None:
        order, stage = (-1 if side == "before" else 10**9, 0, 0), f"{side} all"
    elif optimizer:
        usual = next(
            (rank for rank, name in enumerate(_OPTIMIZERS) if optimizer.startswith(name)), len(_OPTIMIZERS)
        )
        order, stage = (int(iteration), 1, usual), f"{optimizer.partition('{')[0]}, round {iteration}"
    else:
        order, stage = (int(iteration), 0 if side == "before" else 2, 0), f"{side} round {iteration}"
    return Dump(file, f"Grappler {run}", order, stage)


def _by_time_if_it_agrees(dumps: list[Dump]) -> list[Dump]:
    """Only the files' times give the order of Grappler's optimizers within a round.

    They are believed if they put everything else in the order that the names give.
    """
    by_time = sorted(dumps, key=lambda dump: dump.file.modified)
    agrees = [dump.order[:2] for dump in by_time] == [dump.order[:2] for dump in dumps]
    return by_time if agrees and len(dumps[0].order) > 2 else dumps
