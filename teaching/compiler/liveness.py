"""Which names a desugared block reads and writes. Only live names get a Merge or go round a loop."""

import ast
from collections.abc import Iterable


def names_in(node: ast.AST) -> list[str]:
    return [part.id for part in ast.walk(node) if isinstance(part, ast.Name)]


def assigned_in(statements: Iterable[ast.stmt]) -> list[str]:
    """The names that may be assigned, in order."""
    names: list[str] = []
    for statement in statements:
        match statement:
            case ast.Assign(targets):
                names += [name for target in targets for name in names_in(target)]
            case ast.If(_, body, orelse):
                names += assigned_in(body + orelse)
            case ast.While(body=body) | ast.With(body=body):
                names += assigned_in(body)
    return list(dict.fromkeys(names))


def live_before(statements: list[ast.stmt], live: frozenset[str]) -> frozenset[str]:
    """The names whose values may still be read, given those that are `live` after the statements."""
    for statement in reversed(statements):
        match statement:
            case ast.Assign(targets, value):
                live = live.difference(*map(names_in, targets)).union(names_in(value))
            case ast.If(test, body, orelse):
                live = live_before(body, live).union(live_before(orelse, live), names_in(test))
            case ast.While(test, body):
                # A second trip can expose no read that the first does not, so one look is a fixed point.
                live = live.union(live_before(body, live), names_in(test))
            case ast.With(_, body):
                live = live_before(body, live)
            case ast.Assert(test):
                live = live.union(names_in(test))
    return live
