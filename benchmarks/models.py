"""Real models with borrowed kernels, beside a TensorFlow Session. MTCNN is read from PASSLENS_CORPUS."""

import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from harness import HERE, REPEATS, Result, Spread, at_most, in_fresh_process

import passlens

MODELS = HERE.parent / "tests" / "faults" / "models"


def _case(name: str) -> tuple[Any, dict[str, Any], list[str]]:
    if name != "mtcnn_frozen":
        feeds = {
            f"{key}:0": value for key, value in np.load(MODELS / name / "values.npz").items() if key != "y"
        }
        return passlens.load(MODELS / name / "model.ckpt.meta"), feeds, ["y:0"]
    # Blotches, with thresholds so low that all three networks get boxes to work on.
    image = np.random.default_rng(0).uniform(0, 255, (30, 40, 3)).repeat(8, 0).repeat(8, 1)
    feeds = {"input:0": image, "min_size:0": 40.0, "factor:0": 0.709, "thresholds:0": [0.02, 0.0, 0.0]}
    graph = passlens.load(Path(os.environ["PASSLENS_CORPUS"], "mtcnn_frozen.pb.gz"))
    return graph, feeds, ["prob:0", "box:0", "landmarks:0"]


def first_runs(name: str, passes: str) -> list[float]:
    """Seconds for passlens and for a Session, with their set-up and the checkpoint; and the largest error."""
    from support.real_tensorflow import imported, tensorflow
    from support.running import valued

    graph, feeds, fetches = _case(name)
    converted, tf = passlens.run_pipeline(graph, passes).graph, tensorflow()
    warm_up = valued("x Const", "y Erf x", x=1.0, y={"T": passlens.graph.dtypes.FLOAT32})
    passlens.run(
        warm_up
    )  # Both sides have imported TensorFlow, and made one Session, before the clock starts.
    tf.Session(graph=imported(warm_up)).run("y:0")

    start = time.perf_counter()
    ours = passlens.run(converted, feeds, fetches).values
    middle = time.perf_counter()
    with tf.Session(graph=imported(graph)) as session:
        if graph.info.checkpoint:
            session.run("save/restore_all", {"save/Const:0": str(MODELS / name / "model.ckpt")})
        theirs = session.run(fetches, feeds)
    end = time.perf_counter()
    assert all(each.size and each.shape == ours[key].shape for key, each in zip(fetches, theirs, strict=True))
    error = max(float(abs(ours[key] - each).max()) for key, each in zip(fetches, theirs, strict=True))
    return [middle - start, end - middle, error]


def measure() -> Iterator[Result]:
    for name in ["mtcnn_frozen"] * ("PASSLENS_CORPUS" in os.environ) + ["bn_ref", "rnn_res"]:
        for passes, form in (("check", "as it is"), ("functionalize", "functionalized")):
            runs = [in_fresh_process("models", "first_runs", name, passes) for _ in range(REPEATS)]
            ours, theirs, _ = map(Spread.of, zip(*runs, strict=True))
            beside = f"Session {theirs.text('s')}"
            yield at_most(f"First run of {name}, {form}", ours, round(3 * theirs.median + 1, 2), "s", beside)
            yield at_most("Its largest difference from the Session", max(run[2] for run in runs), 1e-4, "")
