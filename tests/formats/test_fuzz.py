"""Damaged files give a graph that can be written again, or one line. PASSLENS_FUZZ_CASES raises the count."""

import gzip
import json
import os
import random
import re
import zipfile

import onnx
import pytest
from google.protobuf import json_format

from passlens import PasslensError
from passlens.formats.protobuf.serializing import serialize
from passlens.formats.writing import to_bytes
from passlens.passes.diff import diff
from support.files import CONTAINERS, DOT, GE_ONNX, GE_PROTO, PBTXT, event_file, read, tarred, zipped

CASES = int(os.environ.get("PASSLENS_FUZZ_CASES", "120"))
FRAGMENTS = [
    *(bytes([byte]) for byte in b"{}[]<>\"':,;\\#^-\n\0\xff"),
    *b'null true 0 -1 1e999 99999999999999999999 [] {} "" \\ud800 \\777 -> :-1 :7 attr NaN /*'.split(),
]
_WORD = re.compile(rb'"[^"\n]*"|\w+')


def seeds():
    model = read((CONTAINERS / "saved_model_tf2" / "saved_model.pb").read_bytes()).info.graph_def
    functions = type(model)(
        library={"function": sorted(model.library.function, key=lambda f: f.ByteSize())[:2]}
    )
    small = read(PBTXT.encode() + serialize(functions, ".pbtxt"))
    binary = to_bytes(small, ".pb")
    foreign = onnx.parser.parse_model(
        "<ir_version: 9> g (bool p, float x) => (float y) <float w = {1}> "
        "{ y = If(p) <then_branch = t () => (float a) { a = Elu<alpha = 2.0>(x) }> }"
    )
    weights = [
        {
            "name": "c",
            "shape": [1],
            "dtype": "int32",
            "quantization": {"dtype": "uint8", "scale": 1, "min": 0},
        }
    ]
    constant = {"name": "c", "op": "Const", "attr": {"value": {"tensor": {"dtype": "DT_INT32"}}}}
    tfjs = json.dumps(
        {
            "modelTopology": {"node": [constant]},
            "signature": {"inputs": {"a": {"name": "c"}}},
            "weightsManifest": [{"paths": ["shard1of1.bin"], "weights": weights}],
        }
    )
    return {
        "pbtxt": to_bytes(small, ".pbtxt"),
        "binary": binary,
        "MetaGraph": (CONTAINERS / "model.meta").read_bytes(),
        "gzip": gzip.compress(binary, mtime=0),
        "events": event_file({"graph_def": binary}, {"graph_def": binary}),
        "zip": zipped({"d/a.pb": binary, "d/notes": "x"}),
        "bzip2 in zip": zipped({"a.pb": binary, "notes": "x"}, zipfile.ZIP_BZIP2),
        "LZMA in zip": zipped({"a.pb": binary}, zipfile.ZIP_LZMA),
        "tar": tarred({"d/" + "long" * 30: binary, "d/notes": b"x"}),
        "DOT by hand": DOT.encode(),
        "DOT": to_bytes(small, ".dot"),
        "JSON": to_bytes(small, ".json"),
        "GraphDef in JSON": json_format.MessageToJson(small.info.graph_def, sort_keys=True).encode(),
        "TensorFlow.js": tfjs.encode(),
        "ONNX": foreign.SerializeToString(),
        "ONNX text": str(foreign).encode(),
        "ge_proto": GE_PROTO.encode(),
        "ge_onnx": GE_ONNX.encode(),
    }


SEEDS = seeds()


def damage(data, chance):
    start = chance.randrange(len(data) + 1)
    words = list(_WORD.finditer(data))
    match chance.randrange(8):
        case 0:
            return data[:start]
        case 1:
            return data[:start] + data[start + chance.randrange(1, 30) :]
        case 2:
            return data[:start] + chance.choice(FRAGMENTS) + data[start:]
        case 3 | 4 | 5 if words:
            word = chance.choice(words)
            other = chance.choice([chance.choice(FRAGMENTS), chance.choice(words)[0]])
            return data[: word.start()] + other + data[word.end() :]
    return data[:start] + chance.randbytes(1) + data[start + 1 :]


@pytest.mark.parametrize("kind", SEEDS)
def test_no_damage_gives_a_traceback(kind):
    chance, opened = random.Random(kind), 0
    for _ in range(CASES):
        data = SEEDS[kind]
        for _ in range(chance.choice([1, 1, 2, 4])):
            data = damage(data, chance)
        try:
            graph = read(
                zipped({"model.json": data, "shard1of1.bin": "x"}) if kind == "TensorFlow.js" else data
            )
            opened += 1
            assert not diff(graph, graph.fork())
            written = to_bytes(graph, chance.choice([".pb", ".pbtxt", ".json", ".dot"]))
        except PasslensError as error:
            assert "\n" not in str(error) or "cannot be named" in str(error)
        else:
            # Without a name or an op there is nothing to recognise: one blank node is a newline in UTF-16.
            if any(node.name or node.op for node in graph.nodes()):
                assert read(written).size() == graph.size()
    assert opened or kind == "gzip"
