import gzip
import os
import pickle
import subprocess
import sys

import pytest

import passlens
from passlens.formats.sources.finding import find_series
from passlens.formats.writing import to_bytes
from passlens.graph import LimitError, LoadError, limits
from support.files import CONTAINERS, DOT, GE_PROTO, PBTXT, read, refusal, zipped
from support.reference import ROOT

MODEL = CONTAINERS / "saved_model_tf2"
PLAIN = (CONTAINERS / "graph.pb").read_bytes()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"\xef\xbb\xbf \r\n", "is empty"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:ab\nsize 12\n", "git lfs pull"),
        (b"\n\n<!DOCTYPE html>\n<html><pre>\n" + PBTXT.encode(), "saved web page"),
        (b"\x1c\0\0\0TFL3\x14\0 \0", "TensorFlow Lite"),
        (b"\x89HDF\r\n\x1a\n\0\0", "Keras HDF5"),
        (
            zipped({"config.json": '{"class_name": "Sequential"}', "model.weights.h5": b"\x89HDF"}),
            "Keras file",
        ),
        (b'{"class_name": "Sequential", "config": {}}', "Keras layer description"),
        (b'{"modelTopology": {"model_config": {}}}', "Keras layer description"),
        (zipped({"model/data.pkl": pickle.dumps({})}), "PyTorch"),
        (zipped({"saved_model.cpb": b"\x83", "variables/variables.index": "x"}), "in chunks"),
        (zipped({}), "is empty"),
        (b'model_checkpoint_path: "model.ckpt-1"\n', "list of checkpoints"),
        (b'item {\n  id: 1\n  name: "cat"\n}\n', "label map"),
        (b"{\\rtf1\\ansi node}", "rich text"),
        (b'{"a": 1}', "none of the keys of a graph"),
        (b"some words\n", "is not a graph in any known format"),
        (bytes(range(256)), "is not a graph in any known format"),
        (PLAIN[:-9], "is a GraphDef that is cut off after 2,618 bytes"),
        (PLAIN[:20], "cut off"),
        ((MODEL / "saved_model.pb").read_bytes()[:5000], "is a SavedModel that is cut off"),
        ((MODEL / "saved_model.pb").read_bytes()[:100], "cut off"),
        ((CONTAINERS / "model.meta").read_bytes()[:300], "cut off"),
        (PLAIN.replace(b"Switch", b"Swi\xffch"), "not UTF-8"),
        (PLAIN.decode("latin-1").encode("utf-16"), "PowerShell"),
        (gzip.compress(PLAIN)[:-20], "cut-off gzip"),
        (zipped({"a.pb": PLAIN})[:-30], "cut-off archive"),
        (b'{"nodes": [\n{"id": "a"},\n{"id', "line 3: the JSON is cut off"),
        (b'{"nodes": [\n{"id": a}]}', "line 2: invalid JSON"),
        (b'{"nodes": ' + b"[" * 100_000, "nested too deeply"),
        (b'{"nodes": [{"id": "a"}], "edges": [{"target": "a"}]}', "`source` is missing"),
        (b'{"nodes": [], "graph": {"passlens": 3}}', "version 3"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_near_miss_is_named_for_what_it_is(content, cause):
    error = refusal(content, "model.pb")
    assert error.startswith("model.pb ")
    assert cause in error


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("variables/variables.data-00000-of-00001", "checkpoint's data file"),
        ("variables/variables.index", "checkpoint's index"),
        ("variables", "holds a checkpoint"),
        ("fingerprint.pb", "open saved_model.pb"),
        ("absent.pb", "No such file"),
    ],
)
def test_the_other_parts_of_a_saved_model_point_to_the_graph(name, cause):
    with pytest.raises(LoadError, match=cause):
        passlens.load(MODEL / name)


def test_protobuf_in_pure_python_gives_the_same_causes(tmp_path):
    nested = "attr { value { func { " * 300 + "} } }" * 300  # Protobuf 6 stops only where Python does.
    causes = {
        "not UTF-8": PLAIN.replace(b"Switch", b"Swi\xffch"),
        "nested": b'node { op: "A" %s }' % nested.encode(),
    }
    settings = os.environ | {"PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION": "python"}
    for cause, content in causes.items():
        (tmp_path / "g").write_bytes(content)
        words = [sys.executable, ROOT / "app.py", "check", tmp_path / "g"]
        [line] = subprocess.run(
            words, env=settings, capture_output=True, text=True, check=False
        ).stderr.splitlines()
        assert cause in line
        assert "damaged" not in line


def test_what_protobuf_cannot_hold_is_neither_written_nor_called_damaged(monkeypatch):
    graph = read(PLAIN)
    monkeypatch.setattr("passlens.formats.protobuf.wire.LARGEST_MESSAGE", 1000)
    assert "2 GiB or more" in refusal(PLAIN[:-9])
    with pytest.raises(passlens.PasslensError, match="2 GiB"):
        to_bytes(graph, "out.pb")


def test_a_file_name_cannot_steer_the_terminal():
    assert refusal(b"", "a\x1b[2J\nb").startswith(r"a\x1b[2J\nb is empty")


@pytest.mark.parametrize(
    ("limit", "content"),
    [
        (limits.FILE_BYTES, PLAIN),
        (limits.UNPACKED_BYTES, gzip.compress(PLAIN)),
        (limits.UNPACKED_BYTES, zipped({"a.pb": PLAIN})),
        (limits.ARCHIVE_MEMBERS, zipped({"a.pb": PLAIN, "b": "", "c": ""})),
        (limits.NODES, PLAIN),
        (limits.NODES, DOT),
        (limits.NODES, GE_PROTO),
    ],
    ids=lambda value: getattr(value, "flag", ""),
)
def test_past_a_limit_the_refusal_names_its_flag(limit, content):
    assert read(content).size() > 2
    limit.value = 2
    with pytest.raises(LimitError, match=limit.flag):
        read(content)


def test_a_huge_shape_with_one_value_is_not_expanded():
    shape = "tensor_shape { dim { size: 4000000000 } dim { size: 4000000000 } }"
    value = f'attr {{ key: "value" value {{ tensor {{ dtype: DT_FLOAT {shape} float_val: 1 }} }} }}'
    graph = read(f'node {{ name: "c" op: "Const" {value} }}')
    assert str(graph.find("c").attrs["value"]) == "float32[4000000000, 4000000000]"


def test_the_members_of_a_zip_are_never_written(tmp_path):
    (tmp_path / "in").mkdir()
    archive = tmp_path / "in" / "a.zip"
    archive.write_bytes(zipped({"../up.pb": PLAIN, f"{tmp_path}/absolute.pb": PLAIN, "..\\back.pb": PLAIN}))
    assert [series.snapshots[0].load().size() for series in find_series([archive])] == [36, 36, 36]
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [archive]


def test_a_zip_member_with_no_name_is_passed_over():
    assert read(zipped({"a.pb": PLAIN, "nameless": "x"}).replace(b"nameless", b"\0ameless")).size() == 36
