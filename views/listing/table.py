"""One listing, or two as a diff, in the rows that assets/listing/ draws."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from ...graph import Graph
from ...graph.wording import counted, printable
from .diff import side_by_side
from .lines import Listing, listing_of

_MARKS = {
    "+": "added",
    "-": "removed",
    "~": "changed",
    "!": "changed in a way that the code does not show",
    ">": "re-indented",
}


class Table:
    def __init__(self, graphs: Sequence[Graph]) -> None:
        self.listings = [listing_of(graph) for graph in graphs]
        self.rows = side_by_side(self.listings[0], self.listings[-1])

    def rows_of(self, side: int, nodes: Iterable[int]) -> list[int]:
        line_of = self.listings[side].line_of
        lines = {line_of[node] for node in nodes if node in line_of}
        return [at for at, row in enumerate(self.rows) if row[side] in lines] if lines else []

    def outline(self) -> dict[str, Any]:
        """All that it takes to fold and scroll the rows without their text."""
        return {
            "depths": [
                [-1 if at is None else each.lines[at].depth for at in (row[:2][side] for row in self.rows)]
                for side, each in enumerate(self.listings)
            ],
            "marks": "".join(row.mark for row in self.rows),
            "widest": [max(4 * line.depth + len(line.code) for line in each.lines) for each in self.listings],
            "summary": self._summary(),
        }

    def text(self, row: int, spell_nodes: Callable[[list[int]], Any] = list) -> list[dict[str, Any] | None]:
        """The line that each side has in a row."""
        sides = zip(self.listings, self.rows[row][:2], strict=False)
        return [None if at is None else _line(each, at, spell_nodes) for each, at in sides]

    def _summary(self) -> str:
        if len(self.listings) < 2:
            return counted(len(self.rows), "line")
        counts = Counter(row.mark for row in self.rows)
        found = [f"{counts[mark]:,} {words}" for mark, words in _MARKS.items() if counts[mark]]
        is_same_graph = self.listings[0] is self.listings[1]
        return ", ".join(found) or (
            "No change" if is_same_graph else "Same code; copies and wiring are not compared"
        )


def _line(listing: Listing, at: int, spell_nodes: Callable[[list[int]], Any]) -> dict[str, Any]:
    line, graph = listing.lines[at], listing.graph
    return {
        "number": at + 1,
        "tokens": [
            (text, kind) if node is None else (text, kind, node, printable(graph[node].name))
            for text, kind, node, _ in line.tokens()
        ],
        "types": listing.types(line),
        "remark": listing.remark(line),
        "node": line.nodes[0] if line.nodes else None,
        "nodes": spell_nodes(line.nodes),
    }
