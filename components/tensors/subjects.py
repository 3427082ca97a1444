"""The tensors that a URL can name, as `dialog=tensor:KIND.NUMBER.NUMBER:SLICE`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from ...graph import PasslensError
from ...views.debugger.timeline import is_number
from ..shell.view import View
from ..shell.widgets import goes

if TYPE_CHECKING:
    import numpy as np


class Subject(NamedTuple):
    name: str
    array: "np.ndarray"
    above: tuple[Any, ...] = ()
    below: tuple[Any, ...] = ()
    """What the dialog shows besides the tensor itself."""
    of_interest: tuple[int, ...] | None = None
    """An element that the first slice should hold."""


Resolver = Callable[[View, int, int], Subject | None]

_kinds: dict[str, Resolver] = {}


def tensor_kind(kind: str) -> Callable[[Resolver], Resolver]:
    """`resolve(view, first, second)` gives the tensor with these two numbers, or None if there is none."""
    return lambda resolve: _kinds.setdefault(kind, resolve)


def tensor_dialog(kind: str, first: int, second: int = 0, slicing: str = "") -> str:
    return f"tensor:{kind}.{first}.{second}" + (f":{slicing}" if slicing else "")


def looks_at(kind: str, first: int, second: int = 0) -> dict[str, Any]:
    return goes(dialog=tensor_dialog(kind, first, second))


def address_and_slice(view: View) -> tuple[str, str]:
    address, _, slicing = view["dialog"].removeprefix("tensor:").partition(":")
    return address, slicing


def subject_of(view: View) -> Subject:
    kind, *numbers = address_and_slice(view)[0].split(".")
    is_valid = kind in _kinds and len(numbers) == 2 and all(map(is_number, numbers))
    subject = _kinds[kind](view, int(numbers[0]), int(numbers[1])) if is_valid else None
    if subject is None:
        raise PasslensError("This link names a tensor that has no value here.")
    return subject
