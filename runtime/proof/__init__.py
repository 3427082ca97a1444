"""Proves that two graphs compute the same, without running them. docs/proof.md says what that means."""

from .outcome import ASSUMED, Mismatch, Proof
from .prover import prove

__all__ = ["ASSUMED", "Mismatch", "Proof", "prove"]
