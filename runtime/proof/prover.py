"""Compares the normal forms of two graphs."""

from collections.abc import Iterable, Mapping
from typing import Any

from ...graph import SILENT, Graph, Narrator
from .outcome import Proof


def prove(
    before: Graph,
    after: Graph,
    fetches: Iterable[str] = (),
    feeds: Mapping[str, Any] | None = None,
    narrator: Narrator = SILENT,
) -> Proof:
    return Proof(False, "the graphs have no normal form")
