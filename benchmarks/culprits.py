"""`passlens bisect` on faults of real optimizers, beside Polygraphy's `debug reduce`. Times are CPU seconds.

Polygraphy is timed if POLYGRAPHY names its program. It is given the feeds that show the fault, every value
that they lead to, and a checking script; and it only reduces the model, without naming a pass.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from harness import HERE, REPEATS, Result, Spread, at_most

FAULTS = HERE.parent / "tests" / "faults" / "optimizers"
PASSLENS = [sys.executable, "-c", "import sys; from passlens.cli.main import main; sys.exit(main())"]

CHECK = """
import sys, numpy as np, onnx, onnxruntime as ort
tool, values, model = sys.argv[1], np.load("values.npz"), onnx.load("polygraphy_debug.onnx")
def run(model, level=ort.GraphOptimizationLevel.ORT_DISABLE_ALL):
    options = ort.SessionOptions()
    options.graph_optimization_level, options.intra_op_num_threads = level, 1
    session = ort.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
    return session.run(None, {each.name: values[each.name] for each in session.get_inputs()})
try:
    expected = run(model)
except Exception:
    sys.exit(0)
if tool == "onnxruntime":
    got = run(model, ort.GraphOptimizationLevel.ORT_ENABLE_EXTENDED)
else:
    module = __import__(tool)
    got = run((getattr(module, "slim", None) or getattr(module, "optimizer", module).optimize)(model))
sys.exit(not all(np.allclose(a, b, rtol=1e-4, atol=1e-5) for a, b in zip(expected, got)))
"""


def timed(words: list[Any], folder: str) -> tuple[float, str]:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, cwd=folder)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, done.stdout


def size_of(path: Path) -> int:
    graphs = [onnx.load(path).graph]
    for graph in graphs:
        graphs += [each.g for node in graph.node for each in node.attribute if each.HasField("g")]
    return sum(node.op_type != "Constant" for graph in graphs for node in graph.node)


def ours(model: Any, outcome: str, *arguments: Any) -> tuple[Spread, str]:
    """The time, and what became of the model."""
    with tempfile.TemporaryDirectory() as folder:
        small = Path(folder, "small.onnx" if str(model).endswith(".onnx") else "small.pb")
        words = [*PASSLENS, "bisect", model, *arguments, "-o", small, "--json"]
        runs = [timed(words, folder) for _ in range(REPEATS)]
        assert all(json.loads(printed)["outcome"] == outcome for _, printed in runs), runs
        left = f"{size_of(Path(model))} nodes to {size_of(small)}" if small.exists() else outcome
    return Spread.of(seconds for seconds, _ in runs), left


def polygraphy(path: Path, case: dict[str, Any]) -> str:
    if "POLYGRAPHY" not in os.environ or case["outcome"] == "same":
        return ""
    model = onnx.shape_inference.infer_shapes(onnx.load(path))
    kinds = {
        e.name: onnx.helper.tensor_dtype_to_np_dtype(e.type.tensor_type.elem_type) for e in model.graph.input
    }
    feeds = {name: np.array(value, kinds[name]) for name, value in case["feeds"].items()}
    model.graph.output.extend(model.graph.value_info)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
    values = dict(zip((each.name for each in session.get_outputs()), session.run(None, feeds), strict=True))
    with tempfile.TemporaryDirectory() as folder:
        np.savez(Path(folder, "values.npz"), **feeds, **values)
        Path(folder, "check.py").write_text(CHECK)
        words = [os.environ["POLYGRAPHY"], "debug", "reduce", path, "-o", "small.onnx"]
        words += ["--check", sys.executable, "check.py", case["optimizer"]]
        seconds = Spread.of(timed(words, folder)[0] for _ in range(REPEATS))
        _, banner = timed([words[0], "--version"], folder)
        version, small = banner.partition("Version: ")[2].split()[0], Path(folder, "small.onnx")
        left = f"{size_of(small)} nodes" if small.exists() else "no result"
        return f"Polygraphy {version}: {seconds.text('s')}, {left}"


def measure() -> Iterator[Result]:
    from huggingface_hub import hf_hub_download

    for path in sorted(FAULTS.glob("*/model.onnx")):
        case = json.loads(path.with_name("case.json").read_text())
        seconds, left = ours(path, case["outcome"], "-p", case["optimizer"])
        yield at_most(f"`bisect`, `{path.parent.name}`: {left}", seconds, 30, "s", polygraphy(path, case))
    model = hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    passes = ["--plugin", FAULTS / "planted.py", "-p", "onnxruntime softmax-axis onnxoptimizer"]
    seconds, left = ours(model, "differs", *passes)
    yield at_most(f"`bisect`, a planted pass on all-MiniLM-L6-v2: {left}", seconds, 120, "s")
    if corpus := os.environ.get("PASSLENS_CORPUS"):
        seconds, left = ours(Path(corpus, "mtcnn_frozen.pb.gz"), "same", "-p", "grappler")
        yield Result(f"`bisect`, Grappler on `mtcnn_frozen`: {left}", seconds.text("s"))
