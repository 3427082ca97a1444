"""Writes docs/dialects.md from the registries. With the argument `-`, prints it."""

import sys
from pathlib import Path

from passlens.dialects import all_dialects
from passlens.formats.registry import all_writers
from passlens.graph.dialect import Feature
from passlens.passes.engine.registry import catalogue
from passlens.passes.engine.specs import members_of

INTRODUCTION = """\
# What works in which dialect

<!-- Made by scripts/write_dialects_page.py from the registries. -->

Every dialect can be drawn, listed, searched and compared. A pass that does not apply to a graph is not
offered in the app. If you name one, an analysis says so and the pipeline goes on, and a rewrite fails.
"""


def page() -> str:
    dialects = list(all_dialects().values())
    rows = {
        "Run": [Feature.EXECUTION in each.features for each in dialects],
        "Save as GraphDef or ONNX": [
            any(each.name in (writer.dialects or ()) for writer in all_writers()) for each in dialects
        ],
    }
    for name in sorted(catalogue()):
        rows[f"`{name}`"] = [all(member.works_on(each) for member in members_of(name)) for each in dialects]
    lines = [["", *(each.title for each in dialects)], ["---"] * (1 + len(dialects))]
    lines += [[title, *("yes" if works else "" for works in row)] for title, row in rows.items()]
    return INTRODUCTION + "\n" + "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


if __name__ == "__main__":
    if sys.argv[1:] == ["-"]:
        sys.stdout.buffer.write(page().encode())
    else:
        (Path(__file__).parent.parent / "docs" / "dialects.md").write_bytes(page().encode())
