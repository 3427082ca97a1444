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
| `--error TEXT` | Puts first the findings that can be behind this message, or says what it usually means. It hides none |
| `--target TOOL` | Adds what `tflite`, `tf2onnx`, `tfjs` or `tensorrt` refuses. `tensorflow` asks its importer about shapes |
| `--json` | `{"problems": [{"severity", "code", "message", "nodes"}]}`, with the culprit first in `nodes`. With `--error`, `behind_error` counts the leading problems that match it |

Without `--fetch`, the signatures' outputs count as fetched. Without those, an unread value in a branch counts if
it is the graph's only result, or if no Merge closes its branch.

A message that a target wrote switches that target on. Some messages also bring findings that are no fault in
themselves: the input that was not fed, the nodes of the op that a tool lacks, or the branches that it cannot follow.

In the app, paste the message anywhere on the page. A click on a finding shows only its path. The URL
parameters are `error` (the pasted text) and `problem` (the position of the open finding).

## Advice

`check` tries the likely passes on the graph, with its own flags and outputs. It prints a command, and the app shows a
button, only if the finding is then gone and there is no error of a new kind. That shows that the graph is valid, and
not that a pinned value is the one that you need. The command line tries nothing above 20,000 nodes, and gives the
general advice below. `prepare` and `freeze` are advised without a trial.

## What is not checked

- Shapes, unless `--target tensorflow` is given or the message is about shapes. That needs the `tensorflow` extra,
  stops at the first fault, and covers the top level but not what follows from a function's results.
- Whether a device exists and has a kernel for a node, and whether a constant's bytes fill its shape.
- Whether two predicates mean the same, unless they are the same computation.

Of several illegal cycles in one component `check` shows a shortest, or in a very large tangle the shortest found in a
budget.

Codes are stable. In the messages, … stands for the parts that vary. They are those of TensorFlow 2.21 with its
Grappler and TFLite, tf2onnx 1.17, TensorFlow.js 4.22, Core ML Tools 9 and OpenCV 4.14, and of ONNX's tools.
"""  # noqa: E501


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
        columns = ["Code", "Meaning", "What to do", *["Other tools say"] * has_wording]
        lines += ["", f"## {section}", "", f"| {' | '.join(columns)} |", "|" + " --- |" * len(columns)]
        lines += [row(code, entry, has_wording) for code, entry in entries.items()]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    if sys.argv[1:] == ["-"]:
        sys.stdout.buffer.write(page().encode())
    else:
        (Path(__file__).parent.parent / "docs" / "problems.md").write_bytes(page().encode())
