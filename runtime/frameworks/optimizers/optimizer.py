"""What passlens needs to know of an optimizer."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from ....graph import Graph
from ....isolation.extras import Extra
from ....isolation.worker import in_worker


class Package(Extra):
    """A tool that is used if it is installed, and that no extra of passlens brings."""

    @property
    def install_command(self) -> str:
        return f"pip install {self.name}"


class ToolPass(NamedTuple):
    name: str
    within: str = ""
    """For a rule that can be switched singly, the pass that applies it."""
    is_default: bool = True


class Usage(NamedTuple):
    """How the tool is used without passlens, as Python source for a bug report."""

    script: str
    """A template that sets `expected` and `got`, from `path`, `feeds`, `{fetches}` and `{calls}`."""
    call: Callable[[str, Sequence[ToolPass]], str]
    """Statements that optimize `model`, given the level and the passes that are not as by default."""
    switching_off: Callable[[Sequence[str]], str]
    """The option that does so; empty if the tool has none."""


class Optimizer(NamedTuple):
    name: str
    extra: Extra
    list_passes: Callable[[str], list[ToolPass]]
    """Called in the worker with the level. In the order in which they first run, each rule after its pass."""
    optimize: Callable[[bytes, str, frozenset[str]], bytes]
    """Called in the worker with the model, the level, and the passes to switch off."""
    encode: Callable[[Graph], bytes]
    decode: Callable[[bytes, Graph], Graph]
    """Takes the result, and the graph that it was made from."""
    usage: Usage

    def passes(self, level: str = "") -> tuple[ToolPass, ...]:
        self.extra.require(f"The pass `{self.name}`")
        return _passes(self, level)

    def run(
        self, model: bytes, level: str, off: frozenset[str], waiting: Callable[[], None] = lambda: None
    ) -> bytes:
        """Raises ForeignError, with the tool's message, if the tool fails or crashes."""
        return in_worker(self.extra, self.optimize, model, level, off, waiting=waiting)


@cache
def _passes(optimizer: Optimizer, level: str) -> tuple[ToolPass, ...]:
    listed = in_worker(optimizer.extra, optimizer.list_passes, level)
    return tuple({each.name: each for each in listed}.values())
