"""Each pass on a large graph: what a user waits for, beside TensorFlow's C++, and how that grows.

A pass is timed as the whole `passlens apply` command, in CPU seconds. Beside TensorFlow, whose time has no
loading in it, an `apply -p frames` is taken off: what is left is the pass, all that follows its stages, and
what its result adds to saving and to exit. Every figure is the median of three. The commands take turns, so
that a slow spell of the host falls on both sides. Each rewrite gets a graph that it changes.
"""

import re
import subprocess
import sys
import tempfile
import time
import timeit
import tracemalloc
from collections.abc import Iterator
from functools import cache
from importlib.metadata import packages_distributions, version
from pathlib import Path

from harness import (
    HERE,
    REPEATS,
    Finished,
    Result,
    Spread,
    against_peer,
    at_most,
    in_fresh_process,
    memory_megabytes,
    repeated,
    run_passlens,
    unpacked,
)

import passlens
from passlens.graph.dtypes import BOOL
from passlens.passes.engine.context import Context
from passlens.passes.engine.presets import PRESETS
from passlens.passes.engine.specs import parse_pipeline
from passlens.passes.engine.stage import run_stage
from passlens.passes.tensorflow.frames import frames_of

BASELINE = "frames"
BESIDE_TENSORFLOW = {"functionalize": 0.3, "partition": 3}
SIZES = SMALL, LARGE = ("10k", "100k")
MOST_GROWTH = 13

_STAGE = re.compile(r"^\S.*: (?:no change|(\+.* nodes).*) \(([\d,]+) ms\)$", re.MULTILINE)
_BUILD = """
import subprocess, sys, tensorflow as tf
lib = tf.sysconfig.get_lib()
flags = tf.sysconfig.get_compile_flags()
subprocess.run(["g++", "-O1", "-w", "-DNDEBUG", *flags, sys.argv[1], "-o", sys.argv[2],
    f"-L{lib}", "-l:libtensorflow_cc.so.2", "-l:libtensorflow_framework.so.2", f"-Wl,-rpath,{lib}",
    "-Wl,--allow-shlib-undefined"], check=True)
"""


def with_training_flag(graph: passlens.Graph) -> None:
    """Every other conditional outside the loops comes to test the new input `is_training`."""
    frames = frames_of(graph)
    pivots = (n for n in graph.nodes() if n.op == "Switch" and n.inputs[0] == n.inputs[1])
    tests = [node.inputs[1] for node in pivots if not frames.of[node.id].parent]
    flag = graph.add("is_training", "Placeholder", attrs={"dtype": BOOL})
    graph.redirect(dict.fromkeys(tests[::2], flag.out()))


def without_some_enters(graph: passlens.Graph) -> None:
    """Every tenth loop invariant is read from outside its loop."""
    for enter in [n for n in graph.nodes() if n.op == "Enter" and n.attr("is_constant", False)][::10]:
        graph.redirect({enter.out(): graph[enter].inputs[0]})
        graph.remove(enter)


def functionalized(graph: passlens.Graph) -> passlens.Graph:
    return passlens.run_pipeline(graph, "functionalize").graph


# Each pass, with what is done to the graph first for it to have work to do.
PASSES = {
    **dict.fromkeys(
        (BASELINE, *BESIDE_TENSORFLOW, "loops", "cond-states", "transfer-control-edges", "check")
    ),
    "prune{outputs=out0}": None,
    "repair": without_some_enters,
    "pin{tensor=is_training value=false}": with_training_flag,
    "lower": functionalized,
}


def input_of(name: str, size: str, folder: str) -> Path:
    prepare = PASSES[name]
    return Path(folder, f"{prepare.__name__ if prepare else 'random'}_{size}.pb")


def write_inputs(size: str, folder: str) -> None:
    source = passlens.load(unpacked(size, folder))
    for name, prepare in PASSES.items():
        if prepare:
            graph = source.fork()
            passlens.save(prepare(graph) or graph, input_of(name, size, folder))


def apply(name: str, size: str, folder: str) -> Finished:
    return run_passlens("apply", input_of(name, size, folder), "-p", name, "-o", Path(folder, "out.pb"))


def in_stages(run: Finished) -> float:
    """The seconds that the command reports for its stages."""
    return sum(int(milliseconds.replace(",", "")) for _, milliseconds in _STAGE.findall(run.output)) / 1000


def edits_of(name: str, run: Finished) -> str:
    edits = "; ".join(nodes for nodes, _ in _STAGE.findall(run.output) if nodes)
    is_rewrite = any(spec.definition.kind == "rewrite" for spec in parse_pipeline(name))
    assert edits or not is_rewrite, f"{name} changed nothing"
    return edits


