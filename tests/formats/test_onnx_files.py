"""An ONNX model is read and written with nothing lost."""

import gzip

import numpy as np
import onnx
import onnx.reference
import pytest
from onnx import TensorProto, helper, numpy_helper

import passlens
from passlens import LoadError, PasslensError
from passlens.formats.writing import to_bytes
from passlens.graph.tensors import to_array
from support.command import command
from support.needs import corpus_path
from support.onnx_suite import backend_cases
from support.reference import ROOT

FAULTS = ROOT / "tests/faults"
TEXT = """<ir_version: 9, opset_import: ["": 18]>
main (bool p, float[N] x) => (float[N] y, float[N] z) <float[1] w = {3}> {
    t = Mul(x, w)
    y, z = If(p) <
        then_branch = yes () => (float[N] a, float[N] b) <float[1] k = {5}> { a = Add(t, k) b = Neg(x) },
        else_branch = no () => (float[N] a, float[N] a2) { a = Abs(t) a2 = Identity(a) }>
}
"""
X = np.float32([1, -2])


def written(graph):
    return onnx.load_from_string(to_bytes(graph, "out.onnx"))


def outputs(model, **feeds):
    onnx.checker.check_model(model, full_check=True)
    values = onnx.reference.ReferenceEvaluator(model).run(None, feeds)
    return {each.name: value.tolist() for each, value in zip(model.graph.output, values, strict=True)}


def with_external_weights(folder, location="w.bin"):
    folder.mkdir(exist_ok=True)
    model = onnx.parser.parse_model(TEXT)
    model.graph.initializer[0].CopyFrom(numpy_helper.from_array(np.float32([3]), "w"))
    onnx.external_data_helper.set_external_data(model.graph.initializer[0], location, 4, 4)
    model.graph.initializer[0].ClearField("raw_data")
    (folder / "m.onnx").write_bytes(model.SerializeToString())
    (folder / "w.bin").write_bytes(np.float32([9, 3]).tobytes())
    return folder / "m.onnx"


def test_every_model_of_onnxs_own_suite_is_written_back_equal():
    cases = backend_cases()
    assert len(cases) > 1000
    # By their bytes, since protobuf 4 takes a message with a NaN in it for unequal to itself.
    pairs = {case.name: (written(passlens.load(case.model)), case.model) for case in cases}
    assert [name for name, (a, b) in pairs.items() if a.SerializeToString() != b.SerializeToString()] == []


@pytest.mark.parametrize("name", ["onnx_loop11.onnx", "silero_vad_16k.onnx.gz"])
def test_a_public_model_is_written_back_equal(name):
    data = corpus_path(name).read_bytes()
    model = onnx.load_from_string(gzip.decompress(data) if name.endswith(".gz") else data)
    assert written(passlens.load(corpus_path(name))) == model


def test_all_that_is_not_modelled_is_kept_even_in_a_faulty_model():
    model = onnx.parser.parse_model(TEXT)
    graph = model.graph
    helper.set_model_props(model, {"author": "me"})
    graph.node[0].doc_string = graph.doc_string = graph.node[1].attribute[0].doc_string = "words"
    graph.node.insert(0, helper.make_node("Clip", ["t", "", ""], ["early"], name="twin"))
    graph.node.append(helper.make_node("Mine", ["gone"], ["t", "", "u"], name="twin", domain="mine"))
    graph.node[-1].attribute.append(helper.make_attribute("none", [], attr_type=onnx.AttributeProto.FLOATS))
    graph.value_info.append(helper.make_tensor_sequence_value_info("u", TensorProto.INT64, ["M", None]))
    graph.value_info.append(helper.make_tensor_value_info("nothing", TensorProto.INT64, []))
    values, indices = numpy_helper.from_array(X, "sparse"), numpy_helper.from_array(np.int64([0, 5]))
    graph.sparse_initializer.append(helper.make_sparse_tensor(values, indices, [9]))
    loaded = passlens.load(model)
    assert written(loaded) == model
    assert str(loaded[loaded.tensor("u").node].types[2]) == "sequence<int64[M, ?]>"


@pytest.mark.parametrize("value", ["true", "false"])
def test_a_pinned_if_is_replaced_by_its_branch_under_the_same_output_names(value):
    model = onnx.parser.parse_model(TEXT)
    result = passlens.run_pipeline(passlens.load(model), f"pin{{tensor=p value={value}}} prune")
    pinned = written(result.graph)
    assert not result.problems and "If" not in {node.op_type for node in pinned.graph.node}
    assert outputs(pinned, x=X) == outputs(model, x=X, p=np.array(value == "true"))


def test_pruning_to_an_inner_value_makes_it_the_output():
    model = onnx.shape_inference.infer_shapes(onnx.parser.parse_model(TEXT.replace("[N]", "[2]")))
    pruned = passlens.run_pipeline(passlens.load(model), "prune{outputs=t}").graph
    assert outputs(written(pruned), x=X) == {"t": [3, -6]}


