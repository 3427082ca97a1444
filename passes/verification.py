"""Verifies a stage by running the graphs before and after it, allowing for what it is meant to change."""

from typing import TYPE_CHECKING

from ..graph import SILENT, Narrator, PasslensError
from .engine.stage import Stage
from .pin import parse_value

if TYPE_CHECKING:
    from ..runtime import Verdict


def verify_stage(stage: Stage, narrator: Narrator = SILENT) -> "Verdict":
    """`prune` is compared only on its outputs, and `pin` only where the tensor has the pinned value."""
    from ..runtime import Verdict, verify

    before, options = stage.before, stage.spec.arguments()
    fetches = options.get("outputs", ()) if stage.name == "prune" else ()
    is_pinned = stage.name == "pin" and options.get("tensor")
    if is_pinned and options.get("function"):
        return Verdict("inconclusive", "Inconclusive: a tensor in a function cannot be fed its pinned value.")
    feeds = {options["tensor"]: parse_value(options["value"])} if is_pinned else {}
    try:
        return verify(before, stage.after, fetches=fetches, feeds=feeds, narrator=narrator)
    except PasslensError as error:
        return Verdict("inconclusive", f"Inconclusive: {error}.")
