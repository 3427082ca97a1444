"""`diff` compares what lies outside the graphs, or says that it did not."""

import shutil

import numpy as np
import pytest

import passlens
from passlens.graph.tensors import to_array
from passlens.graph.values import Shape
from passlens.isolation.extras import Extra
from support.command import command
from support.dumps import compared
from support.needs import needs_tensorflow
from support.real_tensorflow import tensorflow
from support.reference import ROOT


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    """SavedModels of one graph, by the value of one weight."""
    tf, folder = tensorflow(), tmp_path_factory.mktemp("models")
    with tf.Graph().as_default(), tf.Session() as session:
        x, w, b = (
            tf.placeholder("float32", [2], "x"),
            tf.Variable([1.0, 2.0], name="w"),
            tf.Variable(3.0, name="b"),
        )
        y, saver = tf.add(x * w, b, "y"), tf.train.Saver()
        session.run(tf.global_variables_initializer())
        for name, value in {"one": 2, "same": 2, "other": 5}.items():
            w.load([1, value], session)
            builder = tf.saved_model.Builder(str(folder / name))
            signature = tf.saved_model.predict_signature_def({"x": x}, {"y": y})
            builder.add_meta_graph_and_variables(session, ["serve"], {"main": signature}, saver=saver)
            builder.save()
    return folder


@needs_tensorflow
def test_a_weight_that_differs_in_the_checkpoint_is_a_change(models):
    [change] = passlens.diff(passlens.load(models / "one"), passlens.load(models / "other")).changed
    [(what, old, new)] = change.details
    assert (change.new.name, what) == ("w", "weight")
    np.testing.assert_array_equal([to_array(old), to_array(new)], [[1, 2], [1, 5]])
    assert command("diff", models / "one", models / "other").status == 1


@needs_tensorflow
def test_compare_marks_the_variable_whose_weight_differs(models):
    stage = compared(passlens.load(models / "one"), passlens.load(models / "other"))
    assert [new.name for _, new in stage.changes.changed.values()] == ["w"]
    assert stage.after.info.checkpoint is not stage.before.info.checkpoint


@needs_tensorflow
def test_equal_checkpoints_are_the_same(models):
    assert command("diff", models / "one", models / "same")[:2] == (0, "The graphs are the same.\n")


@needs_tensorflow
def test_a_missing_checkpoint_is_named(models, tmp_path):
    shutil.copy(models / "other/saved_model.pb", tmp_path)
    outcome = command("diff", models / "one", tmp_path)
    assert "in all that was compared" in outcome.out
    assert "Not compared: the values of `w` and 1 more variable, because only one graph" in outcome.out


@needs_tensorflow
def test_without_tensorflow_the_checkpoints_are_said_to_be_unread(models, monkeypatch):
    monkeypatch.setattr(Extra, "is_installed", False)
    [text] = command("diff", models / "one", models / "other", "--json").json["not_compared"]
    assert "checkpoints" in text and "pip install" in text


def test_constants_with_no_values_are_named():
    graph = passlens.Graph()
    graph.add("w", "Const", attrs={"_missing_value_shape": Shape((2,))})
    assert passlens.diff(graph, graph).not_compared == ["the values of `w`, which a file leaves out"]


def test_inferred_shapes_differ_only_on_request():
    old = passlens.load(ROOT / "sample_graphs/tour.pbtxt")
    new = old.fork()
    new.update(new.find("x"), attrs=new.find("x").attrs.updated(_output_shapes=(Shape(()),)))
    assert not passlens.diff(old, new)
    assert [change.new.name for change in passlens.diff(old, new, types=True).changed] == ["x"]
