"""A pass's options are its function's keyword parameters."""

import inspect
import typing
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from ...graph import PasslensError

REQUIRED = inspect.Parameter.empty
_BOOLEANS = {"true": True, "false": False}
_EXPECTED = {bool: "true or false", int: "a whole number", float: "a number"}


@dataclass(frozen=True)
class Inherited:
    """Marks an option, after its help. Unless it is given, it takes the value that an earlier pass has."""

    if_removed: str
    """What it is set to when the user takes that pass out of a pipeline."""


@dataclass(frozen=True)
class Option:
    name: str
    type: type
    """bool, int, float, str, or tuple for a comma-separated list of strings."""
    default: Any
    help: str = ""
    choices: tuple[str, ...] = ()
    inherited: Inherited | None = None

    def parse(self, text: str) -> Any:
        if self.choices and text not in self.choices:
            raise PasslensError(f"option `{self.name}` takes one of {', '.join(self.choices)}, not `{text}`")
        if self.type is tuple:
            return tuple(item for item in text.split(",") if item)
        try:
            return _BOOLEANS[text.lower()] if self.type is bool else self.type(text)
        except (KeyError, ValueError):
            raise PasslensError(f"option `{self.name}` takes {_EXPECTED[self.type]}, not `{text}`") from None


def options_of(function: Callable[..., Any]) -> dict[str, Option]:
    """Every parameter after the context. `Annotated[bool, "help"]` documents one; `Literal` lists choices."""
    hints = typing.get_type_hints(function, include_extras=True)
    _, *parameters = inspect.signature(function).parameters.values()
    return {p.name: _option(p.name, hints.get(p.name, type(p.default)), p.default) for p in parameters}


def _option(name: str, hint: Any, default: Any) -> Option:
    help_text, marks = "", []
    if typing.get_origin(hint) is Annotated:
        hint, help_text, *marks = typing.get_args(hint)
    inherited = next((mark for mark in marks if isinstance(mark, Inherited)), None)
    if typing.get_origin(hint) is Literal:
        return Option(name, str, default, help_text, typing.get_args(hint), inherited)
    kinds = (typing.get_origin(hint), hint, *typing.get_args(hint))
    kind = next((kind for kind in kinds if kind in (bool, int, float, tuple)), str)
    return Option(name, kind, default, help_text, inherited=inherited)
