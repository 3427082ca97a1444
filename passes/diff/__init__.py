"""Compares two graphs: nodes are matched by name, and those that are left by structure."""

from .difference import Difference, diff

__all__ = ["Difference", "diff"]
