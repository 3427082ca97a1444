"""Folds each value that is used once into its user, while the line stays short.

A value keeps its line if a person named it, if it is waited for, or if a heading or an effect lies
between it and its use. So nothing moves into a branch or a loop, and no read of state moves past an update.
"""

from .statements import Statement, Use, Value

_WIDEST = 76
_WIDEST_AT_ALL = 120
_SMALL = 26


def inline(statements: list[Statement]) -> list[Statement]:
    awaited = {node for statement in statements for node in statement.after}
    widths: dict[Value, int] = {}
    for statement in statements:
        width = sum(map(_width, statement.parts))
        target = statement.targets[0] if len(statement.targets) == 1 else None
        for part in statement.parts:
            if not isinstance(part, Use) or (value := part.value) not in widths or not (home := value.home):
                continue
            grown = width - len(value.stem) + widths[value]
            if not _may_join(value, home, statement):
                continue
            is_small = widths[value] <= _SMALL or not statement.spelling
            if statement.kind == "move" or grown <= (_WIDEST_AT_ALL if is_small else _WIDEST):
                value.is_inlined, width = True, grown
                statement.nodes += home.nodes
                statement.wait_for(home.after)
                statement.remarks += home.remarks
                statement.is_pure &= home.is_pure
                statement.device = statement.device or home.device
            elif (
                target and target.is_named and part is next(p for p in statement.parts if isinstance(p, Use))
            ):
                value.stem = target.stem  # It is a step on the way there.
        is_free = statement.kind == "compute" and statement.nodes[0] not in awaited
        if is_free and target and target.uses == 1:
            widths[target] = max(width, len(target.stem) + 1)
    return [each for each in statements if not _is_inlined(each)]


def _may_join(value: Value, home: Statement, user: Statement) -> bool:
    if user.kind == "move":
        return home.scope == user.scope or (home.is_pure and home.heading is user.heading)
    if user.kind in ("heading", "test", "loop"):
        return home.scope == user.scope
    is_elsewhere = user.spelling and home.device != user.device
    return home.scope == user.scope and not (value.is_named or home.remarks or is_elsewhere)


def _width(part: str | Use) -> int:
    if isinstance(part, str):
        return len(part)
    return len(part.value.fixed.text if part.value.fixed else part.value.stem)


def _is_inlined(statement: Statement) -> bool:
    return statement.kind == "compute" and any(target and target.is_inlined for target in statement.targets)
