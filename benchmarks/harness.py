"""What the benchmarks share: the graphs, a browser, servers, fresh processes, and the form of a result."""

import gzip
import json
import statistics
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from playwright.sync_api import Page, sync_playwright

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent / "tests"))

from support.browser import CHROMIUM, FLAGS, App, serving  # noqa: E402

__all__ = ["App", "serving"]

SIZES = ("1k", "10k", "100k")


class Result(NamedTuple):
    measure: str
    ours: str
    beside: str = ""
    target: str = ""
    met: bool | None = None

    def __str__(self) -> str:
        verdict = {True: "met", False: "**missed**", None: ""}[self.met]
        return f"| {' | '.join([*self[:4], verdict])} |"


def at_most(measure: str, value: float, limit: float, unit: str, beside: str = "") -> Result:
    return Result(measure, f"{value:.3g} {unit}", beside, f"{limit:g} {unit}", value <= limit)


def graph_path(size: str) -> Path:
    return HERE / "graphs" / f"random_{size}.pb.gz"


def unpacked(size: str, folder: str) -> Path:
    """The peers cannot read gzip, so in a comparison nobody does."""
    path = Path(folder, f"random_{size}.pb")
    path.write_bytes(gzip.decompress(graph_path(size).read_bytes()))
    return path


@contextmanager
def browser_page() -> Iterator[Page]:
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS) as browser,
    ):
        yield browser.new_page(viewport={"width": 1600, "height": 1000})


def in_fresh_process(module: str, function: str, *arguments: object) -> Any:
    """A benchmark function's result, from a process with empty caches and its own peak memory."""
    program = f"import json, {module}; print(json.dumps({module}.{function}(*{list(arguments)!r})))"
    return json.loads(subprocess.check_output([sys.executable, "-c", program], cwd=HERE))


def memory_megabytes(field: str = "VmHWM", pid: int | str = "self") -> float:
    """Peak (VmHWM) or present (VmRSS) resident memory."""
    status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    return int(status[field].split()[0]) / 1024


def percentile(values: Sequence[float], share: int) -> float:
    return statistics.quantiles(values, n=100, method="inclusive")[share - 1]
