"""Kernels and weights from TensorFlow, and what a graph must never be able to do through them."""

import os
import shutil

import numpy as np
import pytest

import passlens
from passlens import Opaque
from passlens.dialects.effects import is_stateful
from passlens.dialects.tensorflow.ops import builtin_ops
from passlens.graph import dtypes
from passlens.graph.tensors import from_array
from passlens.isolation import extras, worker
from passlens.passes.type_inference import infer_types
from passlens.runtime import borrowing
from passlens.runtime.frameworks import tensorflow_kernels
from passlens.runtime.frameworks.checkpoints import variable_values
from passlens.runtime.frameworks.tensorflow_allowed import ALLOWED_OPS
from passlens.runtime.frameworks.tensorflow_shapes import infer_shapes
from support.command import command
from support.needs import load_public, needs_tensorflow
from support.real_tensorflow import run_in_tensorflow, tensorflow
from support.reference import ROOT
from support.running import valued

MODELS = ROOT / "tests" / "faults" / "models"
FLOAT = {"T": dtypes.FLOAT32}


def model(name, file="model.ckpt.meta"):
    feeds = dict(np.load(MODELS / name / "values.npz"))
    return passlens.load(MODELS / name / file), feeds, feeds.pop("y")


def erf_of_one():
    return valued("x Const", "y Erf x", x=1.0, y=FLOAT)


@needs_tensorflow
@pytest.mark.parametrize("passes", ["check", "functionalize", "prune"])
@pytest.mark.parametrize("file", ["model.ckpt.meta", "saved_model"])
@pytest.mark.parametrize("name", ["bn_ref", "rnn_res"])
def test_models_give_their_recorded_values(name, file, passes):
    graph, feeds, wanted = model(name, file)
    result = passlens.run(passlens.run_pipeline(graph, passes, fetches=["y"]).graph, feeds, "y")
    assert (result.failure, result.warnings) == (None, [])
    np.testing.assert_allclose(result.values["y"], wanted, atol=1e-5)


@needs_tensorflow
def test_mtcnn_gives_a_sessions_values():
    graph, fetches = load_public("mtcnn_frozen.pb.gz"), ["prob:0", "box:0", "landmarks:0"]
    image = np.random.default_rng(0).uniform(0, 255, (12, 12, 3)).repeat(6, 0).repeat(6, 1)
    feeds = {"input:0": image, "min_size:0": 24.0, "factor:0": 0.7, "thresholds:0": [0.0, 0.0, 0.0]}
    wanted = run_in_tensorflow(graph, feeds, fetches)["values"]
    assert wanted["box:0"].size
    for each in (graph, passlens.run_pipeline(graph, "functionalize").graph):
        for name, value in passlens.run(each, feeds, fetches).values.items() or pytest.fail("the run failed"):
            np.testing.assert_allclose(value, wanted[name], rtol=1e-4, atol=1e-4)


@needs_tensorflow
def test_without_fetches_no_initializer_overwrites_the_checkpoint():
    graph, feeds, wanted = model("rnn_res")
    result = passlens.run(graph, feeds)
    assert result.variables == {}
    np.testing.assert_allclose(result.values["y:0"], wanted, atol=1e-5)


@needs_tensorflow
def test_a_zipped_saved_model_of_tensorflow_2(tmp_path):
    tf = tensorflow().compat.v2
    module = tf.Module()
    module.first, module.second = tf.Variable([1.0, 2.0], name="w"), tf.Variable([0.5, 0.25], name="w")
    module.f = tf.function(lambda x: tf.math.erf(x * module.first - module.second), [tf.TensorSpec([2])])
    tf.saved_model.save(module, str(tmp_path / "model"), module.f)
    graph = passlens.load(shutil.make_archive(tmp_path / "packed [1]", "zip", tmp_path, "model"))
    (value,) = passlens.run(graph, {"serving_default_x": [1, 1]}).values.values()
    np.testing.assert_allclose(value, module.f([1.0, 1.0]).numpy(), rtol=1e-6)


@needs_tensorflow
def test_partitioned_and_renamed_variables(tmp_path):
    tf, whole = tensorflow(), np.arange(12, dtype="float32").reshape(4, 3)
    with tf.Graph().as_default(), tf.Session() as session:
        parts = tf.get_variable(
            "w",
            shape=(4, 3),
            initializer=lambda shape, dtype, partition_info: whole[partition_info.var_offset[0] :][:2],
            partitioner=tf.fixed_size_partitioner(2),
        )
        saver = tf.train.Saver({"w": parts, "other name": tf.Variable(7, name="n")})
        session.run(tf.global_variables_initializer())
        saver.save(session, str(tmp_path / "m"))
    values = {k: v.tolist() for k, v in variable_values(passlens.load(tmp_path / "m.meta")).items()}
    assert values == {"w/part_0": whole[:2].tolist(), "w/part_1": whole[2:].tolist(), "n": 7}


