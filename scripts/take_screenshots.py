"""Remake docs/images/ from the running app. Needs Chromium and the test extra."""

import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

ROOT = Path(__file__).resolve().parent.parent
sys.path.append(str(ROOT / "tests"))

from support.browser import CHROMIUM, FLAGS, App, serving  # noqa: E402

FAULTY_MODEL = ROOT / "tests" / "faults" / "optimizers" / "integer_reciprocal" / "model.onnx"
SCREENS = {
    "listing": {
        "graph": "sample:branch_in_loop",
        "stage": "cond-states",
        "code": "before",
        "detail": "model",
    },
    "split": {"graph": "sample:tour", "stage": "split", "right": 1},
    "stepping": {"graph": "sample:swapping_variables", "stage": "loops", "step": 24},
}

if __name__ == "__main__":
    with serving() as url, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)
        app = App(browser.new_page(viewport={"width": 1600, "height": 980}), url)
        for name, state in SCREENS.items():
            app.open(**state).page.wait_for_function("!document.querySelector('[data-verdict=pending]')")
            app.settle().page.screenshot(path=ROOT / "docs" / "images" / f"{name}.png")
        with serving(FAULTY_MODEL, "-p", "onnxruntime") as own_url:
            app.open(own_url).click("text=Find the culprit").page.wait_for_selector("#drift-chart .point")
            app.page.wait_for_function("!document.querySelector('[data-verdict=pending]')")
            app.settle().page.screenshot(path=ROOT / "docs" / "images" / "culprit.png")
            app.page.goto("about:blank")
