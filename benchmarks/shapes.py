"""Shapes that break naive code. Each goes through both presets and is drawn, at two sizes, best of three."""

import time
from collections.abc import Iterator

from harness import Result, in_fresh_process

import passlens
from passlens.graph.dtypes import BOOL, FLOAT32
from passlens.passes.engine.presets import PRESETS
from passlens.views.drawing.picture import draw_stage
from support import awkward_shapes

SHAPES = {
    "A chain of 100k nodes": ("chain", 100_000),
    "One node with 50k consumers": ("fan_out", 50_000),
    "5,000 conds in sequence": ("conds_in_a_row", 20_000),
    "200 levels of nesting": ("nested_conds", 800),
    "20k nodes with no name scopes": ("no_scopes", 20_000),
}
SCALE = 5
REPEATS = 3
NEAR_LINEAR = 1.5 * SCALE


def _with_types(graph: passlens.Graph) -> passlens.Graph:
    """Without types, a cond would be refused, and so cost nothing."""
    for node in graph.nodes():
        attrs = (
            {"dtype": BOOL if node.name == "p" else FLOAT32} if node.op == "Placeholder" else {"T": FLOAT32}
        )
        graph.update(node, attrs=attrs | ({"N": len(node.inputs)} if node.op == "Merge" else {}))
    return graph


def seconds_of(shape: str, size: int) -> float:
    for nodes in (20, size):  # The first round loads the code and starts the layout worker.
        graph = _with_types(getattr(awkward_shapes, shape)(nodes))
        start = time.monotonic()
        for preset in (each for each in PRESETS.values() if each.applies_to(graph)):
            result = passlens.run_pipeline(graph, preset.passes)
            assert not result.failure, result.failure
            draw_stage(result.stages[-1], "after")
    return time.monotonic() - start


def measure() -> Iterator[Result]:
    for title, (shape, size) in SHAPES.items():
        small, large = (
            min(in_fresh_process("shapes", "seconds_of", shape, nodes) for _ in range(REPEATS))
            for nodes in (size // SCALE, size)
        )
        growth = large / small
        ours = f"{large:.1f} s, {growth:.1f} × that of a fifth the size"
        yield Result(title, ours, "", f"{NEAR_LINEAR} ×", growth <= NEAR_LINEAR)
