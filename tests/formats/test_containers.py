import gzip
import io
import json
import re
import tarfile
import zipfile

import pytest
from google.protobuf import json_format

import passlens
from passlens.formats.protobuf.serializing import serialize
from passlens.formats.sources.finding import find_series
from passlens.formats.tensorflow.graphdef_writer import to_graph_def
from passlens.graph.schema import message
from support.files import CONTAINERS, event_file, pbtxt, read, refusal, remarks, wiring, zipped
from support.needs import corpus_path

COUNTS = json.loads((CONTAINERS / "expected.json").read_text())
PLAIN = (CONTAINERS / "graph.pb").read_bytes()
SMALL = to_graph_def(read(pbtxt("a Const"))).SerializeToString()


def counts(graph):
    return graph.size(), sum(map(graph.size, graph.functions))


@pytest.mark.parametrize("name", COUNTS)
def test_containers_have_the_recorded_counts(name):
    graph = passlens.load(CONTAINERS / name)
    assert counts(graph) == (COUNTS[name]["nodes"], COUNTS[name]["function_nodes"])
    assert len(graph.functions) == COUNTS[name]["functions"]


@pytest.mark.parametrize(
    "name", ["model.meta", "saved_model_tf1", "saved_model_tf1/saved_model.pb", "events"]
)
def test_one_graph_is_the_same_in_each_container(name):
    assert wiring(passlens.load(CONTAINERS / name)) == wiring(read(PLAIN))


@pytest.mark.parametrize("suffix", [".pb", ".pbtxt", ".pbtxt.gz"])
@pytest.mark.parametrize("name", ["model.meta", "saved_model_tf2"])
def test_containers_are_told_by_content(name, suffix):
    original = passlens.load(CONTAINERS / name)
    graph = read(serialize(original.info.container, suffix), "model.onnx")
    assert (graph.info.format, graph.info.signatures) == (original.info.format, original.info.signatures)
    assert graph.info.container == original.info.container


@pytest.mark.parametrize("suffix", [".pb", ".pbtxt"])
def test_a_bare_function_or_library_opens(suffix):
    library = passlens.load(CONTAINERS / "saved_model_tf2").info.graph_def.library
    assert len(read(serialize(library, suffix)).functions) == 8
    for function in library.function:
        assert list(read(serialize(function, suffix)).functions) == [function.signature.name]


def test_every_public_file_has_the_node_count_of_its_readme():
    rows = re.findall(
        r"^\| `(\S+)` \|(?:[^|]*\|){3} (\d+)(?: \+ (\d+))? \|", corpus_path("README.md").read_text(), re.M
    )
    assert len(rows) == 28
    for name, top, inner in rows:
        assert counts(passlens.load(corpus_path(name))) == (int(top), int(inner or 0)), name


def test_the_serving_meta_graph_is_chosen_and_the_others_are_listed(tmp_path):
    model = message("SavedModel")()
    for tag, graph_def in (("train", SMALL), ("serve", PLAIN)):
        model.meta_graphs.add(meta_info_def={"tags": [tag]}).graph_def.MergeFromString(graph_def)
    (tmp_path / "m.pb").write_bytes(model.SerializeToString())
    graph = passlens.load(tmp_path / "m.pb")
    assert (graph.size(), remarks(graph)) == (36, ["several-graphs"])
    assert [series.name for series in find_series([tmp_path / "m.pb"])] == ["m.pb: serve", "m.pb: train"]


def test_a_signature_lists_the_parts_of_sparse_and_composite_tensors():
    sparse = {"coo_sparse": {"values_tensor_name": "v:0", "indices_tensor_name": "i:0"}}
    ragged = {"composite_tensor": {"components": [{"name": "r:0"}, {"name": "r:1"}]}}
    signatures = {"serving_default": {"outputs": {"s": sparse, "r": ragged}}}
    meta_graph = json_format.ParseDict({"signature_def": signatures}, message("MetaGraphDef")())
    meta_graph.graph_def.CopyFrom(to_graph_def(read(pbtxt("v Const", "i Const", "r Pair", "unused Const"))))
    graph = read(meta_graph.SerializeToString())
    assert graph.info.signatures[0].outputs == {
        "r/0": "r:0",
        "r/1": "r:1",
        "s/values": "v:0",
        "s/indices": "i:0",
    }
    assert list(wiring(passlens.run_pipeline(graph, "prune").graph)) == ["v", "i", "r"]


