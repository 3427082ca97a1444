"""Each pass alone: beside TensorFlow's C++, its growth with the graph, and the cost of unwatched steps.

Times are CPU seconds in a fresh process, so no analysis is cached from an earlier pass. Runs on a shared
host differ by a quarter or more, so each time is the median of three, for TensorFlow too.
"""

import statistics
import subprocess
import sys
import tempfile
import time
import timeit
import tracemalloc
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from harness import HERE, Result, at_most, graph_path, in_fresh_process, memory_megabytes, unpacked

import passlens
from passlens.passes.engine.context import Context
from passlens.passes.engine.presets import PRESETS
from passlens.passes.engine.specs import parse_pipeline
from passlens.passes.engine.stage import run_stage

BESIDE_TENSORFLOW = {"functionalize": 0.4, "partition": 3}
# Each pass, with what must run first for it to have work to do.
PASSES = {
    **dict.fromkeys(
        ("loops", "frames", "cond-states", "transfer-control-edges", "partition", "functionalize"), ""
    ),
    **dict.fromkeys(("check", "repair", "pin", "prune{outputs=out0}"), ""),
    "lower": "functionalize",
}
MOST_GROWTH = 13
REPEATS = 3

_BUILD = """
import subprocess, sys, tensorflow as tf
lib = tf.sysconfig.get_lib()
flags = tf.sysconfig.get_compile_flags()
subprocess.run(["g++", "-O1", "-w", "-DNDEBUG", *flags, sys.argv[1], "-o", sys.argv[2],
    f"-L{lib}", "-l:libtensorflow_cc.so.2", "-l:libtensorflow_framework.so.2", f"-Wl,-rpath,{lib}",
    "-Wl,--allow-shlib-undefined"], check=True)
"""


def _input_for(size: str, name: str) -> passlens.Graph:
    parse_pipeline(name)  # Importing the passes is not part of any of them.
    return passlens.run_pipeline(passlens.load(graph_path(size)), PASSES[name]).graph


def seconds_of(size: str, name: str) -> float:
    graph = _input_for(size, name)
    start = time.process_time()
    result = passlens.run_pipeline(graph, name)
    assert not result.failure, result.failure
    return time.process_time() - start


def bytes_of(size: str, name: str) -> int:
    graph = _input_for(size, name)
    tracemalloc.start()
    passlens.run_pipeline(graph, name)
    return tracemalloc.get_traced_memory()[1]


def peak_of_default_pipeline() -> float:
    passlens.run_pipeline(passlens.load(graph_path("100k")), PRESETS["default"].passes)
    return memory_megabytes()


def unwatched_share(name: str) -> float:
    """The calls that an unwatched run makes to narrate, times the cost of one, over the pass's time.

    Timing the pass with and without them would drown a few percent in noise.
    """
    graph, calls = _input_for("10k", name), 0

    def count_calls(narrator: Context) -> None:
        for method in ("step", "phase"):

            def counted(
                *args: object, _plain: object = getattr(narrator, method), **kwargs: object
            ) -> object:
                nonlocal calls
                calls += 1
                return _plain(*args, **kwargs)

            setattr(narrator, method, counted)

    for spec in parse_pipeline(name):
        graph = run_stage(graph, spec, watch=count_calls).after
    names = {"ctx": Context(graph), "graph": graph, "node": graph.nodes()[0]}
    typical = 'with ctx.phase("{}", node): ctx.step("{} {}", graph[node], node.in_edges(), kind="x")'
    return calls * min(timeit.repeat(typical, globals=names, number=1000)) / 1000 / _median("10k", name)


@cache
def _median(size: str, name: str) -> float:
    return statistics.median(in_fresh_process("pass_times", "seconds_of", size, name) for _ in range(REPEATS))


def _beside_tensorflow() -> Iterator[Result]:
    source, program = HERE / "tensorflow_pass.cc", Path(tempfile.gettempdir(), "passlens-tensorflow-pass")
    if not program.exists():
        subprocess.run([sys.executable, "-c", _BUILD, source, program], check=True, stderr=subprocess.DEVNULL)
    with tempfile.TemporaryDirectory() as folder:
        for name, target in BESIDE_TENSORFLOW.items():
            command = [program, unpacked("100k", folder), name]
            runs = (subprocess.check_output(command, stderr=subprocess.DEVNULL) for _ in range(REPEATS))
            theirs = statistics.median(map(float, runs))
            ratio = _median("100k", name) / theirs
            ours = f"{_median('100k', name):.2f} s ({ratio:.2f} ×)"
            yield Result(
                f"`{name}`, 100k", ours, f"TensorFlow {theirs:.2f} s", f"{target} ×", ratio <= target
            )


def measure() -> Iterator[Result]:
    yield from _beside_tensorflow()
    for name in PASSES:
        small, large = (_median(size, name) for size in ("10k", "100k"))
        few, many = (in_fresh_process("pass_times", "bytes_of", size, name) for size in ("10k", "100k"))
        growth = f"time {large / small:.1f} × ({large:.2f} s), memory {many / few:.1f} ×"
        met = max(large / small, many / few) <= MOST_GROWTH
        yield Result(f"Growth of `{name}`, 10k to 100k", growth, "", f"{MOST_GROWTH} ×", met)
    shares = {name: 100 * unwatched_share(name) for name in PASSES}
    worst = max(shares, key=lambda name: shares[name])
    yield at_most(f"Unwatched steps, at worst (`{worst}`)", shares[worst], 10, "%")
    peak = in_fresh_process("pass_times", "peak_of_default_pipeline")
    yield at_most("Peak memory, 100k, default pipeline", peak / 1024, 1.5, "GB")
