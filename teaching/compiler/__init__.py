"""Compiles one function in a subset of Python to a dataflow graph. The text is parsed, never executed.

`checking` vets the statements, `desugar` reduces them to assignment, `if` and `while`, and `statements` and
`expressions` build nodes in `scopes`, which `switch_merge` or `functional` joins into conditionals and loops.
"""

from .errors import ProgramError
from .program import FORMS, Form, Program, compile_program

__all__ = ["FORMS", "Form", "Program", "ProgramError", "compile_program"]
