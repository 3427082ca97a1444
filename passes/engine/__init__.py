"""What a pass is, and how passes are named, run and replayed."""

from .context import Context, Refusal
from .registry import Assumptions, analysis, rewrite, sequence

__all__ = ["Assumptions", "Context", "Refusal", "analysis", "rewrite", "sequence"]
