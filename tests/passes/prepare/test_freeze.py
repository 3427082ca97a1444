import numpy as np
import pytest

import passlens
from passlens.passes.check import problems_of
from support.array_models import building
from support.command import command
from support.converters import CONVERTERS, converted, prepared
from support.needs import needs_tensorflow
from support.real_tensorflow import AS_DEPLOYED, run_in_tensorflow, tensorflow
from support.reference import ROOT

pytestmark = needs_tensorflow
MODELS = ROOT / "tests/faults/models"
each_kind = pytest.mark.parametrize("is_resource", [False, True], ids=["reference", "resource"])


def saved(program, folder, is_resource, functional=False):
    """The graph of `program(tf, x, v)` with its checkpoint, in which `v` is not what it starts as."""
    tf = tensorflow()
    with building(functional), tf.Session() as session:
        v = tf.get_variable("v", initializer=[0.0, 0.0], use_resource=is_resource)
        tf.identity(program(tf, tf.placeholder(tf.float32, [], "x"), v), "y")
        v.load([2.0, 3.0], session)
        tf.train.Saver().save(session, str(folder / "model"))
    return passlens.load(folder / "model.meta")


def value_of(graph, feeds):
    assert [problem for problem in problems_of(graph) if problem.severity == "error"] == []
    got, deployed = (run_in_tensorflow(graph, feeds, ["y:0"], **setting) for setting in ({}, AS_DEPLOYED))
    assert "values" in got, got
    np.testing.assert_allclose(deployed["values"]["y:0"], got["values"]["y:0"], rtol=1e-5)
    return got["values"]["y:0"]


def codes(result):
    return [(problem.severity, problem.code) for problem in result.problems]


def reads_in_a_branch_in_a_loop(tf, x, v):
    def step(i, total):
        return i + 1, total + tf.cond(i < 1, lambda: tf.gather(v, i), lambda: tf.reduce_sum(v))

    return tf.while_loop(lambda i, _: i < 3, step, (0, x))[1]


@each_kind
@pytest.mark.parametrize(
    ("functional", "passes"), [(False, "freeze"), (False, "functionalize freeze"), (True, "freeze")]
)
def test_a_variable_is_frozen_wherever_it_is_read(is_resource, functional, passes, tmp_path):
    result = passlens.run_pipeline(
        saved(reads_in_a_branch_in_a_loop, tmp_path, is_resource, functional), passes
    )
    assert [each for each in codes(result) if each[0] != "note"] == []
    assert value_of(result.graph, {"x:0": 1}) == 13


@each_kind
def test_an_update_that_the_output_reads_keeps_its_variable(is_resource, tmp_path):
    graph = saved(lambda tf, x, v: v.assign_add([x, x]) * 2, tmp_path, is_resource)
    result = passlens.run_pipeline(graph, "freeze{drop_updates=true}", fetches="y:0")
    assert codes(result) == [("warning", "variable-left")]
    assert result.graph.find("v").op != "Const"


def decides_a_branch(tf, x, v):
    return tf.cond(v.assign_add([x, x])[0] > 5, lambda: tf.constant(1.0), lambda: tf.constant(2.0))


def goes_through_another_variable(tf, x, v):
    w = tf.get_variable("w", initializer=[0.0, 0.0], use_resource=True)
    w.load([0.0, 0.0])
    return w.assign(v.assign_add([x, x])) * 2


@each_kind
@pytest.mark.parametrize("program", [decides_a_branch, goes_through_another_variable])
def test_so_does_one_that_reaches_the_output_indirectly(program, is_resource, tmp_path):
    graph = saved(program, tmp_path, is_resource)
    result = passlens.run_pipeline(graph, "freeze{drop_updates=true}", fetches="y:0")
    assert set(codes(result)) == {("warning", "variable-left")}
    assert result.graph.find("v").op != "Const"


@each_kind
def test_a_dropped_update_is_still_reported_when_an_optimizer_removes_its_stub(is_resource, tmp_path):
    def program(tf, x, v):
        def train():
            with tf.control_dependencies([v.assign_sub([x, x])]):
                return -x

        return tf.cond(tf.placeholder(tf.bool, [], "training"), train, lambda: x * 2)

    saved(program, tmp_path, is_resource)
    (tmp_path / "tidy.py").write_text(REMOVES_STUBS)
    words = ["apply", tmp_path / "model.meta", "--fetch", "y:0", "-o", tmp_path / "out.pb", "-p", "freeze"]
    done = command(*words, "--plugin", tmp_path / "tidy.py", "-p", "remove-stubs")
    assert (done.status, "[update-dropped]" in done.err) == (1, True), done
    assert command(*words, "-p", "pin{tensor=training:0 value=false}").status == 0


