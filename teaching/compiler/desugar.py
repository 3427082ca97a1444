"""Reduces a checked function to five statements: assignment, `if`, `while`, `with` and `assert`.

A dataflow graph cannot jump. So `return`, `break` and `continue` clear flags, which guard whatever follows
and join the conditions of the loops. Where one branch of an `if` always jumps, what follows simply moves
into the other branch, and no flag is read. `for` counts in a hidden variable.

A hidden name contains `#`; the part before it is its label in the graph.
"""

import ast
from typing import NamedTuple, TypeVar

from .errors import Unsupported
from .syntax import arguments_of, is_comment, literal, results_of, variable_write

Syntax = TypeVar("Syntax", bound=ast.AST)

WHOLE_NUMBER = "whole number#"
"""A hidden function that refuses a float."""

_RUNNING = "running#"


class _Flags(NamedTuple):
    looping: str
    """Cleared when no iteration is to follow."""
    going: str
    """Cleared when the rest of this iteration is to be skipped."""


def result_name(index: int) -> str:
    return f"result{index}#"


def desugar(function: ast.FunctionDef) -> list[ast.stmt]:
    return [_set(_RUNNING, ast.Constant(True), function), *_block(function.body, ())]


def _block(statements: list[ast.stmt], loops: tuple[_Flags, ...]) -> list[ast.stmt]:
    plain: list[ast.stmt] = []
    for position, statement in enumerate(statements):
        if position + 1 == len(statements) or not _jumps_out(statement):
            plain += _statement(statement, loops)
            continue
        rest = statements[position + 1 :]
        match statement:
            case ast.If(test, body, orelse) if _always_jumps(body):
                return plain + _statement(_at(statement, ast.If(test, body, orelse + rest)), loops)
            case ast.If(test, body, orelse) if _always_jumps(orelse):
                return plain + _statement(_at(statement, ast.If(test, body + rest, orelse)), loops)
        guard = ast.If(ast.Name(loops[-1].going if loops else _RUNNING), _block(rest, loops), [])
        return [*plain, *_statement(statement, loops), _at(rest[0], guard)]
    return plain


def _statement(statement: ast.stmt, loops: tuple[_Flags, ...]) -> list[ast.stmt]:
    def clear(*flags: str) -> list[ast.stmt]:
        return [_set(flag, ast.Constant(False), statement) for flag in flags]

    match statement:
        case ast.AugAssign(ast.Name() as target, operator, value):
            return [_set(target.id, ast.BinOp(target, operator, value), statement)]
        case ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
            return [_set(name, value, statement)]
        case ast.If(test, body, orelse):
            return [_at(statement, ast.If(test, _block(body, loops), _block(orelse, loops)))]
        case ast.With(items, body):
            return [_at(statement, ast.With(items, _block(body, loops)))]
        case ast.While(test, body):
            return _loop(statement, test, body, loops)
        case ast.For(ast.Name(name), values, body):
            return _counting_loop(statement, name, arguments_of(values, "range") or [], body, loops)
        case ast.Return():
            results = [
                _set(result_name(i), value, statement) for i, value in enumerate(results_of(statement))
            ]
            return results + clear(_RUNNING, *(flag for flags in loops for flag in flags))
        case ast.Break():
            return clear(*loops[-1])
        case ast.Continue():
            return clear(loops[-1].going)
    if write := variable_write(statement):
        target, operator, value = write
        return [_set(target.id, ast.BinOp(target, operator, value) if operator else value, statement)]
    return [] if is_comment(statement) else [statement]


def _loop(loop: ast.stmt, test: ast.expr, body: list[ast.stmt], loops: tuple[_Flags, ...]) -> list[ast.stmt]:
    flags = _Flags(f"looping#{loop.lineno}", f"going#{loop.lineno}")
    if any(_jumps_out(statement, (ast.Break, ast.Return)) for statement in body):
        looping = ast.Name(flags.looping)
        test = looping if literal(test) else ast.BoolOp(ast.And(), [looping, test])
    plain = [_set(flags.going, ast.Constant(True), loop), *_block(body, (*loops, flags))]
    return [_set(flags.looping, ast.Constant(True), loop), _at(loop, ast.While(test, plain, []))]


def _counting_loop(
    loop: ast.stmt, name: str, bounds: list[ast.expr], body: list[ast.stmt], loops: tuple[_Flags, ...]
) -> list[ast.stmt]:
    setup: list[ast.stmt] = []

    def once(label: str, bound: ast.expr) -> ast.expr:
        """`range` reads its arguments before the loop, whatever the body then assigns."""
        if isinstance(literal(bound), int):
            return bound
        setup.append(_set(f"{label}#{loop.lineno}", ast.Call(ast.Name(WHOLE_NUMBER), [bound], []), bound))
        return ast.Name(f"{label}#{loop.lineno}")

    def compare(left: ast.expr, operator: ast.cmpop, right: ast.expr) -> ast.expr:
        return ast.Compare(left, [operator], [right])

    zero, counter = ast.Constant(0), ast.Name(f"{name}#counter{loop.lineno}")
    start, stop, step = (*([zero] if len(bounds) == 1 else []), *bounds, ast.Constant(1))[:3]
    start, stop, step = once("start", start), once("stop", stop), once("step", step)
    rising, falling = compare(counter, ast.Lt(), stop), compare(counter, ast.Gt(), stop)
    match literal(step):
        case None:
            message = ast.Constant("range() arg 3 must not be zero")
            setup.append(_at(loop, ast.Assert(compare(step, ast.NotEq(), zero), message)))
            up = ast.BoolOp(ast.And(), [compare(step, ast.Gt(), zero), rising])
            down = ast.BoolOp(ast.And(), [compare(step, ast.Lt(), zero), falling])
            test = ast.BoolOp(ast.Or(), [up, down])
        case 0:
            raise Unsupported(step, "the step of a `range` must not be zero")
        case size:
            test = rising if size > 0 else falling
    advance = [_set(name, counter, loop), _set(counter.id, ast.BinOp(counter, ast.Add(), step), loop)]
    return [*setup, _set(counter.id, start, loop), *_loop(loop, test, advance + body, loops)]


def _jumps_out(statement: ast.stmt, jumps: tuple[type, ...] = (ast.Break, ast.Continue, ast.Return)) -> bool:
    match statement:
        case ast.If(_, body, orelse):
            return any(_jumps_out(inner, jumps) for inner in body + orelse)
        case ast.With(_, body):
            return any(_jumps_out(inner, jumps) for inner in body)
        case ast.While(body=body) | ast.For(body=body):
            return any(_jumps_out(inner, (ast.Return,)) for inner in body)
    return isinstance(statement, jumps)


def _always_jumps(statements: list[ast.stmt]) -> bool:
    match statements[-1:]:
        case [ast.If(_, body, orelse)]:
            return _always_jumps(body) and _always_jumps(orelse)
        case [ast.With(_, body)]:
            return _always_jumps(body)
        case [ast.Break() | ast.Continue() | ast.Return()]:
            return True
    return False


def _set(name: str, value: ast.expr, place: ast.AST) -> ast.stmt:
    return _at(place, ast.Assign([ast.Name(name)], value))


def _at(place: ast.AST, node: Syntax) -> Syntax:
    """Give `node`, and those of its parts that are new, the position of `place`."""
    pending: list[ast.AST] = [node]
    for part in pending:
        if not hasattr(part, "lineno"):
            ast.copy_location(part, place)
            pending += ast.iter_child_nodes(part)
    return node
