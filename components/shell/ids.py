"""Sets of node ids in a URL: `3-7,12`."""

from collections.abc import Iterable, Sequence

from ...graph import limits

MOST_SELECTED = 2000
"""By one click on a list. A selection travels in the URL."""


def spell_ids(ids: Iterable[int]) -> str:
    runs: list[list[int]] = []
    for node in ids:
        if runs and runs[-1][1] == node - 1:
            runs[-1][1] = node
        else:
            runs.append([node, node])
    return ",".join(str(first) if first == last else f"{first}-{last}" for first, last in runs)


def spell_selection(ids: Sequence[int]) -> str:
    return spell_ids(sorted(ids[:MOST_SELECTED]))


def parse_ids(text: str) -> tuple[int, ...]:
    """Whatever is not an id is skipped, since people edit URLs."""
    ids: list[int] = []
    for run in text.split(","):
        first, _, last = run.partition("-")
        if len(run) < 20 and first.isdecimal() and (last or first).isdecimal():
            span = range(int(first), int(last or first) + 1)
            limits.NODES.check(len(ids) + len(span), "the selection")
            ids += span
    return tuple(dict.fromkeys(ids))