def bytes_of(name: str, size: str, folder: str) -> int:
    parse_pipeline(name)  # Importing the passes is not part of any of them.
    graph = passlens.load(input_of(name, size, folder))
    tracemalloc.start()
    passlens.run_pipeline(graph, name)
    return tracemalloc.get_traced_memory()[1]


def peak_of_default_pipeline(folder: str) -> float:
    passlens.run_pipeline(passlens.load(input_of(BASELINE, LARGE, folder)), PRESETS["default"].passes)
    return memory_megabytes()


def narration_seconds(name: str, folder: str) -> float:
    """The calls that an unwatched run makes to narrate, times the cost of one.

    Timing the pass with and without them would drown a few percent in noise.
    """
    graph, calls = passlens.load(input_of(name, SMALL, folder)), 0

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
    timer = timeit.Timer(typical, timer=time.process_time, globals=names)
    return calls * repeated(timer.timeit, 10_000).median / 10_000


@cache
def tensorflow_version() -> str:
    return version(packages_distributions()["tensorflow"][0])


def tensorflow_seconds(name: str, folder: str) -> float:
    program = Path(tempfile.gettempdir(), f"passlens-tensorflow-{tensorflow_version()}-pass")
    if not program.exists():
        build = [sys.executable, "-c", _BUILD, HERE / "tensorflow_pass.cc", program]
        subprocess.run(build, check=True, stderr=subprocess.DEVNULL)
    command = [program, input_of(name, LARGE, folder), name]
    return float(subprocess.check_output(command, stderr=subprocess.DEVNULL))


def _beside_tensorflow(runs: dict[str, list[Finished]], folder: str) -> Iterator[Result]:
    """Fills in `runs` for the passes that it times."""
    theirs: dict[str, list[float]] = {name: [] for name in BESIDE_TENSORFLOW}
    for _ in range(REPEATS):
        runs[BASELINE].append(apply(BASELINE, LARGE, folder))
        for name in BESIDE_TENSORFLOW:
            runs[name].append(apply(name, LARGE, folder))
            theirs[name].append(tensorflow_seconds(name, folder))
    baseline = Spread.of(run.seconds for run in runs[BASELINE]).median
    for name, target in BESIDE_TENSORFLOW.items():
        ours = Spread.of(run.seconds - baseline for run in runs[name])
        title, peer = f"`{name}`, {LARGE}, less `{BASELINE}`", f"TensorFlow {tensorflow_version()}"
        yield against_peer(title, ours, peer, Spread.of(theirs[name]), target, "s")


def _each_pass(runs: dict[str, list[Finished]], folder: str) -> Iterator[Result]:
    shares = {}
    for name, known in runs.items():
        large = known or [apply(name, LARGE, folder) for _ in range(REPEATS)]
        whole, staged = Spread.of(run.seconds for run in large), Spread.of(map(in_stages, large))
        peak = Spread.of(run.megabytes for run in large).median
        ours = f"{whole.text('s')}, of which the pass {staged.text('s')}; {peak:,.0f} MB"
        yield Result(f"`apply -p {name}`, {LARGE}", ours, edits_of(name, large[0]))

        small = Spread.of(in_stages(apply(name, SMALL, folder)) for _ in range(REPEATS)).median
        few, many = (in_fresh_process("pass_times", "bytes_of", name, size, folder) for size in SIZES)
        growth = staged.median / small, many / few
        ours = "time {:.1f} ×, memory {:.1f} ×".format(*growth)
        yield Result(f"Its growth from {SMALL}", ours, "", f"{MOST_GROWTH} ×", max(growth) <= MOST_GROWTH)
        shares[name] = 100 * narration_seconds(name, folder) / small
    worst = max(shares, key=shares.__getitem__)
    yield at_most(f"Unwatched steps, at worst (`{worst}`)", shares[worst], 10, "%")


def measure() -> Iterator[Result]:
    runs: dict[str, list[Finished]] = {name: [] for name in PASSES}
    with tempfile.TemporaryDirectory() as folder:
        for size in SIZES:
            in_fresh_process("pass_times", "write_inputs", size, folder)
        yield from _beside_tensorflow(runs, folder)
        yield from _each_pass(runs, folder)
        peak = in_fresh_process("pass_times", "peak_of_default_pipeline", folder)
    yield at_most(f"Peak memory, {LARGE}, default pipeline", peak / 1024, 1.5, "GB")
