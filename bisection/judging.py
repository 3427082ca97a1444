"""Judges whether the result of some passes is wrong: by its outputs, by verification, or by a command."""

import re
import shlex
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from ..formats.registry import writers_for
from ..formats.writing import to_bytes
from ..graph import Graph, PasslensError
from ..passes.verification import new_faults, verify
from ..runtime.array_files import npz_bytes
from ..runtime.values import Value, describe, is_array
from ..runtime.verification.tolerances import Tolerances, distance, is_float
from .drift import error_of, is_computed
from .examples import Example
from .recordings import Runner

LARGE = 150
"""From this many nodes, stepped runs are slow."""

_UNMEASURED_MARGIN = 10
_SKIP, _NOT_RUN = 125, (126, 127)


class Fault(NamedTuple):
    outcome: Literal["differs", "fails"]
    words: str
    kind: str = ""
    """Equal for two faults that are taken for the same, so that a search does not slip to another."""
    expected: Value = None
    got: Value = None

    @classmethod
    def failing(cls, what: str, message: str) -> "Fault":
        """Names and numbers in a message change as the graph shrinks."""
        gist = re.sub(r"`.*?`|'.*?'|\".*?\"|\(.*?\)|\[.*?\]|\S*[\d_/]\S*", "", message).split()
        return cls("fails", f"{what}: {message.rstrip('.')}", " ".join([what, *gist[:8]]))


def invalidity(before: Graph, after: Graph) -> Fault | None:
    for problem in new_faults(before, after):
        return Fault("fails", f"the result is invalid: {problem.message.rstrip('.')}", problem.code)
    return None


def shown(old: Value, new: Value) -> str:
    """Both values, at the element that differs most."""
    if not (is_array(old) and is_array(new)):
        return f"was {describe(old)}, and is now {describe(new)}"
    if old.shape != new.shape or (old.dtype != new.dtype and not error_of(old, new)):
        return f"was {old.dtype}{list(old.shape)}, and is now {new.dtype}{list(new.shape)}"
    gaps = old != new if old.dtype == object else np.nan_to_num(distance(old, new), nan=0)
    at = np.unravel_index(np.argmax(np.where((new != new) & (old == old), np.inf, gaps)), old.shape)
    where = f" at {[int(index) for index in at]}" if old.ndim else ""
    return f"was {old[at]!s}{where}, and is now {new[at]!s}"


class Judge:
    """Compares outputs. A difference counts if it is beyond both the tolerance and the measured noise."""

    def __init__(self, runner: Runner) -> None:
        self.runner = runner

    def __call__(self, before: Graph, after: Graph, example: Example) -> Fault | None:
        found = self.first_fault(before, after, (example,))
        return found[0] if found else None

    def accepts(self, graph: Graph, example: Example) -> bool:
        """Whether a graph that no pass has touched is in order."""
        return not isinstance(self.runner.outputs(graph, (example,))[0], str)

    def first_fault(
        self, before: Graph, after: Graph, examples: tuple[Example, ...]
    ) -> tuple[Fault, Example] | None:
        olds, news = self.runner.outputs(before, examples), self.runner.outputs(after, examples, before)
        for example, old, new in zip(examples, olds, news, strict=True):
            if isinstance(old, str):
                continue
            if isinstance(new, str):
                return Fault.failing("the result does not run", new), example
            for name, value in old.items():
                if name not in new and is_computed(value):
                    return Fault("differs", f"`{name}` can no longer be fetched", "lost"), example
                if self._differs(before, example, name, value, new.get(name)):
                    words = f"`{name}` {shown(value, new[name])}"
                    return Fault("differs", words, expected=value, got=new[name]), example
        return None

    def _differs(self, before: Graph, example: Example, name: str, old: Value, new: Value) -> bool:
        if not (is_computed(old) and is_computed(new)):
            return False
        if isinstance(old, list) or isinstance(new, list):
            is_alike = type(old) is type(new) and len(old) == len(new)
            pairs = zip(old, new, strict=True)
            return not is_alike or any(self._differs(before, example, name, *pair) for pair in pairs)
        tolerances = Tolerances()
        if tolerances.agree(old, new, finite_only=True):
            return False
        if old.shape != new.shape or old.dtype != new.dtype or old.dtype == object:
            return True
        if len(before.by_id) > LARGE and is_float(old) and error_of(old, new) <= tolerances.of(old.dtype)[0]:
            return False
        noise = self.runner.record(before, example).noise.outputs.get(name)
        if noise is None and is_float(old):
            return error_of(old, new) > _UNMEASURED_MARGIN * tolerances.of(old.dtype)[0]
        return not tolerances.agree(old, new, noise, finite_only=True)


class Validity(Judge):
    """For a result that `check` rejects, and for a pass that gives none."""

    def __init__(self, runner: Runner, original: Graph, example: Example) -> None:
        super().__init__(runner)
        self._original, self._runs = original, super().accepts(original, example)

    def __call__(self, before: Graph, after: Graph, example: Example) -> Fault | None:
        return invalidity(before, after)

    def accepts(self, graph: Graph, example: Example) -> bool:
        return not new_faults(self._original, graph) and (not self._runs or super().accepts(graph, example))


class Verification(Judge):
    """For a difference that the outputs of one plain run do not show, such as a lost update or a race."""

    def __call__(self, before: Graph, after: Graph, example: Example) -> Fault | None:
        if invalidity(before, after):
            return None
        verdict = verify(before, after, feeds=example.feeds_for(before), narrator=self.runner.narrator)
        words = verdict.summary.partition(": ")[2].rstrip(".")
        return Fault("differs", words) if verdict.outcome == "differs" else None


class Command(Judge):
    """The user's shell command. Its status is read as `git bisect run` reads it."""

    def __init__(self, runner: Runner, command: str, suffix: str) -> None:
        super().__init__(runner)
        self._command, self._suffix = command, suffix
        self.has_skipped = False

    def __call__(self, before: Graph, after: Graph, example: Example) -> Fault | None:
        status, said = self._run(after, example.feeds_for(after))
        self.has_skipped |= status == _SKIP
        words = f"the test exits with {status}" + (f": {said}" if said else "")
        return None if status in (0, _SKIP) else Fault("differs", words)

    def accepts(self, graph: Graph, example: Example) -> bool:
        return self._run(graph, example.feeds_for(graph))[0] == 0

    def _run(self, graph: Graph, feeds: Mapping[str, Any]) -> tuple[int, str]:
        with tempfile.TemporaryDirectory(prefix="passlens-") as folder:
            path = Path(folder, f"model{self._suffix}")
            path.write_bytes(to_bytes(graph, path.name))
            path.with_suffix(".npz").write_bytes(npz_bytes({k: v for k, v in feeds.items() if is_array(v)}))
            template = self._command if "{}" in self._command else f"{self._command} {{}}"
            command = template.replace("{}", shlex.quote(str(path)))
            done = subprocess.run(command, shell=True, stdin=subprocess.DEVNULL, capture_output=True)
        said = "".join((done.stderr or done.stdout).decode(errors="replace").strip().splitlines()[-1:])[:300]
        if done.returncode in _NOT_RUN:
            raise PasslensError(f"the test could not be run: {said}")
        return done.returncode, said


def usual_suffix(graph: Graph) -> str:
    """That of the graph's own file, if such a file can be written."""
    writers = sorted(writers_for(graph), key=lambda writer: not writer.dialects)
    own = graph.info.path.suffix if graph.info.path else ""
    return own if any(own in writer.suffixes for writer in writers) else writers[0].suffixes[0]
