"""What a user waits for in the browser, from the key or click to the frame that shows the result."""

import statistics
from collections.abc import Iterator
from contextlib import contextmanager

from harness import SIZES, App, Result, Spread, at_most, browser_page, graph_path, percentile, serving

STEPPED_PASSES = ("loops", "cond-states", "split")
STEPS_EACH = 40
FRAMES = 60

# Resolves in the task after the first frame in which `isDone` holds, which is once that frame is painted.
TIMED = """
window.timed = (act, isDone) => new Promise((resolve) => {
  const start = performance.now();
  const finish = () => resolve(performance.now() - start);
  const look = () => isDone() ? setTimeout(finish) : requestAnimationFrame(look);
  act();
  requestAnimationFrame(look);
});
window.press = (key) => document.body.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
window.status_ = document.documentElement.dataset;
window.pane = document.querySelector("#pane-after .pane-body").pane;
0;
"""
_ALL_STAGES_RAN = """() => {
  const times = [...document.querySelectorAll(".stage-time")];
  return times.length && times.every((time) => time.textContent !== "…");
}"""
_STEP = """() => {
  const next = String(Number(status_.step) + 1);
  return timed(() => press("ArrowRight"), () => status_.step === next);
}"""
GO = "changes => timed(() => passlens.go(changes), () => !('busy' in status_))"
SEARCH = """query => {
  const input = document.querySelector("#search input"), list = document.getElementById("search-matches");
  const old = list.firstChild;
  const type = () => { input.value = query; input.dispatchEvent(new Event("input")); };
  return timed(type, () => list.firstChild !== old);
}"""
_PAN = """async (frames) => {
  const times = [];
  for (let frame = 0, last = await new Promise(requestAnimationFrame); frame < frames; frame++) {
    pane.panBy(frame % 40 < 20 ? -25 : 25, -12);
    const now = await new Promise(requestAnimationFrame);
    times.push(now - last);
    last = now;
  }
  return times;
}"""


def _steps(app: App, size: str) -> Iterator[Result]:
    """From the middle of each pass. Steps that have to open a folded group are counted too."""
    times = []
    for name in STEPPED_PASSES:
        app.go(stage=name).go(step="end")
        app.go(step=int(app.state["step"]) // 2)
        times += [app.page.evaluate(_STEP) for _ in range(STEPS_EACH)]
    yield at_most(f"A debugger step, {size}, median", Spread.of(times), 33, "ms")
    slow = percentile(times, 95)
    title = f"A debugger step, {size}, 95th percentile"
    yield Result(title, f"{slow:.0f} ms") if size == "100k" else at_most(title, slow, 200, "ms")


def _timed_go(app: App, **changes: object) -> float:
    milliseconds = app.page.evaluate(GO, changes)
    app.settle()
    return milliseconds


def _browsing(app: App) -> Iterator[Result]:
    app.go(stage=1, step=None)
    opened, unfolds = [], []
    for _ in range(9):
        opened.append(app.page.locator("#pane-after li[data-open=false]").first.get_attribute("data-group"))
        unfolds.append(_timed_go(app, open=",".join(opened)))
    yield at_most("Unfold a group, 10k", Spread.of(unfolds), 300, "ms")
    app.go(open=None)
    stages = [_timed_go(app, stage=stage) for stage in (2, 3, 4, 5, 6, 7, 8)]
    yield at_most("Change to the next computed stage, 10k", Spread.of(stages), 120, "ms")
    queries = (
        "Merge",
        "op:Switch",
        "/layer_3.*Exit/",
        "frame:while_2",
        "device:CPU:1",
        "attr:is_constant=true",
        "x",
    )
    yield at_most("Search, 10k", Spread.of(app.page.evaluate(SEARCH, q) for q in queries), 300, "ms")

    app.go(stage=1, unfold=True)
    medians = []
    for _ in range(7):
        medians.append(statistics.median(app.page.evaluate(_PAN, FRAMES)))
        app.page.evaluate("pane.zoomBy(2.5)")
    yield at_most("Frame while panning, 10k unfolded, worst zoom", round(max(medians)), 33, "ms")


def _jumps(app: App) -> Iterator[Result]:
    """The stage after the one on show is drawn ahead of time. None of these is."""
    times = Spread.of(_timed_go(app, stage=stage) for stage in (4, 6, 8, 3))
    yield Result("Jump to a computed stage further off, 10k", times.text("ms"))


@contextmanager
def _opened(size: str) -> Iterator[App]:
    with serving(graph_path(size)) as url, browser_page() as page:
        app = App(page, url)
        page.set_default_timeout(120_000)
        app.open(stage=1)
        page.wait_for_function(_ALL_STAGES_RAN)
        page.evaluate(TIMED)
        yield app
        assert not app.faults, app.faults


def measure() -> Iterator[Result]:
    for size in SIZES:
        with _opened(size) as app:
            if size == "10k":
                yield from _browsing(app)
                app.go(unfold=None)
            yield from _steps(app, size)
    with _opened("10k") as app:
        yield from _jumps(app)
