"""Sorts the files that compilers dump into sequences, by their names and, for Grappler, their times."""

import bisect
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from ..registry import all_writers
from .files import File

_SUFFIX = r"(?:\.(?:pbtxt|pb|txt))?(?:\.gz)?"
_TENSORFLOW = re.compile(rf"(.+)\.(\d{{4,9}})\.\w+\.(.+?){_SUFFIX}")
_GRAPPLER = re.compile(
    rf"(before|after)_MetaOptimizer(?:_iteration_(\d{{1,9}})(?:_(.+?))??)?_(\d{{6,}}(?:_\d{{1,4}})?){_SUFFIX}"
)
_GRAPPLER_SHORT_ID = re.compile(
    rf"(before|after)_MetaOptimizer(?:_iteration_(\d{{1,9}})(?:_(.+?))??)?_(\d+){_SUFFIX}"
)
_GRAPPLER_RUN = re.compile(r"(Grappler \d+)(?:_(\d+))?")
_GRAPHENGINE = re.compile(
    rf"(ge_proto|ge_onnx)_(\d{{1,18}})(?:_graph_(\d+))?_(.+?)(?:_sub_graph_(\d+))?{_SUFFIX}"
)
_ANY_SUFFIX = re.compile(r"(\.[A-Za-z]\w*)??(?:\.gz)?(?:\.(?:tmp|part|partial))?$")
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
# A Grappler dump's order is its round; 0, 1 or 2 for before, in or after it; and its optimizer's rank.
_FIRST, _LAST_EARLY = (0, 0, 0), (0, 1, _OPTIMIZERS.index("tfg_optimizer"))
_AFTER_ALL = 10**9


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
        if match := _NUMBERED.fullmatch(stem := _stem(file)):
            start, number, rest = match[1], int(match[2]), match[3] or ""
            order = number, _order_within_a_number(rest)
            if start:
                dump = Dump(file, f"{start}N", order, stem)
            else:
                name = stem if rest[:1].isdecimal() else f"{number} {rest}".strip()
                dump = Dump(file, "numbered files", order, name)
            families[file.folder, start].append(dump)
    return [
        dump
        for (_, start), family in families.items()
        for found in _apart_by_format(family)
        if _are_steps(start, found)
        for dump in found
    ]


def _order_within_a_number(rest: str) -> tuple[Any, ...]:
    """`1.9` comes before `1.10`, and `1_before_cse` before `1_after_cse`."""
    further = tuple(map(int, re.findall(r"\d{1,18}", re.split(r"[^\d._-]", rest)[0])))
    words = set(re.findall("[a-z]+", rest.lower()))
    return further, bool(words & {"after", "post"}) - bool(words & {"before", "pre"})


def _apart_by_format(family: list[Dump]) -> Iterable[list[Dump]]:
    """A compiler that writes a stage twice, say as `.pb` and `.dot`, has written two sequences."""
    if len({_stem(dump.file) for dump in family}) == len(family):
        return [family]
    by_suffix: dict[str, list[Dump]] = defaultdict(list)
    for dump in family:
        suffix = _suffix(dump.file)
        by_suffix[suffix].append(dump._replace(sequence=f"{dump.sequence} ({suffix})"))
    return by_suffix.values()


def _are_steps(start: str, dumps: list[Dump]) -> bool:
    numbers = sorted(dump.order[0] for dump in dumps)
    counts_up = numbers[0] <= 1 and numbers == list(range(numbers[0], numbers[0] + len(numbers)))
    is_set_off = start.endswith(("_", "-", " ")) and "ckpt" not in start
    return len(dumps) > 1 and bool(not start or _WORD_FOR_A_STEP.search(start) or (counts_up and is_set_off))


def dumps_among(graphs: Sequence[File], others: Sequence[File] = ()) -> list[Dump]:
    """One of `others` looks like no graph. It is a damaged dump if it is named as a dump would be."""
    suffixes = {(file.folder, _suffix(file)) for file in graphs}
    usual = {writer.suffixes[0] for writer in all_writers() if writer.dialects}
    damaged = (file for file in others if (file.folder, _suffix(file)) in suffixes or _suffix(file) in usual)
    files = [*graphs, *damaged]
    named = {file: dump for file in files if (dump := as_dump(file))}
    dumps = [*named.values(), *numbered_dumps([file for file in files if file not in named])]
    readable = set(graphs)
    sequences = {(dump.file.folder, dump.sequence) for dump in dumps if dump.file in readable}
    return [dump for dump in dumps if dump.file in named or (dump.file.folder, dump.sequence) in sequences]


