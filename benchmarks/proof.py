"""Verifying `functionalize` on the 100k graph, beside the rewrite's own command. Times are CPU seconds."""

import resource
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness import Result, at_most, graph_path

MOST_RATIO = 3
REPEATS = 3


def command_seconds(*flags: str) -> tuple[float, str]:
    """The time of `passlens apply` in a fresh process, and all that it printed."""
    with tempfile.TemporaryDirectory() as folder:
        arguments = ["apply", graph_path("100k"), "-p", "functionalize", "-o", Path(folder, "out.pb"), *flags]
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        program = "import sys; from passlens.cli.main import main; sys.exit(main())"
        done = subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, check=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return seconds, (done.stdout + done.stderr).decode()


def measure() -> Iterator[Result]:
    alone, verified = [], []
    for _ in range(REPEATS):
        alone.append(command_seconds()[0])
        seconds, printed = command_seconds("--verify")
        assert "proved" in printed.lower(), printed
        verified.append(seconds)
    rewriting = statistics.median(alone)
    verifying = statistics.median(verified) - rewriting
    beside = f"{verifying:.1f} s, and {rewriting:.1f} s for the command"
    yield at_most("Verifying `functionalize`, the 100k graph", verifying / rewriting, MOST_RATIO, "x", beside)
