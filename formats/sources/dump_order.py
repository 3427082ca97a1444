"""Sorts the files that compilers dump into sequences, by their names and, for Grappler, their times."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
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
_ANY_SUFFIX = re.compile(r"(\.[A-Za-z]\w*)?(?:\.gz)?$")
_NUMBERED = re.compile(r"(\D*+)(\d{1,9}+)(?:[-_. ]++(.+))?")
_WORD_FOR_A_STEP = re.compile(
    r"(?:step|stage|pass|phase|dump|round|iter|iteration|after)[-_. ]*$", re.IGNORECASE
)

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


def numbered_dumps(files: Sequence[File]) -> list[Dump]:
    """The dumps of someone's own pipeline: two or more in a folder whose names have one start and a number.

    `01_inlined.pb` and `step_1.pb` are such names. `graph_1.pb` is one only if the numbers count up from 0 or
    1, and `resnet50.pb` never.
    """
    families: dict[tuple[str, str], list[Dump]] = defaultdict(list)
    for file in files:
        stem = _ANY_SUFFIX.sub("", file.base_name, count=1)
        if match := _NUMBERED.fullmatch(stem):
            start, number, rest = match[1], int(match[2]), match[3] or ""
            dump = Dump(file, f"{start}N", (number,), stem)
            plain = Dump(file, "numbered files", (number,), f"{number} {rest}".strip())
            families[file.folder, start].append(dump if start else plain)
    return [dump for (_, start), found in families.items() if _are_steps(start, found) for dump in found]


def _are_steps(start: str, dumps: list[Dump]) -> bool:
    numbers = sorted(dump.order[0] for dump in dumps)
    counts_up = numbers[0] <= 1 and numbers == list(range(numbers[0], numbers[0] + len(numbers)))
    is_set_off = start.endswith(("_", "-", " ")) and "ckpt" not in start
    return len(dumps) > 1 and bool(not start or _WORD_FOR_A_STEP.search(start) or (counts_up and is_set_off))


def dumps_among(graphs: Sequence[File], others: Sequence[File] = ()) -> list[Dump]:
    """One of `others` looks like no graph. It is a damaged dump if it is named as those beside it are."""
    suffixes = {(file.folder, _suffix(file)) for file in graphs}
    files = [*graphs, *(file for file in others if (file.folder, _suffix(file)) in suffixes)]
    named = {file: dump for file in files if (dump := as_dump(file))}
    dumps = [*named.values(), *numbered_dumps([file for file in files if file not in named])]
    readable = set(graphs)
    sequences = {(dump.file.folder, dump.sequence) for dump in dumps if dump.file in readable}
    return [dump for dump in dumps if dump.file in named or (dump.file.folder, dump.sequence) in sequences]


def _suffix(file: File) -> str:
    match = _ANY_SUFFIX.search(file.base_name)
    return (match and match[1]) or ""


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
