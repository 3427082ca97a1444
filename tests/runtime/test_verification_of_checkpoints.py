"""Two SavedModels with the same nodes may still differ, in their weights or in their signatures."""

import pytest

import passlens
from support.needs import needs_tensorflow

pytestmark = needs_tensorflow


@pytest.fixture
def export(tmp_path):
    tf = pytest.importorskip("tensorflow").compat.v1

    def export(weight=1.0, spare=1.0, inputs="xy", output="a"):
        folder = tmp_path / str(len(list(tmp_path.iterdir())))
        with tf.Graph().as_default(), tf.Session() as session:
            tensors = {name: tf.placeholder(tf.float32, [2], name) for name in "xy"}
            used, unused = (tf.Variable(0.0, name=name) for name in ("used", "unused"))
            tensors["a"] = tf.subtract(tensors["x"] * used, tensors["y"], name="a")
            tensors["b"] = tf.negative(tensors["a"], name="b")
            for variable, value in ((used, weight), (unused, spare)):
                session.run(variable.initializer, {variable.initial_value: value})
            fed = {key: tensors[name] for key, name in zip("pq", inputs, strict=True)}
            tf.saved_model.simple_save(session, str(folder), fed, {"out": tensors[output]})
        return passlens.load(folder)

    return export


def test_each_model_runs_on_its_own_checkpoint(export):
    model = export()
    assert passlens.verify(model, export()).proved
    assert passlens.verify(model, export(spare=2.0)).proved
    retrained = passlens.verify(model, export(weight=2.0))
    assert (retrained.outcome, retrained.nodes[0]) == ("differs", "used")
    nudged = passlens.verify(model, export(weight=1.0000001))
    assert (nudged.outcome, nudged.nodes) == ("inconclusive", ("used",))


@pytest.mark.parametrize(("change", "key"), [({"inputs": "yx"}, "p"), ({"output": "b"}, "out")])
def test_a_signature_that_names_other_tensors_is_not_the_same(export, change, key):
    before, after = export(), export(**change)
    verdict = passlens.verify(before, after)
    assert verdict.outcome == "inconclusive" and f"‘{key}’ in the signature" in verdict.summary
    assert passlens.verify(before, after, fetches="a").proved
