"""Lines of pseudo-code."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field


@dataclass(eq=False)
class Line:
    """A heading such as `if p:`, or, with no keyword, a run of ordinary nodes."""

    keyword: str
    subject: str
    own: list[int] = field(default_factory=list, repr=False)
    """The nodes of a run, or the Switches, Merges and so on that a heading stands for."""
    body: "list[Line]" = field(default_factory=list, repr=False)
    remark: str = ""
    """What tells it from others like it, such as a frame's name."""

    def __str__(self) -> str:
        return f"{self.keyword} {self.subject}".strip() + ":" * bool(self.keyword)

    def nodes(self) -> list[int]:
        """Its own, and those of every line under it."""
        return [node for _, line in walk([self]) for node in line.own]


def walk(
    lines: Iterable[Line], enters: Callable[[Line], bool] = lambda _: True
) -> Iterator[tuple[int, Line]]:
    """Each line with its depth, from top to bottom."""
    pending = [(0, line) for line in lines][::-1]
    while pending:
        depth, line = pending.pop()
        yield depth, line
        if enters(line):
            pending += [(depth + 1, inner) for inner in reversed(line.body)]


def as_text(lines: Iterable[Line]) -> str:
    return "".join(f"{'    ' * depth}{line}\n" for depth, line in walk(lines))