def test_a_node_that_a_plugin_adds_is_named_and_put_in_order():
    graph = passlens.load(onnx.parser.parse_model(TEXT))
    added = graph.add("a", "LeakyRelu", [graph.tensor("x")], attrs={"alpha": 0.5})
    graph.set_input(graph.find("t"), 0, added.out())
    assert outputs(written(graph), x=X, p=np.array(False))["y"] == [3, 3]


def test_the_textual_syntax_opens():
    assert not passlens.diff(passlens.load(TEXT.encode()), passlens.load(onnx.parser.parse_model(TEXT)))
    with pytest.raises(LoadError, match="on line 3"):
        passlens.load(TEXT.replace("Mul(x, w)", "Mul(x, w]").encode())
    with pytest.raises(LoadError, match="nested more than"):
        passlens.load(TEXT.replace("float[N] x", "seq(" * 100_000).encode())


def test_a_graph_is_not_saved_in_another_dialects_format(tmp_path):
    with pytest.raises(PasslensError, match="TensorFlow graphs cannot be written as ‘ONNX’"):
        passlens.save(passlens.load(ROOT / "sample_graphs/tour.pbtxt"), tmp_path / "x.onnx")


@pytest.mark.parametrize("suffix", [".json", ".dot"])
def test_our_own_formats_keep_names_types_and_opsets(suffix):
    graph = passlens.load(TEXT.encode())
    again = passlens.load(to_bytes(graph, suffix))
    assert not passlens.diff(graph, again, types=True)
    assert (again.info.opsets, again.tensor_name(again.tensor("z"))) == ({"": 18}, "y:1")


def test_external_weights_are_read_when_needed_and_go_with_the_model(tmp_path):
    graph = passlens.load(with_external_weights(tmp_path / "a"))
    assert to_array(graph.find("w").attrs["value"]).tolist() == [3]
    (tmp_path / "b").mkdir()
    passlens.save(graph, tmp_path / "b/copy.onnx")
    for model in (onnx.load(tmp_path / "b/copy.onnx"), written(graph)):
        assert outputs(model, x=X, p=np.array(False))["y"] == [3, 6]
    (tmp_path / "a/w.bin").write_bytes(np.float32([9, 4]).tobytes())
    for folder in ("a", "."):
        with pytest.raises(PasslensError, match=r"w\.bin has changed since it was opened"):
            passlens.save(graph, tmp_path / folder / "late.onnx")
    with pytest.raises(PasslensError, match=r"w\.bin has changed since it was opened"):
        to_array(graph.find("w").attrs["value"])
    assert not (tmp_path / "w.bin").exists()


def test_other_weights_under_the_same_name_are_not_overwritten(tmp_path):
    graph = passlens.load(with_external_weights(tmp_path / "a"))
    (tmp_path / "w.bin").write_bytes(b"precious")
    with pytest.raises(PasslensError, match="holds other data"):
        passlens.save(graph, tmp_path / "copy.onnx")
    assert (tmp_path / "w.bin").read_bytes() == b"precious" and not (tmp_path / "copy.onnx").exists()


@pytest.mark.parametrize("location", ["../secret", "{folder}/secret", "link", "sub/../../secret"])
def test_weights_outside_the_models_folder_are_not_read(tmp_path, location):
    (tmp_path / "secret").write_bytes(bytes(8))
    path = with_external_weights(tmp_path / "a", location.format(folder=tmp_path))
    (tmp_path / "a/link").symlink_to(tmp_path / "secret")
    graph = passlens.load(path)
    assert isinstance(graph.find("w").attrs["value"], str)
    assert "the model's folder" in graph.info.problems[0].message
    assert "`w`" in passlens.diff(graph, graph).not_compared[0]


@pytest.mark.parametrize(
    ("a", "b", "words"),
    [
        ("opset_a.onnx", "opset_b.onnx", "opset of ‘ai.onnx’"),
        ("dimparam_a.onnx", "dimparam_b.onnx", "type ["),
        ("splitouts_a.onnx", "splitouts_b.onnx", "outputs ["),
        ("ext_a/m.onnx", "ext_b/m.onnx", "attribute value"),
    ],
)
def test_diff_sees_all_that_bears_on_the_results(a, b, words):
    outcome = command("diff", FAULTS / "onnx-diff" / a, FAULTS / "onnx-diff" / b)
    assert outcome.status == 1 and words in outcome.out


def test_a_function_named_as_an_op_does_not_call_itself():
    graph = passlens.load(FAULTS / "files/fn_named_as_op.onnx")
    [function] = graph.functions
    assert function not in {node.op for node in graph.nodes(function)}
    assert written(graph) == onnx.load(FAULTS / "files/fn_named_as_op.onnx")
