"""Buttons that rewrite the graph on show, by putting a pass into the pipeline."""

from typing import Any

from ...passes.engine.specs import members_of, parse_pipeline
from ..panels.pipeline import insertion_point, with_passes
from ..shell.view import View
from ..shell.widgets import goes


def applies(view: View, *passes: str) -> dict[str, Any]:
    """Props that insert passes after the last stage up to here that changed the graph, and show the last."""
    at = insertion_point(view, _last_change(view))
    specs = [*view.own_specs[:at], *passes, *view.own_specs[at:]]
    return goes(
        **with_passes(view, specs, at + len(parse_pipeline(passes)) - 1), mode=None, only=None, problem=None
    )


def _last_change(view: View) -> int:
    return max((number for number, stage in enumerate(view.stages, 1) if stage.changes), default=0)


def can_add(view: View, name: str) -> bool:
    """A user's passes come after all the stages of a folder of dumps, so not in the middle of those."""
    fits = all(member.applies_to(view.graph) for member in members_of(name))
    return fits and view.stage_number >= len(view.source.stages)
