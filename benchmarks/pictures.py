"""CPU time for the first picture, for both panes of each stage, and for the first listing."""

import time
from collections.abc import Callable, Iterator

from harness import REPEATS, Result, Spread, graph_path, in_fresh_process

import passlens
from passlens.passes.engine.presets import PRESETS
from passlens.teaching.samples import load_sample
from passlens.views.drawing.picture import draw_graph, draw_stage
from passlens.views.listing import listing_of


def _seconds(*work: Callable[[], object]) -> float:
    start = time.process_time()
    for each in work:
        each()
    return time.process_time() - start


def seconds_of(size: str) -> dict[str, float]:
    draw_graph(load_sample("tour"))  # It loads the code and starts the layout worker.
    graph = passlens.load(graph_path(size))
    found = {"The first picture": _seconds(lambda: draw_graph(graph))}
    for passes in (PRESETS["default"].passes, "functionalize"):
        for stage in passlens.run_pipeline(graph, passes).stages:
            found[f"Both panes of {stage.name}"] = _seconds(
                lambda stage=stage: draw_stage(stage, "before"),
                lambda stage=stage: draw_stage(stage, "after"),
            )
    return found | {"The first listing": _seconds(lambda: [line.code for line in listing_of(graph).lines])}


def measure() -> Iterator[Result]:
    for size in ("10k", "100k"):
        runs = [in_fresh_process("pictures", "seconds_of", size) for _ in range(REPEATS)]
        for name in runs[0]:
            yield Result(f"{name}, {size}", Spread.of(1000 * run[name] for run in runs).text("ms"))
