"""The executor: node firings a second, and memory against the trip count.

A rate is the median of three fresh processes, in CPU time, without loading the graph.
"""

import time
import tracemalloc
from collections.abc import Iterator

from harness import Result, at_most, graph_path, in_fresh_process, repeated

import passlens
from passlens.graph import Graph
from passlens.teaching.compiler import compile_program

LARGE = "the 100k graph"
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


def cold_rate(name: str, seed: int) -> float:
    """Of the first run in a process, which also checks and plans the graph."""
    if name == LARGE:
        graph = passlens.load(graph_path("100k"))
        feeds: dict[str, object] = {node.name: 3 for node in graph.nodes() if node.op == "Placeholder"}
    else:
        graph, feeds = loops()[name], {"n": 5_000, "x": 1.0}
    started = time.process_time()
    result = passlens.run(graph, feeds, seed=seed)
    assert result.failure is None, result.failure
    return result.firings / (time.process_time() - started)


def rate_result(name: str, seed: int = 0) -> Result:
    rate = repeated(in_fresh_process, "executor", "cold_rate", name, seed)
    title = f"Firings, cold, {name}" + ", in a random order" * bool(seed)
    return Result(title, rate.text("/s"), "", f"{TARGET_RATE:,} /s", rate.median >= TARGET_RATE)


def peak_bytes(graph: Graph, trips: int) -> int:
    tracemalloc.start()
    passlens.run(graph, {"n": trips, "x": 1.0})
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


def measure() -> Iterator[Result]:
    graphs = loops()
    yield from map(rate_result, (*graphs, LARGE))
    yield rate_result(next(iter(graphs)), seed=1)
    for name, graph in graphs.items():
        passlens.run(graph, {"n": 1, "x": 1.0})  # Imports and the plan would hide any growth.
        few, many = peak_bytes(graph, 100), peak_bytes(graph, 10_000)
        growth = f"Memory of a run, 100 to 10,000 trips, {name}"
        yield at_most(growth, many / few, TOLERATED_GROWTH, "x", f"{many / 1024:.0f} KB")
