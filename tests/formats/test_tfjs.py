import json
import struct

import pytest

import passlens
from passlens.dialects.tensorflow import WEIGHTS_MISSING
from passlens.graph.tensors import to_array
from passlens.graph.values import Shape
from support.files import read, refusal, remarks, zipped

WEIGHTS = [
    {"name": "f", "shape": [2], "dtype": "float32"},
    {"name": "s", "shape": [1], "dtype": "string"},
    {
        "name": "q",
        "shape": [2],
        "dtype": "float32",
        "quantization": {"dtype": "uint8", "scale": 0.5, "min": -1},
    },
]
SHARD = struct.pack("<2fI2s2B", 1.5, -2, 2, b"hi", 0, 5)


def model(*paths):
    def constant(weight):
        dtype = "DT_STRING" if weight["dtype"] == "string" else "DT_FLOAT"
        tensor = {"dtype": dtype, "tensorShape": {"dim": [{"size": str(size)} for size in weight["shape"]]}}
        return {"name": weight["name"], "op": "Const", "attr": {"value": {"tensor": tensor}}}

    manifest = [{"paths": paths, "weights": WEIGHTS}]
    signature = {"outputs": {"out": {"name": "f:0"}}}
    return json.dumps(
        {
            "signature": signature,
            "modelTopology": {"node": [*map(constant, WEIGHTS)]},
            "weightsManifest": manifest,
        }
    )


def values(graph):
    return [to_array(node.attrs["value"]).tolist() for node in graph.nodes()]


def test_weights_come_from_the_shards_beside_the_file(tmp_path):
    files = {
        "model.json": model("group1-shard1of2.bin", "./group1-shard2of2.bin").encode(),
        "group1-shard1of2.bin": SHARD[:5],
        "group1-shard2of2.bin": SHARD[5:],
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    for graph in (passlens.load(tmp_path / "model.json"), passlens.load(tmp_path), read(zipped(files))):
        assert (values(graph), remarks(graph)) == ([[1.5, -2], [b"hi"], [-1, 1.5]], [])
        assert graph.info.wanted() == ("f:0",)


@pytest.mark.parametrize("path", ["absent.bin", "../outside.bin", "notes.txt"])
def test_without_its_shards_a_constant_is_unknown_and_not_zero(path, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "outside.bin").write_bytes(SHARD)
    (tmp_path / "in" / "notes.txt").write_bytes(SHARD)
    (tmp_path / "in" / "model.json").write_text(model(path))
    graph = passlens.load(tmp_path / "in" / "model.json")
    assert (dict(graph.find("f").attrs), remarks(graph)) == (
        {WEIGHTS_MISSING: Shape((2,))},
        ["weights-missing"],
    )


def test_without_a_manifest_too_and_the_initializer_is_said_to_be_skipped():
    graph = read(json.dumps(json.loads(model()) | {"weightsManifest": [], "modelInitializer": {"node": []}}))
    assert (list(graph.find("f").attrs), remarks(graph)) == (
        [WEIGHTS_MISSING],
        ["skipped", "weights-missing"],
    )


def test_a_string_that_the_shard_cuts_off_is_refused():
    shard = "group1-shard1of1.bin"
    assert "cut off at `s`" in refusal(zipped({"model.json": model(shard), shard: SHARD[:13]}))


def test_a_short_shard_is_refused():
    shard = "group1-shard1of1.bin"
    assert "cut off" in refusal(zipped({"model.json": model(shard), shard: SHARD[:-1]}))