@needs_tensorflow
def test_a_damaged_checkpoint_is_a_warning(tmp_path):
    shutil.copytree(MODELS / "rnn_res", tmp_path / "m", copy_function=shutil.copyfile)
    (tmp_path / "m" / "model.ckpt.data-00000-of-00001").write_bytes(b"x" * 512)
    result = passlens.run(passlens.load(tmp_path / "m" / "model.ckpt.meta"), model("rnn_res")[1], "y")
    assert [warning.code for warning in result.warnings] == ["checkpoint-unread"]
    assert type(result.values["y"]) is Opaque


@needs_tensorflow
def test_a_borrowed_kernels_error_fails_the_run_in_one_line():
    failure = passlens.run(valued("x Const", "y MatrixInverse x", x=1.0, y=FLOAT)).failure
    assert failure.code == "kernel-error" and "rank >= 2" in failure.message and len(failure.message) < 200


@needs_tensorflow
def test_an_op_that_tensorflow_cannot_run_here_is_opaque():
    result = passlens.run(valued("x Const", "y Erf x", x=1, y={"T": dtypes.INT32}))
    assert type(result.values["y:0"]) is Opaque and result.warnings[0].code == "no-kernel"


@needs_tensorflow
def test_dropout_that_keeps_everything_gives_numbers():
    lines = ("x Placeholder", "sizes Shape x", "keep Const", "dropout/noise RandomUniform sizes")
    more = ("sum AddV2 keep dropout/noise", "mask Floor sum", "y Mul x mask", "other RandomUniform sizes")
    kind = {"dtype": dtypes.FLOAT32, "T": dtypes.INT32}
    graph = valued(*lines, *more, keep=1.0, other=kind, **{"dropout/noise": kind})
    values = passlens.run(graph, {"x": np.arange(5000, dtype="float32")}).values
    assert values["y:0"].tolist() == list(range(5000)) and type(values["other:0"]) is Opaque


def test_without_tensorflow_one_line_says_what_would_give_numbers(monkeypatch):
    monkeypatch.setenv("PASSLENS_BORROW", "1")
    monkeypatch.setattr(extras, "_can_import", lambda module: False)
    ran = command("run", MODELS / "bn_ref" / "saved_model", "--fetch", "y", "--feed", "is_training=false")
    (line,) = ran.err.splitlines()
    assert ran.status == 0 and "‹" in ran.out
    assert "Conv2D" in line and "checkpoint" in line and line.endswith("pip install 'passlens[tensorflow]'")


def test_small_graphs_and_opaque_inputs_start_no_framework(monkeypatch):
    monkeypatch.setenv("PASSLENS_BORROW", "1")
    monkeypatch.setattr(tensorflow_kernels, "in_worker", lambda *_, **__: pytest.fail("it was started"))
    assert passlens.run(valued("x Const", "y Neg x", x=1.0, y=FLOAT)).values == {"y:0": -1}
    assert type(passlens.run(valued("x Placeholder", "y Erf x", y=FLOAT)).values["y:0"]) is Opaque
    assert passlens.verify(erf_of_one(), erf_of_one()).outcome == "same"


def test_a_kernels_crash_fails_the_run_and_leaves_the_server_up(monkeypatch, tmp_path):
    extra = extras.Extra("test", "Python", "json")
    kernels = [lambda inputs, waiting: worker.in_worker(extra, os.abort)]
    monkeypatch.setenv("PASSLENS_BORROW", "1")
    monkeypatch.setitem(borrowing.LENDERS, "tensorflow", borrowing.Lender(extra, lambda *_: kernels[0]))
    passlens.save(erf_of_one(), tmp_path / "g.pb")
    client = passlens.wsgi_app([tmp_path / "g.pb"]).test_client()

    def ending(seed):
        return str(
            client.post("/api/step", json={"mode": "run", "stage": 0, "step": "end", "seed": seed}).json
        )

    assert "Python crashed" in ending(0)
    kernels[0] = lambda inputs, waiting: [np.asarray(worker.in_worker(extra, abs, -42))]
    assert "y:0 = 42" in ending(1)


