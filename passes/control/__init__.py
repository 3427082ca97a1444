"""A graph's loops and conditionals, as a user would count them, in any dialect and either form."""

from .guards import Guard, guards_of
from .structures import Structure, control_structures

__all__ = ["Guard", "Structure", "control_structures", "guards_of"]
