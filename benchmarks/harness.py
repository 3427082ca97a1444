"""What the benchmarks share: the graphs, a browser, servers, fresh processes, and the form of a result."""

import gzip
import json
import resource
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from playwright.sync_api import Page, sync_playwright

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent / "tests"))

from support.browser import CHROMIUM, FLAGS, App, serving  # noqa: E402

__all__ = ["App", "serving"]

SIZES = ("1k", "10k", "100k")
REPEATS = 3

# It reports its own peak memory, since `getrusage` would count that of the process that started it.
_COMMAND = """
import sys
from passlens.cli.main import main
status = main()
print(next(line for line in open("/proc/self/status") if line.startswith("VmHWM")))
sys.exit(status)
"""


class Spread(NamedTuple):
    """Several measurements of one thing. Its median is the figure; the best run never is."""

    median: float
    low: float
    high: float

    @classmethod
    def of(cls, values: Iterable[float]) -> "Spread":
        ordered = sorted(values)
        return cls(statistics.median(ordered), ordered[0], ordered[-1])

    def text(self, unit: str) -> str:
        """Such as "1.92 s (1.85 to 2.1)"."""
        return f"{_figure(self.median)} {unit} ({_figure(self.low)} to {_figure(self.high)})"


def _figure(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def repeated(measurement: Callable[..., float], *arguments: object, times: int = REPEATS) -> Spread:
    return Spread.of(measurement(*arguments) for _ in range(times))


class Result(NamedTuple):
    measure: str
    ours: str
    beside: str = ""
    target: str = ""
    met: bool | None = None

    def __str__(self) -> str:
        verdict = {True: "met", False: "**missed**", None: ""}[self.met]
        return f"| {' | '.join([*self[:4], verdict])} |"


def at_most(measure: str, value: Spread | float, limit: float, unit: str, beside: str = "") -> Result:
    """A spread is judged by its median. A plain number is for what does not vary, such as a size."""
    if isinstance(value, Spread):
        return Result(measure, value.text(unit), beside, f"{limit:g} {unit}", value.median <= limit)
    return Result(measure, f"{_figure(value)} {unit}", beside, f"{limit:g} {unit}", value <= limit)


def against_peer(measure: str, ours: Spread, peer: str, theirs: Spread, limit: float, unit: str) -> Result:
    """The ratio of the two medians. `peer` gives the peer's name, version and flags."""
    ratio = ours.median / theirs.median
    text = f"{ours.text(unit)}: {ratio:.2f} ×"
    return Result(measure, text, f"{peer}: {theirs.text(unit)}", f"{limit:g} ×", ratio <= limit)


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


class Finished(NamedTuple):
    seconds: float
    """User and system time, from start to exit."""
    megabytes: float
    """Peak resident memory."""
    output: str


def run_passlens(*arguments: object) -> Finished:
    """The `passlens` command, in a process of its own. It has to succeed."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [sys.executable, "-c", _COMMAND, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, cwd=HERE, check=False)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    assert done.returncode == 0, done.stdout + done.stderr
    output, _, kilobytes = done.stdout.rpartition("VmHWM:")
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return Finished(seconds, int(kilobytes.split()[0]) / 1024, output)


def memory_megabytes(field: str = "VmHWM", pid: int | str = "self") -> float:
    """Peak (VmHWM) or present (VmRSS) resident memory."""
    status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    return int(status[field].split()[0]) / 1024


def percentile(values: Sequence[float], share: int) -> float:
    return statistics.quantiles(values, n=100, method="inclusive")[share - 1]
