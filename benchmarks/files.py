"""Whole processes on files: a quick check, a large frozen model, and a large text file."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from google.protobuf import text_format
from harness import HERE, Result, at_most, graph_path, in_fresh_process, memory_megabytes, repeated

import passlens
from passlens.graph.schema import message

MODEL_MEGABYTES = 500


def _check_seconds() -> float:
    start = time.monotonic()
    command = [sys.executable, HERE.parent / "app.py", "check", HERE.parent / "sample_graphs" / "tour.pbtxt"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.monotonic() - start


def write_frozen_model(path: str) -> None:
    graph_def, last = message("GraphDef")(), "x"
    graph_def.node.add(name=last, op="Placeholder").attr["dtype"].type = 1
    for layer in range(MODEL_MEGABYTES // 4):
        weights = graph_def.node.add(name=f"layer{layer}/w", op="Const")
        weights.attr["dtype"].type = 1
        tensor = weights.attr["value"].tensor
        tensor.dtype, tensor.tensor_content = 1, bytes([layer]) * 2**22
        for _ in range(2):
            tensor.tensor_shape.dim.add(size=1024)
        graph_def.node.add(name=f"layer{layer}/y", op="MatMul", input=[last, weights.name]).attr["T"].type = 1
        last = f"layer{layer}/y"
    Path(path).write_bytes(graph_def.SerializeToString())


def peak_while_open(path: str) -> float:
    """The app, up to the picture of the default pipeline's last stage."""
    page = passlens.wsgi_app([path]).test_client().post("/api/page", json={"stage": "end"}).json
    assert page["panes"], page
    return memory_megabytes()


def measure() -> Iterator[Result]:
    yield at_most("`passlens check`, small file", repeated(_check_seconds, times=9), 0.4, "s")
    with tempfile.TemporaryDirectory() as folder:
        model, text = f"{folder}/frozen.pb", Path(folder, "graph.pbtxt")
        in_fresh_process("files", "write_frozen_model", model)
        peak = in_fresh_process("files", "peak_while_open", model)
        yield at_most(
            f"Peak memory, {MODEL_MEGABYTES} MB frozen model", peak / MODEL_MEGABYTES, 3, "× its size"
        )

        passlens.save(passlens.load(graph_path("100k")), text)
        start = time.process_time()
        passlens.load(text)
        middle = time.process_time()
        text_format.Parse(text.read_text(), message("GraphDef")())
        beside = f"protobuf's parser alone {time.process_time() - middle:.1f} s"
        yield Result(
            f"Loading {text.stat().st_size / 2**20:.0f} MB of text", f"{middle - start:.1f} s", beside
        )
