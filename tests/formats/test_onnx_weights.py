"""Large weights stay in an ONNX file until they are needed, and are then the right ones or an error."""

import gzip
import os
import random
import shutil
import tracemalloc

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

import passlens
from passlens import LoadError, PasslensError
from passlens.components.shell.files import Files
from passlens.formats.protobuf import wire
from passlens.formats.writing import to_bytes
from passlens.graph import limits
from passlens.graph.tensors import to_array
from passlens.passes.dumps.sequences import open_sequences
from passlens.passes.engine.stage import run_stage

SIZE = 20_000
TEXT = f"""<ir_version: 9, opset_import: ["": 18, "local": 1]>
main (bool p, float[{SIZE}] x) => (float[{SIZE}] y) <float[1] raw = {{0}}, float[1] listed = {{0}}> {{
    constant = Constant<value = float[1] {{0}}>()
    called = local.shift(x)
    t = Sum(raw, listed, constant, called)
    y = If(p) <
        then_branch = yes () => (float[{SIZE}] a) <float[1] inner = {{0}}> {{ a = Add(t, inner) }},
        else_branch = no () => (float[{SIZE}] b) {{ b = Neg(t) }}>
}}
<domain: "local", opset_import: ["": 18]>
shift (u) => (v) {{
    k = Constant<value = float[1] {{0}}>()
    v = Add(u, k)
}}
"""


def values(seed):
    return np.random.default_rng(seed).integers(0, 100, SIZE).astype("float32")


def model_with_weights(seed=0):
    """It has one in each place that can hold one."""
    model = onnx.parser.parse_model(TEXT)
    graph = model.graph
    raw, listed = graph.initializer
    inner = graph.node[3].attribute[0].g.initializer[0]
    constants = graph.node[0].attribute[0].t, model.functions[0].node[0].attribute[0].t
    for number, tensor in enumerate((raw, inner, *constants)):
        tensor.CopyFrom(numpy_helper.from_array(values(seed + number), tensor.name))
    listed.CopyFrom(helper.make_tensor("listed", TensorProto.FLOAT, [SIZE], values(seed + 4)))
    raw.data_location, raw.doc_string = TensorProto.DEFAULT, "comes after the values"
    return model


@pytest.fixture
def path(tmp_path):
    onnx.save(model_with_weights(), tmp_path / "m.onnx")
    return tmp_path / "m.onnx"


def opened(path):
    """As the app does."""
    return open_sequences([path])[0].first()


def test_no_weight_is_kept_and_all_are_written_back(path, tmp_path):
    graph = opened(path)
    assert graph.info.model.proto.ByteSize() < SIZE // 10
    passlens.save(graph, tmp_path / "copy.onnx")
    assert (tmp_path / "copy.onnx").read_bytes() == to_bytes(graph, ".onnx") == path.read_bytes()
    assert not passlens.diff(graph, passlens.load(path))
    assert to_bytes(graph, ".json") == to_bytes(passlens.load(path), ".json")


@pytest.mark.borrows
def test_passes_and_runs_get_the_weights(path):
    graph, feeds = opened(path), {"p": np.array(True), "x": np.zeros(SIZE, "float32")}
    total = sum(map(values, range(5)))
    assert not passlens.check(graph)
    assert np.array_equal(passlens.run(graph, feeds, ["y"]).values["y"], total)
    passes = "inline pin{tensor=p value=true} prune"
    lazy, whole = (passlens.run_pipeline(each, passes).graph for each in (graph, passlens.load(path)))
    assert to_bytes(lazy, ".onnx") == to_bytes(whole, ".onnx")


def test_an_upload_that_made_room_has_its_weights_when_it_is_dropped_again(path):
    files, content = Files(), path.read_bytes()
    limits.UPLOADED_BYTES.value = 2**20

    def upload(name):
        folder = files.new_upload_folder()
        (folder / name).write_bytes(content)
        return files.sequences(files.add_upload(folder).key)[0].first()

    *_, again = map(upload, ("m.onnx", "other.onnx", "m.onnx"))
    assert to_bytes(again, ".onnx") == content
    files.close()


def test_a_dump_is_saved_with_weights_from_several_files(tmp_path):
    first, second = model_with_weights(), model_with_weights()
    second.graph.initializer[0].raw_data = values(9).tobytes()
    onnx.save(first, tmp_path / "0_start.onnx")
    onnx.save(second, tmp_path / "1_retrain.onnx")
    [sequence] = open_sequences([tmp_path])
    stage = run_stage(sequence.first(), sequence.stages[0])
    assert [stage.after[each].name for each in stage.changes.changed] == ["raw"]
    assert onnx.load_from_string(to_bytes(stage.after, ".onnx")) == second