REMOVES_STUBS = """
import passlens

@passlens.rewrite("remove-stubs")
def remove_stubs(ctx):
    "Bypass what is left of an update."
    graph = ctx.graph
    for node in graph.nodes():
        if node.name in ("cond/AssignSub", "cond/AssignSubVariableOp"):
            for reader in graph.consumers(node):
                graph.update(reader, controls=[src for src in reader.controls if src != node.id])
            graph.remove(node)
"""


@each_kind
def test_an_update_for_the_next_run_is_dropped_only_when_asked(is_resource, tmp_path):
    def program(tf, x, v):
        y = x * v
        with tf.control_dependencies([y]), tf.control_dependencies([v.assign_sub([x, x])]):
            return tf.identity(y)

    graph = saved(program, tmp_path, is_resource)
    assert "drop_updates=true" in passlens.run_pipeline(graph, "freeze", fetches="y:0").problems[0].message
    result = passlens.run_pipeline(graph, "freeze{drop_updates=true}", fetches="y:0")
    assert codes(result) == [("note", "update-dropped")]
    assert value_of(result.graph, {"x:0": 2}).tolist() == [4, 6]


def test_an_update_under_a_training_flag_is_dropped_and_the_flag_named():
    result = passlens.run_pipeline(passlens.load(MODELS / "bn_ref/saved_model"), "freeze")
    assert codes(result) == [("warning", "update-dropped")]
    assert "pin{tensor=is_training:0 value=false}" in result.problems[0].message
    values = np.load(MODELS / "bn_ref/values.npz")
    got = value_of(result.graph, {"x:0": values["x"], "is_training:0": False})
    np.testing.assert_allclose(got, values["y"], rtol=1e-5)


def test_the_outputs_of_a_graph_that_trains_must_be_named(tmp_path):
    def program(tf, x, v):
        tf.train.GradientDescentOptimizer(0.1).minimize(tf.reduce_sum(y := x * v))
        return y

    graph = saved(program, tmp_path, True)
    assert passlens.run_pipeline(graph, "freeze").failure.code == "outputs-unknown"
    assert value_of(passlens.run_pipeline(graph, "freeze{outputs=y}").graph, {"x:0": 2}).tolist() == [4, 6]


@pytest.mark.parametrize("target", list(CONVERTERS))
def test_a_lookup_in_a_branch_converts_once_its_resource_is_frozen(target, tmp_path):
    graph = prepared(saved(reads_in_a_branch_in_a_loop, tmp_path, True), target, ["y:0"])
    assert converted(graph, target, ["x:0"], ["y:0"])({"x:0": np.array(1, "float32")}) == [13]


def test_namesakes_in_two_containers_keep_their_own_values(tmp_path):
    tf = tensorflow()
    with building(), tf.Session() as session:
        variables = {
            name: tf.raw_ops.VariableV2(
                shape=[], dtype=tf.float32, container=name, shared_name="v", name=name
            )
            for name in "ab"
        }
        tf.subtract(*variables.values(), "y")
        session.run([tf.assign(variables["a"], 5), tf.assign(variables["b"], 2)])
        tf.train.Saver(variables).save(session, str(tmp_path / "model"))
    result = passlens.run_pipeline(passlens.load(tmp_path / "model.meta"), "freeze", fetches=["y:0"])
    assert value_of(result.graph, {}) == 3


def test_a_converted_meta_graph_is_saved_as_one_with_its_checkpoint(tmp_path):
    tf, graph = tensorflow(), saved(reads_in_a_branch_in_a_loop, tmp_path, False)
    passlens.save(passlens.run_pipeline(graph, "functionalize").graph, tmp_path / "new.meta")
    with tf.Graph().as_default(), tf.Session() as session:
        saver = tf.train.import_meta_graph(str(tmp_path / "new.meta"), import_scope="a")
        saver.restore(session, str(tmp_path / "new"))
        assert session.run("a/y:0", {"a/x:0": 1}) == 13


def test_a_graph_without_its_checkpoint_is_refused(tmp_path):
    passlens.save(passlens.load(MODELS / "rnn_res/saved_model"), tmp_path / "alone.pb")
    result = passlens.run_pipeline(passlens.load(tmp_path / "alone.pb"), "freeze", fetches="y:0")
    assert result.failure.code == "no-checkpoint"


def test_a_frozen_model_can_be_written_as_a_saved_model(tmp_path):
    assert (
        command("apply", MODELS / "rnn_res/saved_model", "-p", "freeze", "-o", tmp_path / "out").status == 0
    )
    tf, values = tensorflow(), np.load(MODELS / "rnn_res/values.npz")
    with tf.Session(graph=tf.Graph()) as session:
        tf.saved_model.loader.load(session, ["serve"], str(tmp_path / "out"))
        got = session.run("y:0", {"x:0": values["x"], "len:0": values["len"]})
    np.testing.assert_allclose(got, values["y"], atol=1e-6)
