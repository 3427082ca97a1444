"""A fault in a program, and where it is."""

import ast

from ...graph import PasslensError


class ProgramError(PasslensError):
    """Lines and columns count characters from 1. The end is the first character past the fault."""

    def __init__(self, reason: str, line: int = 1, column: int = 1, end_column: int | None = None) -> None:
        super().__init__(f"line {line}, column {column}: {reason}")
        self.reason, self.line, self.column, self.end_column = reason, line, column, end_column


class Unsupported(Exception):
    """A ProgramError that so far knows only its syntax node."""

    def __init__(self, node: ast.stmt | ast.expr | ast.arg, reason: str) -> None:
        super().__init__(reason)
        self.node, self.reason = node, reason

    def located(self, source: str) -> ProgramError:
        node = self.node
        text = source.encode().splitlines()[node.lineno - 1]

        def column(offset: int | None) -> int:  # `ast` counts UTF-8 bytes.
            return len(text[:offset].decode(errors="ignore")) + 1

        end = node.end_col_offset if node.end_lineno == node.lineno else None
        return ProgramError(self.reason, node.lineno, column(node.col_offset), column(end))
