"""Remakes docs/images/, or the pictures named, from the running app. Needs Chromium and the test extra."""

import sys
from pathlib import Path
from typing import NamedTuple

from playwright.sync_api import sync_playwright

ROOT = Path(__file__).resolve().parent.parent
sys.path.append(str(ROOT / "tests"))

from support.browser import CHROMIUM, FLAGS, App, serving  # noqa: E402


class Screen(NamedTuple):
    command: str
    """What follows `passlens`."""
    state: dict[str, object]
    clicks: tuple[str, ...] = ()
    shown: str = "body"
    """A selector that matches once all is there."""


SMOOTHING = "docs/examples/smoothing.onnxtxt"
COLLATZ = "sample_graphs/branch_in_loop.pbtxt"
SCREENS = {
    "model": Screen("sample_graphs/onnx_loop.onnx", {}),
    "listing": Screen(COLLATZ, {"stage": "cond-states", "code": "before", "detail": "model"}),
    "run": Screen(COLLATZ, {"mode": "run", "feed": '{"n": 6}', "step": 60, "charts": "off"}),
    "split": Screen("sample_graphs/loop_on_two_devices.pbtxt -p partition", {"stage": "split", "right": 1}),
    "functionalize": Screen("sample_graphs/tour.pbtxt -p functionalize", {"stage": "functionalize-while"}),
    "stepping": Screen("sample_graphs/tour.pbtxt -p functionalize", {"stage": 1, "step": 6}),
    "dumps": Screen("sample_graphs/xla_rnn", {"stage": 2}),
    "culprit": Screen(f"{SMOOTHING} -p onnxruntime", {}, ("text=Find the culprit",), "#drift-chart .point"),
    "problem": Screen("docs/examples/frozen.pbtxt", {"explore": "problems", "problem": 0}),
    "plugin": Screen(
        "sample_graphs/is_training.pbtxt --plugin docs/examples/expand_sub.py -p expand-sub", {}
    ),
    "lesson": Screen("", {"learn": "frames/2"}),
}


def take(app: App, screen: Screen, path: Path) -> None:
    app.open(**({} if screen.command else screen.state)).go(**(screen.state if screen.command else {}))
    for selector in screen.clicks:
        app.click(selector)
    app.page.wait_for_selector(screen.shown)
    app.page.wait_for_selector("[data-verdict=pending]:visible", state="detached")
    app.settle().page.screenshot(path=path)
    app.page.close()
    assert not app.faults, app.faults


if __name__ == "__main__":
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)
        for name in sys.argv[1:] or SCREENS:
            with serving(*SCREENS[name].command.split(), cwd=ROOT) as url:
                page = browser.new_page(viewport={"width": 1440, "height": 860})
                take(App(page, url), SCREENS[name], ROOT / "docs" / "images" / f"{name}.png")
