"""Verifies a stage by running the graphs before and after it, allowing for what it is meant to change."""

from typing import TYPE_CHECKING

from ..graph import SILENT, Narrator, PasslensError
from .engine import Assumptions
from .engine.stage import Stage

if TYPE_CHECKING:
    from ..runtime import Verdict


def verify_stage(stage: Stage, narrator: Narrator = SILENT) -> "Verdict":
    from ..runtime import Verdict, verify

    assumes = stage.spec.definition.assumes
    assumed = assumes(**stage.spec.arguments()) if assumes else Assumptions()
    if assumed.unverifiable:
        return Verdict("inconclusive", f"Inconclusive: {assumed.unverifiable}.")
    try:
        return verify(
            stage.before, stage.after, fetches=assumed.fetches, feeds=assumed.feeds, narrator=narrator
        )
    except PasslensError as error:
        return Verdict("inconclusive", f"Inconclusive: {error}.")
