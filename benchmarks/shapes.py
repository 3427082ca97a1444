"""Shapes that break naive code, each at two sizes. Every figure is the median of three fresh processes.

The first five go through the presets `default` and `functionalize`, and are drawn: in wall-clock time, since
the layout runs in a worker. The others are one command each, in CPU time and in the memory that it adds.
Neither kind counts starting Python and importing.
"""

import tempfile
import time
from collections.abc import Iterator
from contextlib import redirect_stdout
from io import StringIO

from harness import REPEATS, Result, Spread, in_fresh_process, memory_megabytes, repeated

import passlens
from passlens.cli.main import main
from passlens.graph.dtypes import BOOL, FLOAT32
from passlens.passes.engine.presets import PRESETS
from passlens.views.drawing.picture import draw_stage
from support import awkward_shapes, large_control_flow

DRAWN = {
    "A chain of 100k nodes": ("chain", 100_000),
    "One node with 50k consumers": ("fan_out", 50_000),
    "5,000 conds in sequence": ("conds_in_a_row", 20_000),
    "200 levels of nesting": ("nested_conds", 800),
    "20k nodes with no name scopes": ("no_scopes", 20_000),
}
PIPELINES = ("default", "functionalize")
COMMANDS = {
    "`lower` on a Case of 4,000 branches": ("lower", large_control_flow.wide_case, 4000),
    "`analyze` on 2,000 loop variables that read one sum": ("analyze", large_control_flow.shared_sum, 2000),
    "`analyze` on loops nested 900 deep": ("analyze", large_control_flow.nested_loops, 900),
    "`lower` on conditionals nested 1,000 deep": ("lower", large_control_flow.nested_ifs, 1000),
}
_TINY = 2
SCALE = 5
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
        for preset in PIPELINES:
            result = passlens.run_pipeline(graph, PRESETS[preset].passes)
            assert not result.failure, result.failure
            draw_stage(result.stages[-1], "after")
    return time.monotonic() - start


def _drawn() -> Iterator[Result]:
    for title, (shape, size) in DRAWN.items():
        small, large = (
            repeated(in_fresh_process, "shapes", "seconds_of", shape, nodes)
            for nodes in (size // SCALE, size)
        )
        growth = large.median / small.median
        ours = f"{large.text('s')}, {growth:.1f} × that of a fifth the size"
        yield Result(title, ours, "", f"{NEAR_LINEAR} ×", growth <= NEAR_LINEAR)


def cost_of(command: str, folder: str, size: int) -> tuple[float, float]:
    """Seconds and megabytes."""
    for each in (_TINY, size):  # The first round loads the code.
        source, target = f"{folder}/{each}.pb", f"{folder}/out.pb"
        words = (
            ["analyze", source] if command == "analyze" else ["apply", source, "-p", command, "-o", target]
        )
        start, held = time.process_time(), memory_megabytes("VmRSS")
        with redirect_stdout(StringIO()):
            assert main(words) == 0
    return time.process_time() - start, memory_megabytes() - held


def _commands() -> Iterator[Result]:
    for title, (command, shape, size) in COMMANDS.items():
        with tempfile.TemporaryDirectory() as folder:
            for each in (_TINY, size // SCALE, size):
                passlens.save(shape(each), f"{folder}/{each}.pb")
            small, large = (_spreads(command, folder, each) for each in (size // SCALE, size))
        growth = [many.median / few.median for few, many in zip(small, large, strict=True)]
        ours = f"{large[0].text('s')}, {large[1].text('MB')}"
        beside = "time {:.1f} ×, memory {:.1f} × that of a fifth the size".format(*growth)
        yield Result(title, ours, beside, f"{NEAR_LINEAR} ×", max(growth) <= NEAR_LINEAR)


def _spreads(command: str, folder: str, size: int) -> list[Spread]:
    costs = [in_fresh_process("shapes", "cost_of", command, folder, size) for _ in range(REPEATS)]
    return [Spread.of(column) for column in zip(*costs, strict=True)]


def measure() -> Iterator[Result]:
    yield from _drawn()
    yield from _commands()
