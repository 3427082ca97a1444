"""The dumps of a JAX transformer's training step: the first picture, and each stage from its click."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from harness import HERE, App, Result, Spread, at_most, browser_page, repeated, serving
from interaction import GO, TIMED
from launch import ours, time_launch

_ALL_READ = "() => document.querySelector('.stage-size .added') && !document.querySelector('.stage-time')"


def _dump(folder: Path) -> int:
    """Returns the number of instructions before the first pass."""
    script = HERE.parent / "tests" / "support" / "jax_programs.py"
    subprocess.run([sys.executable, script, folder, "transformer"], check=True)
    return next(folder.glob("*transformer.before_optimizations.txt")).read_text().count(" = ")


def _opened(app: App) -> App:
    app.page.set_default_timeout(120_000)
    app.open().page.evaluate(TIMED)
    return app


def measure() -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        subject = f"XLA dumps of {_dump(folder):,} instructions"
        first = repeated(time_launch, ours, folder)
        yield at_most(f"{subject}: launch to first picture", first, 3, "s")

        with serving(folder) as url, browser_page() as page:
            last = _opened(App(page, url)).page.evaluate(GO, {"stage": "end"})
            yield at_most(f"{subject}: the last stage, clicked at once", last / 1000, 1, "s")

        with serving(folder) as url, browser_page() as page:
            start = time.monotonic()
            app = _opened(App(page, url))
            page.wait_for_function(_ALL_READ)
            yield Result(f"{subject}: until every stage is read", f"{time.monotonic() - start:.3g} s")
            seconds = []
            for stage in range(1, len(list(folder.glob("*.after_*.txt"))) + 2):
                seconds.append(page.evaluate(GO, {"stage": stage}) / 1000)
                app.settle()
            yield at_most(f"{subject}: a stage after that, median", Spread.of(seconds), 1, "s")
            yield at_most(f"{subject}: a stage after that, slowest", max(seconds), 1, "s")
            assert not app.faults, app.faults
