"""Walk the main journeys in Firefox, which the browser tests cannot drive, and save a screenshot of each.

python scripts/try_firefox.py FOLDER

Needs the test extra, `pip install selenium`, and Firefox and geckodriver on PATH. It fails if a journey
does, or if the page reports an error.
"""

import json
import shutil
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from selenium import webdriver  # pyright: ignore[reportMissingImports]
from selenium.common.exceptions import WebDriverException  # pyright: ignore[reportMissingImports]
from selenium.webdriver import ActionChains, Keys  # pyright: ignore[reportMissingImports]
from selenium.webdriver.support.wait import WebDriverWait  # pyright: ignore[reportMissingImports]

import passlens

ROOT = Path(__file__).resolve().parent.parent
sys.path.append(str(ROOT / "tests"))

from support.browser import DROP, IS_SETTLED, PATIENCE_MS, serving  # noqa: E402
from support.reference import case_path  # noqa: E402


class Tab:
    def __init__(self, driver: Any, url: str, downloads: Path) -> None:
        self.driver, self.url, self.downloads = driver, url, downloads

    def call(self, function: str, *arguments: object) -> Any:
        return self.driver.execute_script(f"return ({function})(...arguments)", *arguments)

    def wait(self, look: Callable[[], Any], what: str) -> Any:
        waiting = WebDriverWait(self.driver, PATIENCE_MS / 1000, 0.1, [WebDriverException])
        return waiting.until(lambda _: look(), f"waited for {what}")

    def find(self, selector: str, text: str = "") -> Any:
        """The first element on show that holds this text."""
        script = """(selector, text) => [...document.querySelectorAll(selector)]
            .find((each) => each.checkVisibility() && each.textContent.includes(text))"""
        return self.wait(lambda: self.call(script, selector, text), f"{selector} {text}")

    def settle(self) -> None:
        self.call("() => delete window.quietSince")
        self.wait(lambda: self.call(IS_SETTLED), "the page to settle")

    def open(self, **state: object) -> None:
        self.driver.get(f"{self.url}?{urlencode(state)}")
        self.find("html[data-drawn] #app #panes")
        self.settle()

    def click(self, selector: str, text: str = "") -> None:
        self.wait(lambda: self.find(selector, text).click() or True, f"a click on {selector} {text}")
        self.settle()

    def press(self, *keys: str) -> None:
        for key in keys:
            ActionChains(self.driver).send_keys(key).perform()
            self.settle()

    def download(self, selector: str, text: str, suffix: str) -> Path:
        self.click(selector, text)
        saved = lambda: next((f for f in self.downloads.glob(f"*{suffix}") if f.stat().st_size), None)  # noqa: E731
        return self.wait(saved, f"a {suffix} file")


def browse(tab: Tab) -> None:
    tab.open(graph="sample:tour")
    tab.press(".", ".")
    tab.find(".stage.current", "cond-states")
    tab.press("/", "LoopCond")
    tab.find("#search-matches .name", "LoopCond")
    tab.press(Keys.ENTER)
    tab.find(".node-title", "LoopCond")
    node = int(tab.call("() => passlens.state.sel"))
    tab.press(Keys.ESCAPE)
    body = tab.find("#pane-after .pane-body")
    where = lambda: tab.call("(body, node) => body.pane.screenBox(node)", body, node)  # noqa: E731
    box, pointer = where(), ActionChains(tab.driver)
    x, y = int(box["x"] + box["width"] / 2), int(box["y"] + box["height"] / 2)
    pointer.w3c_actions.pointer_action.move_to_location(x, y).click()
    pointer.perform()
    tab.wait(lambda: tab.call("() => passlens.state.sel") == str(node), "a click to select")
    wheel = ActionChains(tab.driver)
    wheel.w3c_actions.wheel_action.scroll(x, y, 0, 40)
    wheel.perform()
    tab.wait(lambda: where()["y"] < box["y"], "the wheel to pan")


def step(tab: Tab) -> None:
    tab.open(graph="sample:swapping_variables", stage="loops", step=22)
    tab.press(Keys.RIGHT, Keys.RIGHT, "t")
    tab.find("#debugger .counter", "24")
    tab.find("#panel-state", "DFS path")