def overwrite_keeping_its_time(path):
    before = path.stat()
    onnx.save(model_with_weights(7), path)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert path.stat().st_size == before.st_size


def replace_by_another(path):
    onnx.save(model_with_weights(7), path.with_name("new"))
    path.with_name("new").replace(path)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (overwrite_keeping_its_time, "m.onnx has changed since it was opened"),
        (replace_by_another, "m.onnx has changed since it was opened"),
        (lambda path: os.truncate(path, 100), "m.onnx has changed since it was opened"),
        (os.remove, "cannot read the weights in m.onnx: No such file"),
    ],
)
def test_a_file_that_changes_or_vanishes_is_an_error(path, tmp_path, change, words):
    graph, whole, content = opened(path), passlens.load(path), path.read_bytes()
    client = passlens.wsgi_app([path]).test_client()
    change(path)
    with pytest.raises(PasslensError, match=words):
        to_array(graph.find("raw").attrs["value"])
    with pytest.raises(PasslensError, match=words):
        passlens.save(graph, tmp_path / "copy.onnx")
    assert not (tmp_path / "copy.onnx").exists()
    with pytest.raises(PasslensError, match=words):
        passlens.diff(graph, whole)
    assert words in passlens.run(graph, {}, ["raw"]).failure.message
    assert client.post("/api/page", json={}).json["panes"]
    assert words in client.post("/api/graph", json={"_suffix": ".onnx"}).json["error"]
    assert to_bytes(whole, ".onnx") == content


def test_the_first_picture_reads_no_weights(tmp_path):
    model = onnx.parser.parse_model(TEXT)
    model.graph.initializer[0].CopyFrom(numpy_helper.from_array(np.zeros(2**24, "float32"), "raw"))
    onnx.save(model, tmp_path / "large.onnx")
    passlens.wsgi_app([]).test_client().post("/api/pictures", json={})
    tracemalloc.start()
    try:
        client = passlens.wsgi_app([tmp_path / "large.onnx"]).test_client()
        assert client.post("/api/pictures", json={}).json["panes"][0]["picture"]["boxes"]
        assert tracemalloc.get_traced_memory()[1] < 2**24
    finally:
        tracemalloc.stop()


def test_a_gzipped_model_is_read_whole(path, tmp_path):
    content = path.read_bytes()
    path.write_bytes(gzip.compress(content, compresslevel=0))
    graph = opened(path)
    shutil.rmtree(tmp_path)
    assert to_bytes(graph, ".onnx") == content


def field(number, payload):
    return wire.tag(number, wire.SIZED) + wire.sized(payload)


def outcome(read, path):
    try:
        return to_bytes(read(path), ".onnx")
    except PasslensError as error:
        return type(error), str(error)


def test_repeated_fields_merge_as_they_do_in_protobuf(path):
    tensor, again = (numpy_helper.from_array(values(seed), "w").SerializeToString() for seed in (1, 2))
    node = (
        field(2, b"c")
        + field(4, b"Constant")
        + field(5, field(1, b"value") + field(5, tensor) + field(5, again))
    )
    path.write_bytes(path.read_bytes() + field(7, field(1, node) + field(5, tensor + again)))
    assert to_bytes(opened(path), ".onnx") == to_bytes(passlens.load(path), ".onnx")


def test_a_damaged_model_reads_as_it_does_whole(path, monkeypatch):
    monkeypatch.setattr("passlens.formats.onnx.extents._CLOCK_TICK", 0)
    content, generator = path.read_bytes(), random.Random(0)
    masked = content
    for seed in range(5):
        masked = masked.replace(values(seed).tobytes(), b"\xff" * 4 * SIZE)
    structure = [at for at, byte in enumerate(masked) if byte != 0xFF]
    kinds = set()
    for _ in range(150):
        damaged, at = bytearray(content), generator.choice(structure)
        damaged[at : None if generator.random() < 0.1 else at + 1] = [generator.randrange(256)]
        path.write_bytes(damaged)
        expected = outcome(passlens.load, path)
        assert outcome(opened, path) == expected, at
        kinds.add(expected[0] if isinstance(expected, tuple) else bytes)
    assert kinds >= {bytes, LoadError}
