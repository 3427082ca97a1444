"""The largest inputs: a graph of a million nodes, and an ONNX model with 2 GB of external data.

Launches are timed as in `launch`. Memory is the sum of the peaks of the server and of its workers.
The million is ten copies of the 100k graph, each in a name scope of its own. Once its panels are there,
groups are unfolded from the outside in, and then each search is made once.
"""

import gzip
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from harness import REPEATS, Result, Spread, at_most, graph_path, in_fresh_process, memory_megabytes
from interaction import GO, SEARCH, TIMED
from launch import PANELS, Launched, launched, ours

from passlens.formats.protobuf.foreign_schemas import onnx_message
from passlens.graph.schema import message

COPIES = 10
LAYERS, WIDTH = 128, 2048
UNFOLDS = 6
QUERIES = ("Merge", "op:Switch", "copy_7/tower_3", "device:CPU:1", "attr:is_constant=true", "e")
PATIENCE = 120

_LARGEST_FOLDED = """async () => {
  const {current} = await import("./assets/shell/page.js");
  const size = (box) => box.nodes.reduce((sum, bound, at) => sum + (at % 2 ? bound : -bound), 0);
  const folded = current.panes.at(-1).picture.boxes.filter((box) => box.kind === "folded");
  return folded.reduce((a, b) => (size(b) > size(a) ? b : a)).key;
}"""


def write_million(path: str) -> None:
    """Messages that follow each other in a file are merged, so each copy is written by itself."""
    original = gzip.decompress(graph_path("100k").read_bytes())
    with Path(path).open("wb") as file:
        for number in range(COPIES):
            scope, graph_def = f"copy_{number}/", message("GraphDef").FromString(original)
            for node in graph_def.node:
                node.name = scope + node.name
                node.input[:] = [f"^{scope}{x[1:]}" if x[0] == "^" else scope + x for x in node.input[:]]
                if node.op == "Enter":
                    node.attr["frame_name"].s = scope.encode() + node.attr["frame_name"].s
                elif node.op == "Switch" and "_class" in node.attr:
                    groups = node.attr["_class"].list.s
                    groups[:] = [each.replace(b"@", b"@" + scope.encode(), 1) for each in groups]
            file.write(graph_def.SerializeToString())


def write_large_model(path: str) -> None:
    """Residual layers, each with a matrix of 16 MB."""
    model = onnx_message("ModelProto")(ir_version=9, opset_import=[{"version": 18}], graph={"name": "large"})
    graph, last, size, data = model.graph, "x", 4 * WIDTH**2, Path(f"{path}_data")
    with data.open("wb") as file:
        for layer in range(LAYERS):
            scope, place = f"/layers.{layer}/", {"location": data.name, "offset": file.tell(), "length": size}
            file.write(bytes([layer]) * size)
            weights = graph.initializer.add(name=f"layers.{layer}.weight", dims=[WIDTH, WIDTH], data_type=1)
            weights.data_location = weights.EXTERNAL
            for key, value in place.items():
                weights.external_data.add(key=key, value=str(value))
            steps = {
                "MatMul": [last, weights.name],
                "Relu": [f"{scope}MatMul"],
                "Add": [last, f"{scope}Relu"],
            }
            for op, inputs in steps.items():
                graph.node.add(name=scope + op, op_type=op, input=inputs, output=[scope + op])
            last = f"{scope}Add"
    rows = {"tensor_type": {"elem_type": 1, "shape": {"dim": [{"dim_param": "N"}, {"dim_value": WIDTH}]}}}
    graph.input.add(name="x", type=rows)
    graph.output.add(name=last, type=rows)
    Path(path).write_bytes(model.SerializeToString())


def _peak_megabytes(run: Launched) -> float:
    children = (each.read_text().split() for each in Path(f"/proc/{run.pid}/task").glob("*/children"))
    return sum(memory_megabytes(pid=pid) for pid in (run.pid, *(pid for each in children for pid in each)))


def _large_model(path: Path) -> Iterator[Result]:
    seconds, first, later = [], [], []
    for _ in range(REPEATS):
        with launched(ours, path) as run:
            seconds.append(run.seconds_until(run.drawn))
            first.append(_peak_megabytes(run))
            run.page.wait_for_selector("#model-size")
            run.page.wait_for_timeout(3000)  # Shapes are inferred after a second.
            later.append(_peak_megabytes(run))
    yield at_most("2 GB of external data: launch to first picture", Spread.of(seconds), 3, "s")
    yield at_most("The same: memory by then", Spread.of(first), 300, "MB")
    yield Result(
        "The same: memory once it is checked and its shapes are inferred", Spread.of(later).text("MB")
    )


def _unfold_times(run: Launched) -> Iterator[float]:
    """Each is the largest that is folded, so the slowest are among them."""
    opened = []
    for _ in range(UNFOLDS):
        opened.append(run.page.evaluate(_LARGEST_FOLDED))
        yield run.page.evaluate(GO, {"open": ",".join(opened)}) / 1000


def _million(path: Path) -> Iterator[Result]:
    found: defaultdict[str, list[float]] = defaultdict(list)
    for _ in range(REPEATS):
        with launched(ours, path) as run:
            found["progress"].append(run.seconds_until(".notice.progress", PATIENCE))
            found["picture"].append(run.seconds_until(run.drawn, PATIENCE))
            run.seconds_until(PANELS, PATIENCE)
            run.page.evaluate(TIMED)
            found["unfold"].append(max(_unfold_times(run)))
            found["search"].append(max(run.page.evaluate(SEARCH, query) / 1000 for query in QUERIES))
            found["memory"].append(_peak_megabytes(run))
    spreads = {name: Spread.of(values) for name, values in found.items()}
    yield at_most("A million nodes: launch to first picture", spreads["picture"], 20, "s")
    yield Result("The same: launch to progress on the page", spreads["progress"].text("s"))
    yield at_most(f"The same: the slowest of {UNFOLDS} unfolds", spreads["unfold"], 1, "s")
    yield at_most(f"The same: the slowest of {len(QUERIES)} searches", spreads["search"], 1, "s")
    yield at_most("The same: memory after those", spreads["memory"], 2048, "MB")


def measure() -> Iterator[Result]:
    for writer, name, rows in (
        ("write_large_model", "large.onnx", _large_model),
        ("write_million", "million.pb", _million),
    ):
        with tempfile.TemporaryDirectory() as folder:
            in_fresh_process("large", writer, f"{folder}/{name}")
            yield from rows(Path(folder, name))