def read_the_listing(tab: Tab) -> None:
    tab.open(graph="sample:branch_in_loop", stage="cond-states", code="before", detail="model")
    tab.press("t")
    tab.find("#pane-before", "return steps")


def drop_convert_and_save(tab: Tab) -> None:
    tab.open()
    tab.call(DROP, ["loop.pbtxt", json.dumps(list(case_path("while_nested").read_bytes()))])
    tab.find("#graph-menu", "loop.pbtxt")
    tab.click("#preset-menu")
    tab.click("[role=menuitem]", "Convert to If and While")
    tab.click("#save")
    saved = passlens.load(tab.download("#save-graph", "", ".pb"))
    assert any(node.op.endswith("While") for node in saved.nodes())


def repair(tab: Tab) -> None:
    tab.open(graph="sample:lost_anchor", passes="none")
    tab.click("#next-step")
    tab.click("#panel-problems button", "Repair")
    tab.find(".stage.current", "repair")


def run(tab: Tab) -> None:
    tab.open(graph="sample:counting_loop", mode="run", step="end")
    tab.find("#run-result")
    tab.find("#dock-bottom .main-svg")


def learn(tab: Tab) -> None:
    tab.open(learn="frames/3")
    tab.find("#lesson")
    tab.find(".cm-content", "def ")


def write_a_program(tab: Tab) -> None:
    tab.open()
    tab.press("4")
    tab.click(".cm-content")
    ActionChains(tab.driver).key_down(Keys.CONTROL).send_keys("a").key_up(Keys.CONTROL).perform()
    tab.press("def f(x: int = 3):" + Keys.ENTER + "return x * 5")
    tab.wait(lambda: "x * 5" in tab.call("() => passlens.state.program"), "the program to compile")
    tab.settle()


def export_a_picture(tab: Tab) -> None:
    tab.open(graph="sample:tour", stage="split")
    tab.click("#export-menu")
    tab.click("[role=menuitem]", "SVG or PNG")
    assert tab.download("[aria-label='Both panes as PNG']", "", ".png").read_bytes().startswith(b"\x89PNG")


def export_a_page(tab: Tab) -> None:
    tab.open(graph="sample:tour", step=0)
    tab.click("#export-menu")
    tab.driver.get(tab.download("[role=menuitem]", "A page that steps", ".html").as_uri())
    tab.find("html[data-drawn]")
    tab.press(Keys.RIGHT, Keys.RIGHT, Keys.RIGHT)
    tab.find("#debugger .counter", "3 /")


JOURNEYS = (
    browse,
    step,
    read_the_listing,
    drop_convert_and_save,
    repair,
    run,
    learn,
    write_a_program,
    export_a_picture,
    export_a_page,
)


def firefox(downloads: Path) -> Any:
    """Both programs are named, or Selenium would download its own."""
    program, geckodriver = shutil.which("firefox") or shutil.which("firefox-esr"), shutil.which("geckodriver")
    if not (program and geckodriver):
        sys.exit("Firefox and geckodriver must be on PATH")
    options = webdriver.FirefoxOptions()
    options.binary_location, options.enable_bidi = program, True
    options.add_argument("-headless")
    options.set_preference("browser.download.folderList", 2)
    options.set_preference("browser.download.dir", str(downloads))
    return webdriver.Firefox(options, webdriver.FirefoxService(geckodriver))


def main(folder: Path) -> int:
    downloads, faults = folder / f"downloads-{time.time_ns()}", []
    downloads.mkdir(parents=True)
    with serving() as url, firefox(downloads) as driver:
        driver.set_window_size(1366, 850)
        driver.script.add_javascript_error_handler(lambda entry: faults.append(entry.text))
        driver.script.add_console_message_handler(
            lambda entry: entry.level == "error" and faults.append(entry.text)
        )
        for journey in JOURNEYS:
            known = len(faults)
            try:
                journey(Tab(driver, url, downloads))
            except (WebDriverException, AssertionError) as error:
                faults.append(str(error).partition("\n")[0])
            driver.save_screenshot(folder / f"{journey.__name__}.png")
            print(f"{journey.__name__}: {'; '.join(faults[known:]) or 'ok'}", flush=True)
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve()) if len(sys.argv) == 2 else __doc__)
