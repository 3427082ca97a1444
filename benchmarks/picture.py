"""How long pictures take: the first one, unfolding, awkward shapes, and frames while panning.

Run `python benchmarks/picture.py`. Panning needs Playwright and Chromium.
"""

import json
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import passlens
from passlens.graph import Graph
from passlens.views.layout import warm_up
from passlens.views.picture import ViewOptions, draw_graph

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "tests"))

from support import awkward_shapes  # noqa: E402
from support.browser import CHROMIUM, FLAGS  # noqa: E402

PAGE = """<link rel="stylesheet" href="/canvas/pane.css"><div id="pane" style="width: 820px; height: 630px"></div>"""
PAN = """async ([data, zoom]) => {
    const {Pane} = await import("/canvas/pane.js");
    const pane = (window.shown ??= new Pane(document.getElementById("pane")));
    if (data) pane.show(JSON.parse(data));
    pane.fit();
    if (zoom) pane.zoomBy(zoom / pane.camera.zoom);
    await new Promise((done) => setTimeout(done, 1000));
    const frames = [];
    for (let i = 0, last = await new Promise(requestAnimationFrame); i < 90; i++) {
        pane.panBy(i < 45 ? 6 : -6, 4);
        const now = await new Promise(requestAnimationFrame);
        frames.push(now - last);
        last = now;
    }
    return frames;
}"""


def milliseconds(work: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    work(*arguments)
    return 1000 * (time.perf_counter() - started)


def unfolding(graph: Graph) -> list[float]:
    """Open one group after another, each among the deepest that show."""
    options, times = ViewOptions(), []
    for _ in range(7):
        folded = [box for box in draw_graph(graph, options).to_json()["boxes"] if box["kind"] == "folded"]
        options = ViewOptions(opened=options.opened | {folded[len(folded) // 2]["key"]})
        times.append(milliseconds(draw_graph, graph, options))
    return times


def panning(graph: Graph) -> None:
    from playwright.sync_api import Route, sync_playwright

    def answer(route: Route) -> None:
        path = route.request.url.removeprefix("http://localhost/")
        if path:
            route.fulfill(path=ROOT / "assets" / path)
        else:
            route.fulfill(body=PAGE, content_type="text/html")

    data = json.dumps(draw_graph(graph, ViewOptions(unfold_all=True)).to_json())
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS).new_page()
        page.route("**/*", answer)
        page.goto("http://localhost/")
        for zoom in (0, 0.05, 0.15, 0.3, 0.4, 0.6, 1):
            frames = page.evaluate(PAN, [None if zoom else data, zoom])
            median, slow = statistics.median(frames), statistics.quantiles(frames, n=20)[-1]
            print(f"panning at zoom {zoom or 'to fit'}: median {median:.0f} ms, 95th percentile {slow:.0f} ms")


def main() -> None:
    warm_up()
    for size in ("1k", "10k", "100k"):
        graph = passlens.load(ROOT / "benchmarks" / "graphs" / f"random_{size}.pb.gz")
        first = milliseconds(draw_graph, graph)
        print(f"{size}: first picture {first:.0f} ms, unfolding {statistics.median(unfolding(graph)):.0f} ms")
        if size == "10k":
            print(f"{size}: unfolding everything {milliseconds(draw_graph, graph, ViewOptions(unfold_all=True)):.0f} ms")
            panning(graph)
    for shape in awkward_shapes.WIDE:
        small, large = (milliseconds(draw_graph, shape(size)) for size in (10_000, 100_000))
        print(f"{shape.__name__}: first picture {small:.0f} ms at 10k, {large:.0f} ms at 100k")


if __name__ == "__main__":
    main()
