"""Passes by name. Decorating a function registers it; every module under `passes/` is searched."""

import importlib
import inspect
import pkgutil
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Literal, TypeVar

from ...dialects import dialect_of
from ...graph import Graph, PasslensError
from ...graph.dialect import Dialect, Feature
from ...graph.wording import suggestion
from .options import Option, options_of

F = TypeVar("F", bound=Callable[..., Any])

_PACKAGE = __name__.rsplit(".", 2)[0] + "."
NAME = re.compile(r"[A-Za-z_][\w.-]*")


@dataclass(frozen=True)
class Assumptions:
    """The runs in which a rewrite promises the same results. Verification compares only those."""

    fetches: tuple[str, ...] = ()
    feeds: Mapping[str, Any] = field(default_factory=dict)
    narrow: Callable[[Graph], Graph] | None = None
    """Gives the original graph as it is for just the inputs that are still allowed."""
    unverifiable: str = ""
    """Why no run can be set up to meet them."""


@dataclass(frozen=True, eq=False)
class Pass:
    name: str
    kind: Literal["analysis", "rewrite"]
    summary: str
    function: Callable[..., Any]
    options: dict[str, Option]
    dialects: tuple[str, ...] | None = None
    """The dialects whose ops it names; None if it only asks the dialect."""
    needs: tuple[Feature, ...] = ()
    highlight: str = ""
    """What its picture colours: a key of `views.drawing.highlights`."""
    assumes: Callable[..., Assumptions] | None = None
    """Takes the pass's options, for a rewrite that is meant to change what a graph computes."""
    is_fix: bool = False
    """It mends the model, so it stays in front when the user chooses another preset."""
    works_unaided: Callable[[Graph], bool] = lambda graph: False
    """Whether it can mend this graph with no options, and so be offered as one button."""
    expand: "Callable[..., tuple[Pass, ...]] | None" = None
    """Takes this pass and its options, and gives the stages that run in its place."""
    is_quiet: bool = False
    """It is one of many that seldom change a graph, and is listed only if it does."""
    is_dump: bool = False
    """Its result is read from a file, so it runs even if the stage before it failed."""

    def works_on(self, dialect: Dialect) -> bool:
        is_named = self.dialects is None or dialect.name in self.dialects
        return is_named and all(feature in dialect.features for feature in self.needs)

    def applies_to(self, graph: Graph) -> bool:
        return self.works_on(dialect_of(graph))


@dataclass(frozen=True)
class Sequence:
    """One name for several passes."""

    name: str
    summary: str
    members: tuple[str, ...]


registered: dict[str, Pass | Sequence] = {}


def analysis(name: str, **declared: Any) -> Callable[[F], F]:
    """Register a function that reads `ctx.graph` and returns what it found. `declared` are fields of Pass."""
    _check_name(name)
    return lambda function: register(function, name, "analysis", **declared)


def rewrite(
    name: str, dialects: tuple[str, ...] | None = ("tensorflow",), **declared: Any
) -> Callable[[F], F]:
    """Register a function that edits `ctx.graph`. It may return facts as well."""
    _check_name(name)
    return lambda function: register(function, name, "rewrite", dialects=dialects, **declared)


def sequence(name: str, summary: str, *members: str) -> None:
    registered[name] = Sequence(name, summary, members)


def register(function: F, name: str, kind: Literal["analysis", "rewrite"], **declared: Any) -> F:
    if not function.__module__.startswith(_PACKAGE):
        import_builtin_passes()
    taken = registered.get(name)
    if taken and _is_built_in(taken) and not function.__module__.startswith(_PACKAGE):
        raise PasslensError(f"`{name}` is the name of a built-in pass; choose another")
    summary = " ".join((inspect.getdoc(function) or "").split("\n\n")[0].split())
    registered[name] = Pass(name, kind, summary, function, options_of(function), **declared)
    return function


def _check_name(name: object) -> None:
    if not (isinstance(name, str) and NAME.fullmatch(name)):
        raise PasslensError('a pass needs a name of letters, digits, `-` and `_`, as in @rewrite("my-pass")')


def has_plugins() -> bool:
    """Whether a pass from a file or from another package has been loaded."""
    return not all(map(_is_built_in, catalogue().values()))


def _is_built_in(entry: Pass | Sequence) -> bool:
    return isinstance(entry, Sequence) or entry.function.__module__.startswith(_PACKAGE)


def catalogue() -> dict[str, Pass | Sequence]:
    import_builtin_passes()
    return registered


def find_pass(name: str) -> Pass | Sequence:
    known = catalogue()
    if name not in known:
        load_entry_points()
    if name not in known:
        hint = suggestion(name, sorted(known), "the passes are")
        raise PasslensError("; ".join([f"there is no pass named `{name}`", *load_entry_points(), hint]))
    return known[name]


@cache
def import_builtin_passes() -> None:
    for module in pkgutil.walk_packages([str(Path(__file__).parent.parent)], _PACKAGE):
        importlib.import_module(module.name)


@cache
def load_entry_points() -> list[str]:
    """Import what installed packages list under `passlens.passes`. Returns a line for each that failed."""
    from importlib.metadata import entry_points

    failures = []
    for entry in entry_points(group="passlens.passes"):
        try:
            entry.load()
        except Exception as error:
            failures.append(f"the entry point `{entry.name}` failed to load: {error!r}")
    return failures
