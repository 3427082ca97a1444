"""The options that both passes take."""

from fnmatch import fnmatchcase
from typing import Annotated, Literal, NamedTuple

from ....graph import Node

Only = Annotated[tuple[str, ...], "Convert only the control flow in these name scopes; `*` is a wildcard."]
Skip = Annotated[tuple[str, ...], "Leave the control flow in these name scopes as it is."]
Variables = Annotated[
    Literal["name", "leave"],
    "For a reference variable with no shared_name: give it one, or leave the control flow that uses it.",
]


class NodeFilter(NamedTuple):
    only: tuple[str, ...] = ()
    skip: tuple[str, ...] = ()

    @property
    def is_open(self) -> bool:
        return not (self.only or self.skip)

    def accepts(self, node: Node) -> bool:
        return (not self.only or _matches(node.name, self.only)) and not _matches(node.name, self.skip)


def _matches(name: str, scopes: tuple[str, ...]) -> bool:
    return any(fnmatchcase(name, scope) or fnmatchcase(name, f"{scope.rstrip('/')}/*") for scope in scopes)
