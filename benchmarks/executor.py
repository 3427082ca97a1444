"""The executor: node firings a second, and memory against the trip count."""

import time
import tracemalloc
from collections.abc import Iterator

from harness import Result, at_most, graph_path

import passlens
from passlens.graph import Graph
from passlens.teaching.compiler import compile_program

TARGET_RATE = 100_000
TOLERATED_GROWTH = 1.5

LOOP = """
def f(n: int, x: float):
    for i in range(n):
        if i % 3 == 0:
            with device("CPU:1"):
                x = x * 0.5
        else:
            x = x + 1.0
    return x
"""


def loops() -> dict[str, Graph]:
    graph = compile_program(LOOP).graph
    return {
        "a loop with a branch": graph,
        "that loop partitioned": passlens.run_pipeline(graph, "partition").graph,
        "that loop as While and If": passlens.run_pipeline(graph, "functionalize").graph,
    }


def rate(graph: Graph, feeds: dict[str, object], seed: int = 0) -> float:
    started = time.process_time()
    result = passlens.run(graph, feeds, seed=seed)
    assert result.failure is None, result.failure
    return result.firings / (time.process_time() - started)


def rate_result(measure: str, graph: Graph, feeds: dict[str, object]) -> Result:
    """The first run also checks and plans the graph. The target is for the slower of the two schedulers."""
    first = rate(graph, feeds)
    steady = min(max(rate(graph, feeds, seed) for _ in range(2)) for seed in (0, 1))
    beside = f"{first:,.0f} with planning"
    return Result(measure, f"{steady:,.0f} /s", beside, f"{TARGET_RATE:,} /s", steady >= TARGET_RATE)


def peak_bytes(graph: Graph, trips: int) -> int:
    tracemalloc.start()
    passlens.run(graph, {"n": trips, "x": 1.0})
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


def measure() -> Iterator[Result]:
    graphs = loops()
    for name, graph in graphs.items():
        yield rate_result(f"Firings, {name}", graph, {"n": 5_000, "x": 1.0})
    large = passlens.load(graph_path("100k"))
    feeds: dict[str, object] = {node.name: 3 for node in large.nodes() if node.op == "Placeholder"}
    yield rate_result("Firings, the 100k graph", large, feeds)
    for name, graph in graphs.items():
        few, many = peak_bytes(graph, 100), peak_bytes(graph, 10_000)
        growth = f"Memory of a run, 100 to 10,000 trips, {name}"
        yield at_most(growth, many / few, TOLERATED_GROWTH, "x", f"{many / 1024:.0f} KB")