def _stem(file: File) -> str:
    return _ANY_SUFFIX.sub("", file.base_name, count=1)


def _suffix(file: File) -> str:
    match = _ANY_SUFFIX.search(file.base_name)
    return (match and match[1]) or ""


def in_sequences(dumps: Iterable[Dump]) -> dict[str, list[Dump]]:
    """Each sequence in order, by its name, which starts with its folder."""
    sequences: dict[str, list[Dump]] = defaultdict(list)
    for dump in sorted(_in_grappler_runs(dumps), key=lambda dump: (dump.order, dump.file.name)):
        sequences[f"{dump.file.folder}/{dump.sequence}".removeprefix("/")].append(dump)
    return {name: _by_time_if_it_agrees(found) for name, found in sequences.items()}


def _shortened(stage: str) -> str:
    """The number gives the order, and the pass's own name says more than its group and phase do."""
    return re.sub(r"^after_opt_group_\w+?_phase_\d+_", "", stage)


def _grappler_dump(file: File, side: str, iteration: str | None, optimizer: str | None, run: str) -> Dump:
    if iteration is None:
        order, stage = (-1 if side == "before" else _AFTER_ALL, 0, 0), f"{side} all"
    elif optimizer:
        usual = next(
            (rank for rank, name in enumerate(_OPTIMIZERS) if optimizer.startswith(name)), len(_OPTIMIZERS)
        )
        order, stage = (int(iteration), 1, usual), f"{optimizer.partition('{')[0]}, round {iteration}"
    else:
        order, stage = (int(iteration), 0 if side == "before" else 2, 0), f"{side} round {iteration}"
    return Dump(file, f"Grappler {run}", order, stage)


def _in_grappler_runs(dumps: Iterable[Dump]) -> Iterator[Dump]:
    """Grappler names its dumps after an address, which a later run may use again.

    TensorFlow then adds `_1`, `_2` and so on, counting each file name by itself. Not every run writes every
    name, so files with the same ending can be of different graphs.
    """
    by_address: dict[tuple[str, str], dict[Dump, int]] = defaultdict(dict)
    for dump in dumps:
        if match := _GRAPPLER_RUN.fullmatch(dump.sequence):
            by_address[dump.file.folder, match[1]][dump] = int(match[2] or 0)
        else:
            yield dump
    for (_, name), copies in by_address.items():
        for dump, run in _runs_of(copies).items():
            yield dump._replace(sequence=f"{name}_{run}" if run else name)


def _runs_of(copies: dict[Dump, int]) -> dict[Dump, int]:
    """The run of each file at one address, given how many files of its name came before it."""
    counts = {dump.stage: copies[dump] + 1 for dump in sorted(copies, key=copies.__getitem__)}
    starts = [dump.file.modified for dump in sorted(copies, key=copies.__getitem__) if dump.order == _FIRST]
    runs = len(starts)
    if runs != max(counts.values()):
        return copies
    has_times = starts == sorted(set(starts)) and all(
        dump.file.modified >= starts[0] for dump in copies if dump.order > _FIRST
    )

    def run_of(dump: Dump, copy: int) -> int:
        count = counts[dump.stage]
        if has_times:  # Only a run's first files are written in the clock tick in which it starts.
            search = bisect.bisect_right if dump.order <= _LAST_EARLY else bisect.bisect_left
            return min(max(search(starts, dump.file.modified) - 1, copy), runs - count + copy)
        # TensorFlow 2.21 follows each run with one that dumps no optimizer, and only then writes "after all".
        stride = runs // count if runs % count == 0 else 1
        return copy * stride + (stride - 1 if dump.order[0] == _AFTER_ALL else 0)

    return {dump: run_of(dump, copy) for dump, copy in copies.items()}


def _by_time_if_it_agrees(dumps: list[Dump]) -> list[Dump]:
    """Only the files' times give the order of Grappler's optimizers within a round.

    They are believed if they put everything else in the order that the names give.
    """
    by_time = sorted(dumps, key=lambda dump: dump.file.modified)
    agrees = [dump.order[:2] for dump in by_time] == [dump.order[:2] for dump in dumps]
    return by_time if agrees and len(dumps[0].order) > 2 else dumps
