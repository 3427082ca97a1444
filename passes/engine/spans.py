"""Runs of stages that a user knows as one pass, such as `functionalize`, and their net effect."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple
from weakref import WeakKeyDictionary

from ...graph.journal import Journal
from . import registry
from .presets import PRESETS
from .specs import PassSpec, members_of
from .stage import Stage


class Span(NamedTuple):
    name: str
    summary: str
    positions: range
    """In the pipeline."""


def spans_of(specs: Sequence[PassSpec]) -> list[Span]:
    """Sequences, conversions and other tools' optimizers. They do not overlap.

    One that ends in a highlight is left out: that stage says more than the sum of the edits would.
    """
    known, names = list(_known_runs()), [spec.name for spec in specs]
    spans, at = [], 0
    while at < len(specs):
        if whole := specs[at].whole:
            length = 1 + sum(1 for _ in takewhile(lambda spec: not str(spec), specs[at + 1 :]))
            name, summary = whole.name, whole.definition.summary
        else:
            found = ((len(run), *words) for run, *words in known if names[at : at + len(run)] == run)
            length, name, summary = max(found, default=(1, "", ""))
        if length > 1 and not specs[at + length - 1].definition.highlight:
            spans.append(Span(name, summary, range(at, at + length)))
        at += length
    return spans


def _known_runs() -> Iterator[tuple[list[str], str, str]]:
    """The names of the members, and then the name and the summary of the whole."""
    passes = registry.catalogue()
    for each in list(passes.values()):
        if isinstance(each, registry.Sequence):
            yield [member.name for member in members_of(each.name)], each.name, each.summary
    for name, preset in PRESETS.items():
        if preset.converts and name not in passes:
            yield preset.passes.split(), name, f"{preset.title}."


_combined: WeakKeyDictionary[Stage, Stage] = WeakKeyDictionary()


def combined(span: Span, stages: Sequence[Stage]) -> Stage:
    """The span's stages as one, for comparing its ends. It cannot be run or stepped."""
    first, last = stages[0], stages[-1]
    if last not in _combined or _combined[last].before is not first.before:
        definition = replace(last.spec.definition, name=span.name, kind="rewrite", summary=span.summary)
        _combined[last] = Stage(
            PassSpec(replace(definition, options={})),
            first.before,
            last.after,
            Journal([edit for stage in stages for edit in stage.journal.edits]),
            problems=[problem for stage in stages for problem in stage.problems],
            seconds=sum(stage.seconds for stage in stages),
        )
    return _combined[last]
