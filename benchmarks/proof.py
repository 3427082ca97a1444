"""Verifying `functionalize` on the 100k graph, beside the rewrite's own command. Times are CPU seconds."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness import REPEATS, Result, Spread, against_peer, graph_path, run_passlens


def measure() -> Iterator[Result]:
    alone, verifying = [], []
    with tempfile.TemporaryDirectory() as folder:
        command = "apply", graph_path("100k"), "-p", "functionalize", "-o", Path(folder, "out.pb")
        for _ in range(REPEATS):
            alone.append(run_passlens(*command).seconds)
            verified = run_passlens(*command, "--verify")
            assert "proved" in verified.output.lower(), verified.output
            verifying.append(verified.seconds - alone[-1])
    title = "Verifying `functionalize`, 100k"
    yield against_peer(title, Spread.of(verifying), "The command without it", Spread.of(alone), 3, "s")