def test_the_allowed_ops_are_pure_and_name_no_file_or_function():
    graph = valued("x NoOp")
    assert [op for op in ALLOWED_OPS if is_stateful(graph, graph.nodes()[0]._replace(op=op))] == []
    words = ("file", "path", "url", "source", "token", "module", "target", "memory_region")
    for op in ALLOWED_OPS:
        definition = builtin_ops()[op]
        texts = [each.name for each in definition.attr if "string" in each.type]
        texts += [each.name for each in definition.input_arg if each.type == dtypes.STRING]
        assert not [name for name in texts if any(word in name for word in words)], op
        assert not [each for each in definition.attr if "func" in each.type], op


def hostile_graph(folder):
    def text(value):
        return {"dtype": dtypes.STRING, "value": from_array(value, dtypes.STRING)}

    floats = (dtypes.FLOAT32,)
    return valued(
        *(
            "secret Const",
            "new Const",
            "pattern Const",
            "prefix Const",
            "key Const",
            "whole Const",
            "x Const",
        ),
        *("read ReadFile secret", "write WriteFile new key", "list MatchingFiles pattern", "abort Abort"),
        *("python PyFunc x", "stateless PyFuncStateless x", "eager EagerPyFunc x", "mapped ImmutableConst"),
        *("restore RestoreV2 prefix key whole", "save SaveV2 new key whole x", "debug DebugIdentity x"),
        secret=text(str(folder / "secret")),
        new=text(str(folder / "new")),
        pattern=text(str(folder / "*")),
        prefix=text(str(MODELS / "rnn_res" / "model.ckpt")),
        key=text(["b"]),
        whole=text([""]),
        x=1.0,
        **{
            name: {"token": "pyfunc_0", "Tin": floats, "Tout": floats}
            for name in ("python", "stateless", "eager")
        },
        restore={"dtypes": floats},
        save={"dtypes": floats},
        mapped={"dtype": dtypes.FLOAT32, "memory_region_name": str(folder / "secret")},
        debug=FLOAT | {"debug_urls": (f"file://{folder}/debug",)},
    )


@needs_tensorflow
def test_a_graph_touches_nothing_when_opened_run_or_verified(tmp_path, monkeypatch):
    (folder := tmp_path / "folder").mkdir()
    (folder / "secret").write_text("classified")
    passlens.save(hostile_graph(folder), tmp_path / "g.pb")
    monkeypatch.setattr(worker._Worker, "ask", lambda *_: pytest.fail("the graph reached TensorFlow"))
    graph = passlens.load(tmp_path / "g.pb")
    result = passlens.run(graph)
    assert result.failure is None and len(result.values) == 11
    assert {type(value) for value in result.values.values()} == {Opaque, type(None)}
    assert not any(borrowing.can_borrow(graph, node) for node in graph.nodes())
    changed = graph.fork()
    changed.set_input(graph.find("read"), 0, graph.tensor("pattern"))
    assert passlens.verify(graph, changed).outcome != "same"  # Unproved, so that it runs both.
    assert [path.name for path in folder.iterdir()] == ["secret"]


@needs_tensorflow
@pytest.mark.parametrize("infer", [infer_shapes, infer_types])
def test_inferring_shapes_runs_no_op_that_touches_a_file(tmp_path, infer):
    """TensorFlow works out the value of a shape operand, if it can."""
    graph = valued(
        *("x Const", "size Const", "debug DebugIdentity size", "y Reshape x debug"),
        x=1.0,
        size={"dtype": dtypes.INT32, "value": from_array([1], dtypes.INT32)},
        debug={"T": dtypes.INT32, "tensor_name": "size:0", "debug_urls": (f"file://{tmp_path}/debug",)},
        y=FLOAT | {"Tshape": dtypes.INT32},
    )
    infer(graph)
    assert not list(tmp_path.iterdir())


def test_only_allowed_ops_and_declared_attributes_reach_tensorflow():
    graph = valued("x Const", "y Mine x", x=1.0, y=FLOAT).fork()
    assert tensorflow_kernels.kernel_for(graph, graph.find("y")) is None
    graph = valued("x Const", "y Erf x", x=1.0, y=FLOAT | {"_XlaMustCompile": True, "_kernel": "other"})
    sent = tensorflow_kernels._graph_of_one_node(graph, graph.find("y"), [dtypes.FLOAT32])
    assert b"Erf" in sent and b"_Xla" not in sent and b"_kernel" not in sent
