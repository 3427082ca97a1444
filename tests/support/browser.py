"""Starts the app as a user would, and drives it in real Chromium."""

import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import parse_qsl, urlencode, urlsplit

from .reference import ROOT

CHROMIUM = os.environ.get("PASSLENS_CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]
PATIENCE_MS = int(os.environ.get("PASSLENS_PATIENCE_MS", 60_000))


@contextmanager
def server_process(*arguments, command=(sys.executable, ROOT / "app.py"), **options):
    """Runs `python app.py ARGUMENTS` on a free port, and yields the process and its URL."""
    words = [*command, "--no-browser", "--port", "0", *arguments]
    with subprocess.Popen(list(map(str, words)), stdout=subprocess.PIPE, text=True, **options) as server:
        try:
            announcement = server.stdout.readline()
            assert "http://" in announcement, f"the server did not start: {announcement!r}"
            yield server, next(word for word in announcement.split() if word.startswith("http://"))
        finally:
            server.send_signal(signal.SIGTERM)
            server.wait(30)


@contextmanager
def serving(*arguments, **options):
    with server_process(*arguments, **options) as (_, url):
        yield url


class App:
    """One browser tab. `page` is Playwright's; `faults` collects console errors and foreign requests."""

    def __init__(self, page, url):
        self.page, self.url, self.faults = page, url, []
        page.set_default_timeout(PATIENCE_MS)
        page.on("console", lambda line: line.type in ("error", "warning") and self.faults.append(line.text))
        page.on("pageerror", lambda error: self.faults.append(f"{error}\n{error.stack}"))
        page.on("request", self._check_host)

    def _check_host(self, request):
        parts = urlsplit(request.url)
        if parts.scheme not in ("data", "blob", "file") and parts.hostname not in ("127.0.0.1", "localhost"):
            self.faults.append(f"request to another host: {request.url}")

    def open(self, url=None, **state):
        """Loads the page with these URL parameters, from the shared server or from `url`."""
        # Chromium is asked to report choosers asynchronously, so a first listener can miss a quick one.
        self.page.on("filechooser", lambda chooser: None)
        self.page.goto((url or self.url) + (f"?{urlencode(state)}" if state else ""))
        self.page.wait_for_selector("html[data-drawn]", state="attached")
        return self.settle()

    def settle(self):
        """Waits until the pictures, the step and the open panels are those of the current state."""
        self.page.evaluate("delete window.quietSince")
        self.page.wait_for_function(IS_SETTLED)
        return self

    def go(self, **changes):
        self.page.evaluate("changes => window.passlens.go(changes)", changes)
        return self.settle()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.settle()
        return self

    def click(self, selector):
        self.page.locator(selector).first.click()
        return self.settle()

    def text(self, selector):
        return self.page.locator(selector).first.inner_text()

    @property
    def state(self):
        return self.page.evaluate("window.passlens.state")

    @property
    def url_state(self):
        return dict(parse_qsl(urlsplit(self.page.url).query))

    def outline(self, side="after"):
        """The text of each entry in a pane's accessible outline."""
        return self.page.locator(f"#pane-{side} .pane-outline li > button:first-child").all_text_contents()

    def legend(self, side="after"):
        return self.page.locator(f"#pane-{side} .pane-legend button").all_text_contents()

    def find(self, name):
        """Selects a node through the search box."""
        self.page.locator("#search input").fill(name)
        self.page.locator("#search-matches .name", has_text=name).first.wait_for()
        return self.press("Enter")

    def box(self, key, side="after"):
        """Where a node (by id) or a group (by key) is on the screen."""
        return self.page.locator(f"#pane-{side} .pane-body").evaluate(
            "(e, key) => e.pane.screenBox(key)", key
        )

    def click_box(self, key, side="after", **options):
        box = self.box(key, side)
        self.page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, **options)
        return self.settle()

    def drop(self, name, content):
        """Drops a file on the page."""
        self.page.evaluate(DROP, [name, json.dumps(list(content))])
        self.page.wait_for_function("window.dropIsDone")
        return self.settle()

    def download(self, selector):
        """Clicks something, and returns the name and bytes of the file that it saves."""
        with self.page.expect_download() as saving:
            self.page.locator(selector).first.click()
        return saving.value.suggested_filename, saving.value.path().read_bytes()


IS_SETTLED = """() => {
    const {dataset} = document.documentElement;
    const busy = "busy" in dataset || document.querySelector("[data-dash-is-loading=true]")
        || "stepping" in dataset || "listing" in dataset;
    if (busy) delete window.quietSince;
    else return performance.now() - (window.quietSince ??= performance.now()) > 120;
}"""

DROP = """([name, bytes]) => {
    window.dropIsDone = false;
    new PerformanceObserver((list) => {
        if (list.getEntries().some((entry) => entry.name.includes("api/upload"))) window.dropIsDone = true;
    }).observe({type: "resource"});
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([new Uint8Array(JSON.parse(bytes))], name));
    document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true}));
}"""
