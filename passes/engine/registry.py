"""Passes by name. Decorating a function registers it; every module under `passes/` is searched."""

import difflib
import importlib
import inspect
import pkgutil
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal, TypeVar

from ...graph import PasslensError
from .options import Option, options_of

F = TypeVar("F", bound=Callable[..., Any])

NAME = re.compile(r"[A-Za-z_][\w.-]*")


@dataclass(frozen=True, eq=False)
class Pass:
    name: str
    kind: Literal["analysis", "rewrite"]
    summary: str
    function: Callable[..., Any]
    options: dict[str, Option]
    dialects: tuple[str, ...] | None = None
    """The kinds of graph that it understands; None for all."""


@dataclass(frozen=True)
class Sequence:
    """One name for several passes."""

    name: str
    summary: str
    members: tuple[str, ...]


registered: dict[str, Pass | Sequence] = {}


def analysis(name: str) -> Callable[[F], F]:
    """Register a function that reads `ctx.graph` and returns what it found."""
    return lambda function: register(function, name, "analysis")


def rewrite(name: str, dialects: tuple[str, ...] = ("tensorflow",)) -> Callable[[F], F]:
    """Register a function that edits `ctx.graph`. It may return facts as well."""
    return lambda function: register(function, name, "rewrite", dialects)


def sequence(name: str, summary: str, *members: str) -> None:
    registered[name] = Sequence(name, summary, members)


def register(
    function: F, name: str, kind: Literal["analysis", "rewrite"], dialects: tuple[str, ...] | None = None
) -> F:
    if not NAME.fullmatch(name):
        raise PasslensError(f"`{name}` cannot name a pass: use letters, digits, `-`, `_` and `.`")
    summary = " ".join((inspect.getdoc(function) or "").split("\n\n")[0].split())
    registered[name] = Pass(name, kind, summary, function, options_of(function), dialects)
    return function


def catalogue() -> dict[str, Pass | Sequence]:
    _import_builtin_passes()
    return registered


def find_pass(name: str) -> Pass | Sequence:
    known = catalogue()
    if name not in known:
        close = difflib.get_close_matches(name, known, n=1)
        hint = f"did you mean `{close[0]}`?" if close else f"the passes are {', '.join(sorted(known))}"
        raise PasslensError(f"there is no pass named `{name}`; {hint}")
    return known[name]


@cache
def _import_builtin_passes() -> None:
    package = __name__.rsplit(".", 2)[0]
    for module in pkgutil.walk_packages([str(Path(__file__).parent.parent)], f"{package}."):
        importlib.import_module(module.name)
