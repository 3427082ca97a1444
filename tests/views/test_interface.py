import pytest

from passlens.teaching.samples import load_sample
from passlens.views.interface import callbacks_of, interface_of, parameters_of, updates_of
from support.needs import load_public
from support.sketch import sketch


def ends(graph):
    found = interface_of(graph)
    return [each.name for each in found.inputs], [each.name for each in found.outputs]


def test_outputs_are_guessed_past_gradients_and_savers_unless_they_are_fetched():
    graph = sketch(
        *("x Placeholder", "w VariableV2", "y Mul x w", "loss Neg y", "gradients/Shape Shape loss"),
        *("save/name Placeholder", "save/SaveV2 SaveV2 save/name w"),
    )
    assert ends(graph) == (["x"], ["loss"])
    assert (interface_of(graph).is_declared, interface_of(graph).is_training) == (False, True)
    assert ends(graph.fork(fetches=("y:0",))) == (["x"], ["y:0"])


def test_pivots_are_no_outputs():
    graph = load_sample("tour")
    assert ends(graph)[1] and not any("pivot" in name for name in ends(graph)[1])


@pytest.mark.parametrize(
    ("name", "inputs", "outputs"),
    [
        ("mtcnn_frozen.pb.gz", ["input", "min_size", "thresholds", "factor"], ["prob", "landmarks", "box"]),
        ("tfnet_vd_cnn.meta.gz", ["x", "y", "is_training"], ["loss/value", "accuracy/value"]),
        ("impala_agent.pbtxt.gz", [], ["total_loss"]),
        ("silero_vad_16k.onnx.gz", ["input", "state", "sr"], ["output", "stateN"]),
        ("tfnet_keras_lstm.saved_model.pb.gz", ["input_1"], ["dense"]),
    ],
)
def test_public_models(name, inputs, outputs):
    assert ends(load_public(name)) == (inputs, outputs)


def test_parameters_are_the_elements_of_the_weights():
    # MTCNN's three networks have 6,632, 100,178 and 389,040. The rest are a few constants of its arithmetic.
    assert 0 <= parameters_of(load_public("mtcnn_frozen.pb.gz")).elements - 495_850 < 100


def test_a_training_graph_tells_of_its_updates_and_its_calls_to_python():
    graph = load_public("rexgym_ppo_walk.meta.gz")
    assert [node.name.rpartition("/")[2] for node in callbacks_of(graph)] == ["reset", "step"]
    updates = updates_of(graph)
    assert "ApplyAdam" in {node.op for node in updates}
    assert not [node for node in updates if node.name.startswith("save/") or node.name == "Variable/Assign"]