def test_a_saved_model_opens_from_a_zip_or_a_tar():
    folder = CONTAINERS / "saved_model_tf2"
    members = {
        f"m/1/{path.relative_to(folder)}": path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        archive.add(folder, ".")
    for data in (zipped(members | {"__MACOSX/._m": b"x"}), gzip.compress(packed.getvalue())):
        graph = read(data)
        assert (counts(graph), remarks(graph)) == ((8, 51), [])


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_zip_opens_however_it_is_packed(method):
    assert read(zipped({"graph.pb": PLAIN * 5}, method)).size() == 5 * 36


def test_a_file_that_expands_too_far_to_be_kept_is_unpacked_again(monkeypatch):
    monkeypatch.setattr("passlens.formats.sources.files._KEPT_UNMEASURED", 0)
    assert read(gzip.compress(gzip.compress(PLAIN * 50))).size() == 50 * 36


def test_a_damaged_graph_in_an_intact_record_is_refused_only_when_chosen():
    trace = {"tagged_run_metadata": {"tag": "run", "run_metadata": b"\xff"}}
    assert read(event_file({"graph_def": PLAIN[:-9]}, trace, {"graph_def": SMALL})).size() == 1
    assert "file: graph is a GraphDef that is cut off" in refusal(event_file({"graph_def": PLAIN[:-9]}))
    assert "file: run is a RunMetadata that" in refusal(event_file(trace))


def test_an_event_file_opens_on_its_latest_graph():
    graph = read(event_file({"graph_def": SMALL}, {"step": 5, "graph_def": PLAIN}))
    assert (graph.size(), remarks(graph)) == (36, ["several-graphs"])


@pytest.mark.parametrize("lost", [1, 5, len(PLAIN), len(PLAIN) + 12])
def test_a_cut_off_last_record_is_skipped_and_reported(lost):
    graph = read(event_file({"graph_def": SMALL}, {"graph_def": PLAIN})[:-lost])
    assert (graph.size(), remarks(graph)) == (1, ["cut-off-record"])


def test_a_record_with_a_bad_checksum_is_skipped_and_reported():
    graph = read(event_file({"graph_def": SMALL}, {"graph_def": PLAIN}).replace(b"Switch", b"Swatch"))
    assert (graph.size(), remarks(graph)) == (1, ["damaged-record"])


def test_an_event_file_without_a_graph_says_so():
    assert "event file with no graph" in refusal(event_file({"step": 1}))
    assert "cut off" in refusal(event_file({"graph_def": PLAIN})[:-9])


def run_metadata():
    run = message("RunMetadata")()
    for device, lines in enumerate((["k Const", "send _Send k"], ["k Const", "recv _Recv ^k"])):
        partition = to_graph_def(read(pbtxt(*lines)))
        partition.node[1].device = f"/device:CPU:{device}"
        run.partition_graphs.append(partition)
    return run


@pytest.mark.parametrize("suffix", [".pb", ".pbtxt"])
def test_partitions_are_joined_and_keep_their_devices(suffix):
    graph = read(serialize(run_metadata(), suffix))
    assert wiring(graph) == {"k": "Const", "send": "_Send k:0", "k_": "Const", "recv": "_Recv ^k_"}
    assert [node.device[-1] for node in graph.nodes()] == ["0", "0", "1", "1"]


def test_a_graph_is_found_in_a_trace_summary(tmp_path):
    run = message("RunMetadata")()
    traced = run.function_graphs.add(partition_graphs=run_metadata().partition_graphs)
    traced.pre_optimization_graph.MergeFromString(PLAIN)
    traced.post_optimization_graph.MergeFromString(SMALL)
    metadata = {"plugin_data": {"plugin_name": "graph_run_metadata_graph"}}
    value = {"tag": "trace", "metadata": metadata, "tensor": {"string_val": [run.SerializeToString()]}}
    (tmp_path / "train").mkdir()
    (tmp_path / "train" / "events.1").write_bytes(event_file({"summary": {"value": [value]}}))
    (tmp_path / "train" / "events.2").write_bytes(event_file({"step": 1}))
    [series] = find_series([tmp_path])
    stages = [(each.name, each.load().size()) for each in series.snapshots]
    assert stages == [("before optimization", 36), ("after optimization", 1), ("partitions", 4)]
    assert passlens.load(tmp_path).size() == 36


def test_a_meta_graph_with_a_long_list_of_ops_is_found_in_a_folder(tmp_path):
    ops = [{"name": f"Op{index}", "summary": "x" * 100} for index in range(1000)]
    meta_graph = message("MetaGraphDef")(meta_info_def={"stripped_op_list": {"op": ops}})
    meta_graph.graph_def.MergeFromString(PLAIN)
    (tmp_path / "model.meta").write_bytes(meta_graph.SerializeToString())
    (tmp_path / "checkpoint").write_text('model_checkpoint_path: "model"')
    assert passlens.load(tmp_path).size() == 36
