"""Measures the executor: node firings a second, and memory against the trip count.

    python benchmarks/executor.py

Exits with 1 if a rate is under 100,000 a second, or if memory grows with the trips.
"""

import sys
import time
import tracemalloc
from pathlib import Path

import passlens
from passlens.graph import Graph
from passlens.teaching.compiler import compile_program

TARGET_RATE = 100_000
TOLERATED_GROWTH = 1.5
GRAPHS = Path(__file__).parent / "graphs"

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
        "loop with a branch": graph,
        "the same, partitioned": passlens.run_pipeline(graph, "partition").graph,
        "the same, as While and If": passlens.run_pipeline(graph, "functionalize").graph,
    }


def rate(graph: Graph, feeds: dict[str, object], seed: int) -> tuple[int, float]:
    """The best of three, by processor time. Only the first pays for planning, which is cached."""
    seconds, firings = [], 0
    for _ in range(3):
        started = time.process_time()
        result = passlens.run(graph, feeds, seed=seed)
        seconds.append(time.process_time() - started)
        assert result.failure is None, result.failure
        firings = result.firings
    return firings, firings / min(seconds)


def peak_bytes(graph: Graph, trips: int) -> int:
    tracemalloc.start()
    passlens.run(graph, {"n": trips, "x": 1.0})
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


def main() -> int:
    graphs, is_met = loops(), True
    cases = [(name, graph, {"n": 5_000, "x": 1.0}) for name, graph in graphs.items()]
    large = passlens.load(GRAPHS / "random_100k.pb.gz")
    cases.append(
        (
            "random program of 100k nodes",
            large,
            {node.name: 3 for node in large.nodes() if node.op == "Placeholder"},
        )
    )
    for name, graph, feeds in cases:
        for seed in (0, 1):
            firings, per_second = rate(graph, feeds, seed)
            is_met &= per_second >= TARGET_RATE
            print(f"{name:32} seed {seed}  {firings:9,} firings  {per_second:9,.0f} a second")
    for name, graph in graphs.items():
        few, many = peak_bytes(graph, 200), peak_bytes(graph, 20_000)
        is_met &= many <= few * TOLERATED_GROWTH
        print(f"{name:32} peak {few:,} bytes at 200 trips, {many:,} at 20,000")
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
