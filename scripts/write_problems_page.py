"""Writes docs/problems.md from the catalogue in passes/check/codes/. With the argument `-`, prints it."""

import sys
from pathlib import Path

from passlens.passes.check.catalogue import Entry, catalogue

INTRODUCTION = """\
# Problems

<!-- Made by scripts/write_problems_page.py from passes/check/codes/. Edit those. -->

`passlens check FILE` and the Problems panel list what is wrong with a graph, in the top level and in every
function. [Fixing a model](fixing-a-model.md) is a worked example.

| Severity | From `check` | From a rewrite |
| --- | --- | --- |
| error | TensorFlow refuses it, or the node can never run; `check` exits 1 | The pass was rolled back |
| warning | It fails or races for some feeds, or a converter refuses it | Something is left; `apply` exits 1 |
| note | A remark | A remark |

| Option | Effect |
| --- | --- |
| `--fetch T` | Also checks that `T` is outside every loop and cannot be dead |
| `--error TEXT` | Lists only the findings that can be behind this message, or says what it usually means |
| `--json` | `{"problems": [{"severity", "code", "message", "nodes"}]}`, with the culprit first in `nodes` |

Without `--fetch`, the signatures' outputs count as fetched, or else the unread values of branches that no
Merge closes.

In the app, paste the message into the Problems panel. A click on a finding shows only its path. The URL
parameters are `error` (the pasted text) and `problem` (the position of the open finding).

`check` does not infer shapes, check devices against kernels, or compare predicates by meaning. Of several
illegal cycles in one component it shows a shortest, or in a very large tangle the shortest found in a budget.

Codes are stable. The wording is that of TensorFlow 2.21, with … for the parts that vary.
"""


def row(code: str, entry: Entry, has_wording: bool) -> str:
    wording = ["<br>".join(f"`{text}`" for text in entry.wording)] if has_wording else []
    return "| " + " | ".join([f"`{code}`", entry.title, entry.advice, *wording]) + " |"


def page() -> str:
    lines = [INTRODUCTION.rstrip()]
    sections: dict[str, dict[str, Entry]] = {}
    for code, entry in catalogue().items():
        sections.setdefault(entry.section, {})[code] = entry
    for section, entries in sections.items():
        has_wording = any(entry.wording for entry in entries.values())
        columns = ["Code", "Meaning", "What to do", *["TensorFlow says"] * has_wording]
        lines += ["", f"## {section}", "", f"| {' | '.join(columns)} |", "|" + " --- |" * len(columns)]
        lines += [row(code, entry, has_wording) for code, entry in entries.items()]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    if sys.argv[1:] == ["-"]:
        sys.stdout.buffer.write(page().encode())
    else:
        (Path(__file__).parent.parent / "docs" / "problems.md").write_bytes(page().encode())
