"""The recorded cases and the public models, converted and then run."""

import numpy as np
import pytest

import passlens
from passlens import runtime
from passlens.dialects.effects import is_stateful
from passlens.passes.tensorflow.colocation_names import colocation_targets
from support.execution import assert_runs_as_recorded, assert_same_results
from support.faults import applied, errors_of
from support.needs import load_public, needs_tensorflow
from support.outline import outline, raw_control_flow
from support.real_tensorflow import assert_gives_recorded_results, imported, run_in_tensorflow, tensorflow
from support.reference import answered, each_case, expected, load_case

runnable = each_case(lambda case: not case.startswith("bad_"))
MODELS = [
    "impala_agent.pbtxt.gz",
    "rexgym_ppo_walk.meta.gz",
    "ssd300_train.pbtxt.gz",
    "tfnet_lstm_crf_ner.meta.gz",
]


def stateful_ids(graph):
    nodes = (node for node in graph.all_nodes() if node.op not in ("If", "While", "VariableV2"))
    return sorted(node.id for node in nodes if is_stateful(graph, node) and "assert_live" not in node.name)


@runnable
def test_all_is_converted_with_tensorflow_s_outline_and_every_stateful_node_once(case):
    graph = load_case(case)
    converted = applied(graph, "functionalize")
    assert raw_control_flow(converted) == errors_of(converted) == []
    assert stateful_ids(converted) == stateful_ids(graph)
    if answered(case, "functionalize"):
        assert outline(converted) == expected(case)["functionalize"]["outline"]


@each_case(lambda case: not case.startswith("bad_") and case != "cond_control_out")
def test_the_result_runs_as_recorded(case):
    assert_runs_as_recorded(applied(load_case(case), "functionalize"), case, seeds=(1,))


def test_a_dead_fetch_still_fails_and_spares_the_other_fetch():
    graph = applied(load_case("cond_control_out"), "functionalize")
    assert runtime.run(graph, {"p": True, "x": -3.0}, ["out1"]).values == {"out1": 3}
    assert runtime.run(graph, {"p": False, "x": -3.0}, ["out0"]).values == {"out0": 3}
    assert "dead unless `p`" in runtime.run(graph, {"p": False, "x": -3.0}, ["out1"]).failure.message


@needs_tensorflow
@runnable
def test_tensorflow_gives_the_recorded_values(case):
    assert_gives_recorded_results(applied(load_case(case), "functionalize"), expected(case))


@each_case(lambda case: case.startswith("bad_") and "cycle" not in case and "without_merge" not in case)
def test_a_malformed_region_is_left_whole_with_a_warning(case):
    graph = load_case(case)
    result = passlens.run_pipeline(graph, "functionalize")
    assert {problem.severity for problem in result.problems} == {"warning"}
    assert all(problem.nodes for problem in result.problems)
    assert result.graph.all_nodes() == graph.all_nodes()


@pytest.mark.parametrize("model", MODELS)
def test_a_public_model_is_converted_entirely_and_not_found_different(model):
    graph = load_public(model)
    converted = applied(graph, "functionalize")
    assert raw_control_flow(converted) == []
    assert stateful_ids(converted) == stateful_ids(graph)
    for node in converted.all_nodes():
        assert all(converted.find(name, node.function) for name in colocation_targets(node))
    verdict = passlens.verify(graph, converted, runs=1)
    assert verdict.outcome != "differs", verdict.summary


@needs_tensorflow
@pytest.mark.parametrize("model", MODELS)
def test_tensorflow_imports_a_converted_model(model):
    operations = imported(applied(load_public(model), "functionalize")).get_operations()
    assert {"If", "While"} <= {operation.type for operation in operations}


@needs_tensorflow
def test_mtcnn_finds_the_same_boxes():
    rows, columns = np.mgrid[:96, :96]

    def blob(row, column, height, width):
        return np.exp(-(((rows - row) / height) ** 2) - ((columns - column) / width) ** 2)

    face = 200 * blob(48, 48, 34, 27) - 150 * (blob(38, 37, 3, 5) + blob(38, 59, 3, 5) + blob(66, 48, 2, 10))
    image = np.stack([face * 0.7, face * 0.8, face], axis=-1).clip(0, 255)
    feeds = {"input:0": image, "min_size:0": 30, "thresholds:0": [0.1, 0.01, 0.001], "factor:0": 0.7}
    fetches, graph = ["prob:0", "box:0", "landmarks:0"], load_public("mtcnn_frozen.pb.gz")
    before = run_in_tensorflow(graph, feeds, fetches)["values"]
    after = run_in_tensorflow(applied(graph, "functionalize"), feeds, fetches)["values"]
    assert len(before["box:0"])
    for tensor in fetches:
        np.testing.assert_array_equal(after[tensor], before[tensor])


@needs_tensorflow
def test_tflite_converts_and_runs_a_loop_with_a_conditional(tmp_path):
    graph, lite = load_case("while_with_cond"), tensorflow().lite
    converted = applied(graph, "functionalize")
    assert_same_results(graph, converted)
    passlens.save(converted, tmp_path / "model.pb")
    model = lite.TFLiteConverter.from_frozen_graph(str(tmp_path / "model.pb"), ["n", "x"], ["out0"]).convert()
    interpreter = lite.Interpreter(model_content=model)
    interpreter.allocate_tensors()
    for details, value in zip(interpreter.get_input_details(), (np.int32(7), np.float32(1.5)), strict=True):
        interpreter.set_tensor(details["index"], value)
    interpreter.invoke()
    [output] = interpreter.get_output_details()
    assert (
        interpreter.get_tensor(output["index"]) == expected("while_with_cond")["runs"][-1]["values"]["out0:0"]
    )
