"""Arranges slots with Graphviz's dot. It holds the GIL and can abort, so it runs in a process of its own."""

import atexit
import contextlib
import json
import subprocess
import sys
import threading
from itertools import pairwise
from pathlib import Path

from .slots import SLOT_GAP, Slots

TIME_LIMIT = 5.0
MOST_SLOTS = 600
"""Beyond this, dot takes longer than anyone should wait for a group to unfold."""

_WIDEST_TABLE = 60_000


class Worker:
    """A child process that answers one line with one line. It is replaced if it dies or overruns."""

    def __init__(self) -> None:
        self.process: subprocess.Popen[str] | None = None
        self._lock = threading.RLock()

    def start(self) -> "subprocess.Popen[str]":
        with self._lock:
            if self.process is None or self.process.poll() is not None:
                self.stop()
                command = [sys.executable, "-P", str(Path(__file__).with_name("dot_worker.py"))]
                pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
                self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=nowhere, text=True)
            return self.process

    def stop(self) -> None:
        process, self.process = self.process, None
        if process:
            process.kill()
            with contextlib.suppress(OSError, ValueError):
                process.communicate()

    def ask(self, source: str) -> dict[str, float] | None:
        """The x of each node of a DOT graph; None if the worker gave no answer in time."""
        with self._lock:
            try:
                process = self.start()
            except OSError:
                return None
            assert process.stdin and process.stdout
            deadline = threading.Timer(TIME_LIMIT, process.kill)
            deadline.start()
            try:
                print(json.dumps(source), file=process.stdin, flush=True)
                answer, process = json.loads(process.stdout.readline()), None
                return answer
            except (OSError, ValueError):
                return None
            finally:
                deadline.cancel()
                if process:  # An answer that came late would be taken for that to the next question.
                    self.stop()


WORKER = Worker()
atexit.register(WORKER.stop)


def warm_up() -> None:
    """Start the worker, so that it loads Graphviz while the caller loads a graph."""
    with contextlib.suppress(OSError):
        WORKER.start()


def arrange(slots: Slots) -> list[float] | None:
    """The centre of each slot; None if there is nothing to search for, or if dot is too slow or fails."""
    count = len(slots.rows)
    if count == len(set(slots.rows)) or count > MOST_SLOTS or max(slots.widths) > _WIDEST_TABLE:
        return None
    xs = WORKER.ask(_source(slots))
    return [xs[f"s{slot}"] for slot in range(count)] if xs else None


def _source(slots: Slots) -> str:
    """Only numbers reach Graphviz: no text from the graph, and so no fonts to load."""
    ports: list[set[int]] = [set() for _ in slots.rows]
    for upper, upper_offset, lower, lower_offset in slots.segments:
        ports[upper].add(_cell(upper_offset))
        ports[lower].add(_cell(lower_offset))
    lines = [
        f"digraph {{ splines=none; nodesep={SLOT_GAP / 72:.4f}; mclimit=2; nslimit=20;",
        'node [shape=box, fixedsize=true, label="", height=0.2];',
        "subgraph cluster_all { margin=0;",  # dot keeps a cluster narrow.
    ]
    for slot, width in enumerate(slots.widths):
        has_ports = ports[slot] - {0}
        look = f"shape=plain, fixedsize=false, label=<{_table(width, ports[slot])}>" if has_ports else ""
        lines.append(f"s{slot} [{look or f'width={width / 72:.4f}'}];")

    def end(slot: int, offset: float) -> str:
        return f's{slot}:"p{_cell(offset)}"' if ports[slot] - {0} else f"s{slot}"

    for segment in slots.segments:
        upper, lower = end(segment.upper, segment.upper_offset), end(segment.lower, segment.lower_offset)
        lines.append(f"{upper} -> {lower} [weight={slots.stiffness(segment)}];")
    # A spine holds parts that no wire joins to their rows.
    rows = [row for row in slots.by_row() if row]
    for number, row in enumerate(rows):
        lines.append(f"{{ rank=same; {' '.join(f's{slot}' for slot in row)} r{number} [width=0.01] }}")
    lines += [f"r{number} -> r{number + 1} [weight=0];" for number in range(len(rows) - 1)]
    return "\n".join([*lines, "}}"])


def _cell(offset: float) -> int:
    """Ports are cells two pixels wide."""
    return round(offset / 2) * 2


def _table(width: float, offsets: set[int]) -> str:
    """An empty table with a cell at each port, since that is how dot learns where ports are."""
    half = round(width / 2)
    cuts = sorted({-half, half, *(offset + side for offset in offsets for side in (-1, 1))})
    cells = (
        f'<td fixedsize="true" height="14" width="{right - left}"'
        + (f' port="p{left + 1}"' if left + 1 in offsets and right - left == 2 else "")
        + "></td>"
        for left, right in pairwise(cuts)
    )
    return f'<table border="0" cellpadding="0" cellspacing="0"><tr>{"".join(cells)}</tr></table>'
