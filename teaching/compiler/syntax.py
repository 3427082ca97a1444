"""Parses a program, and recognises the forms that the subset gives a meaning of its own."""

import ast
import warnings
from typing import Any

from ...graph import PasslensError
from ...graph.devices import typed_device
from .errors import ProgramError, Unsupported

_WRITE_METHODS = {"assign": None, "assign_add": ast.Add(), "assign_sub": ast.Sub()}


def parse_function(source: str) -> ast.FunctionDef:
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(source)
    except SyntaxError as error:
        end = error.end_offset if error.end_lineno == error.lineno else None
        raise ProgramError(error.msg, error.lineno or 1, max(error.offset or 1, 1), end) from None
    except ValueError:
        raise ProgramError("the text holds a character that Python cannot read") from None
    statements = [statement for statement in module.body if not is_comment(statement)]
    if not statements:
        raise ProgramError("write one function, such as `def f(x: int): return x + 1`")
    function, *others = statements
    if not isinstance(function, ast.FunctionDef):
        raise Unsupported(function, "a program is one `def`, with nothing around it")
    if others:
        raise Unsupported(others[0], "a program is one `def`, with nothing around it")
    return function


def is_comment(statement: ast.stmt) -> bool:
    """`pass`, `...` or a docstring."""
    is_constant = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    return is_constant or isinstance(statement, ast.Pass)


def literal(node: ast.expr) -> bool | int | float | None:
    """The value of a number as written, with its sign."""
    match node:
        case ast.Constant(bool() | int() | float() as value):
            return value
        case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as value)):
            return -value
    return None


def arguments_of(node: ast.expr, function: str) -> list[ast.expr] | None:
    """The arguments, if `node` calls `function` or `tf.function`."""
    match node:
        case ast.Call(ast.Name(name) | ast.Attribute(ast.Name("tf"), name), arguments, []) if (
            name == function
        ):
            return arguments
    return None


def variable_write(statement: ast.stmt) -> tuple[ast.Name, ast.operator | None, ast.expr] | None:
    """`v.assign_add(x)` as (v, +, x), and likewise for `assign` and `assign_sub`."""
    match statement:
        case ast.Expr(ast.Call(ast.Attribute(ast.Name() as target, method), [value], [])):
            return (target, _WRITE_METHODS[method], value) if method in _WRITE_METHODS else None
    return None


def settings_of(statement: ast.With) -> dict[str, Any]:
    """What `with device("GPU:0"):` or `with parallel_iterations(1):` asks for, by that name."""
    settings: dict[str, Any] = {}
    for item in statement.items:
        call = ast.Constant(None) if item.optional_vars else item.context_expr
        match arguments_of(call, "device"), arguments_of(call, "parallel_iterations"):
            case [ast.Constant(str(name)) as argument], _:
                try:
                    settings["device"] = str(typed_device(name))
                except PasslensError as error:
                    raise Unsupported(argument, str(error)) from None
            case _, [ast.Constant(int(count))] if 0 < count < 2**31:
                settings["parallel_iterations"] = int(count)
            case _:
                raise Unsupported(
                    item.context_expr, '`with` takes `device("GPU:0")` or `parallel_iterations(1)`'
                )
    return settings


def results_of(statement: ast.Return) -> list[ast.expr]:
    match statement.value:
        case None | ast.Tuple([]):
            raise Unsupported(statement, "`return` needs a value")
        case ast.Tuple(values):
            return values
        case value:
            return [value]
