"""Turns an optimizer into stages.

Stage k is what the tool makes of the original model with every pass after the k-th switched off. So the last
stage is the tool run whole, even where it repeats its passes until nothing changes. Stage 0, `load`, is what
it does with all of them off.

Most passes change nothing. Where two stages have one result, those between them are taken to have it too, so
the changes are found by bisection in far fewer runs than there are passes.
"""

import hashlib
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from ...graph import Graph, PasslensError
from ...graph.wording import suggestion
from ..dumps.become import become
from ..engine import Context, Refusal
from ..engine.registry import Pass

if TYPE_CHECKING:
    from ...runtime.frameworks.optimizers import Optimizer, ToolPass

LOAD = "load"


@dataclass(frozen=True, eq=False)
class ToolRun:
    """One use of an optimizer in a pipeline."""

    optimizer: "Optimizer"
    level: str
    names: tuple[str, ...]
    """The passes that are on, in order."""

    def off_after(self, count: int) -> frozenset[str]:
        """What to switch off so that only the first `count` passes run."""
        every = frozenset(each.name for each in self.optimizer.passes(self.level))
        return every.difference(self.names[:count])

    def departures(self) -> "list[ToolPass]":
        """The passes that are off although the tool runs them by default, or the other way round."""
        return [
            each for each in self.optimizer.passes(self.level) if each.is_default != (each.name in self.names)
        ]


@dataclass(frozen=True)
class ToolStage:
    """The function of a stage's Pass. `count` of the run's passes are on."""

    run: ToolRun
    count: int

    def __call__(self, ctx: Context) -> None:
        results = ctx.before.cached(_results_so_far).get(self.run)
        if results is None:
            results = ctx.before.cached(_results_so_far)[self.run] = _Results(self.run, ctx.before)
        result = results.new_at(self.count, lambda: ctx.progress(self.count, len(self.run.names) + 1))
        if isinstance(result, str):
            raise Refusal("{} failed: {}", self.run.optimizer.name, result, code="tool-failed")
        if result is not None:
            become(ctx, self.run.optimizer.decode(result, results.original))
            ctx.graph.remember(_results_so_far, {**ctx.graph.cached(_results_so_far), self.run: results})


def expander(tool: str) -> Callable[..., tuple[Pass, ...]]:
    """`tool` names an Optimizer, whose module is imported only when a pipeline uses it."""
    return partial(_expand, tool)


def _expand(
    tool: str, whole: Pass, level: str = "", passes: tuple[str, ...] = (), skip: tuple[str, ...] = ()
) -> tuple[Pass, ...]:
    from ...runtime.frameworks import optimizers

    optimizer: Optimizer = getattr(optimizers, tool)
    known = {each.name: each for each in optimizer.passes(level)}
    for name in (name for name in (*passes, *skip) if name not in known):
        hint = suggestion(name, known, "its passes are")
        raise PasslensError(f"{whole.name} has no pass named `{name}`; {hint}")
    chosen = {*passes, *(known[name].within for name in passes)}
    names = tuple(
        each.name
        for each in known.values()
        if (each.name in chosen or each.within in passes if passes else each.is_default)
        and {each.name, each.within}.isdisjoint(skip)
    )
    run = ToolRun(optimizer, level, names)
    summaries = [f"What {whole.name} does with all of its passes off."]
    summaries += (f"What {whole.name} gives with the passes up to {name} on." for name in names)
    return tuple(
        Pass(
            f"{whole.name}/{name}",
            "rewrite",
            summary,
            ToolStage(run, count),
            {},
            whole.dialects,
            is_quiet=True,
        )
        for count, (name, summary) in enumerate(zip((LOAD, *names), summaries, strict=True))
    )


def _results_so_far(graph: Graph) -> "dict[ToolRun, _Results]":
    """The runs that start at this graph or have come to it. They are kept so that stepping runs no tool."""
    return {}


class _Results:
    def __init__(self, run: ToolRun, original: Graph) -> None:
        self.run, self.original = run, original
        self._model: bytes | None = None
        self._digests: dict[int, bytes] = {}
        self._by_digest: dict[bytes, bytes | str] = {}
        self._lock = threading.Lock()

    def new_at(self, count: int, waiting: Callable[[], Any]) -> bytes | str | None:
        """The model after `count` passes, or the tool's error. None if one pass fewer gives the same."""
        while not self._lock.acquire(timeout=0.1):
            waiting()
        try:
            if count and self._is_idle(count, waiting):
                return None
            return self._by_digest[self._digest(count, waiting)]
        finally:
            self._lock.release()

    def _is_idle(self, count: int, waiting: Callable[[], Any]) -> bool:
        before = self._digest(count - 1, waiting)
        later = min((each for each in self._digests if each >= count), default=len(self.run.names))
        while self._digest(later, waiting) != before:
            if later == count:
                return False
            later = (count + later) // 2
        self._digests.update(dict.fromkeys(range(count, later), before))
        return True

    def _digest(self, count: int, waiting: Callable[[], Any]) -> bytes:
        from ...isolation.worker import ForeignError

        if count not in self._digests:
            optimizer = self.run.optimizer
            self._model = self._model or optimizer.encode(self.original)
            try:
                result = optimizer.run(self._model, self.run.level, self.run.off_after(count), waiting)
            except ForeignError as error:
                result = str(error)
            self._digests[count] = hashlib.sha256(result).digest() if isinstance(result, bytes) else b""
            self._by_digest.setdefault(self._digests[count], result)
        return self._digests[count]
