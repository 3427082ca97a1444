"""Seeded bad input of every kind that passlens opens, made by damaging small valid files."""

import gzip
import json
import zipfile
from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import onnx
from google.protobuf import json_format

import passlens
from passlens.cli.arguments import parse_feeds
from passlens.formats.protobuf.foreign_schemas import onnx_message, xla_message
from passlens.formats.protobuf.serializing import serialize
from passlens.formats.tensorflow.graphdef_reader import read_graph_def
from passlens.formats.tensorflow.graphdef_writer import to_graph_def
from passlens.formats.writing import to_bytes
from passlens.passes.dumps.sequences import open_sequences
from passlens.passes.engine.stage import run_stage
from passlens.runtime.array_files import npy_bytes
from passlens.runtime.frameworks.checkpoints import variable_values

from . import trials
from .damage import damage_bytes, damage_json, damage_message, damage_text, repeatedly
from .files import CONTAINERS, DOT, GE_ONNX, GE_PROTO, PBTXT, event_file, read, tarred, zipped
from .mutations import damage_graph_def, originals
from .reference import ROOT, load_case
from .xla import BY_HAND

ORIGINALS = ROOT / "tests" / "robustness" / "originals"
FAULTS, MLIR = ROOT / "tests" / "faults", ROOT / "tests" / "formats" / "mlir" / "files"


class Kind(NamedTuple):
    make: Callable
    """From a `random.Random` and an empty folder to the damaged graph and its original."""
    trials: dict | None = None
    """By default, those of the graph's dialect."""
    needs: str = ""
    """A module, beyond those of the `test` extra."""


@cache
def _intact(data):
    return read(data)


def _file(contents, damage=damage_bytes, needs=""):
    """`contents` gives the originals, and is called on first use."""
    contents = cache(contents)

    def make(chance, folder):
        data = chance.choice(contents())
        return read(repeatedly(damage, data, chance)), _intact(data)

    return Kind(make, needs=needs)


def _text(contents, needs=""):
    return _file(contents, damage_text, needs)


def _fields(message, contents, damage=damage_message):
    """Valid protobuf, whose meaning is damaged."""
    return _file(
        contents, lambda data, chance: damage(message().FromString(data), chance).SerializeToString()
    )


def _written(members, folder):
    for name, data in members.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def _damage_members(members, chance, among=""):
    """One file is damaged, lost, renamed, or replaced by another."""
    names = sorted(name for name in members if among in name)
    if not names:
        return members
    name, members = chance.choice(names), dict(members)
    match chance.randrange(10):
        case 0:
            del members[name]
        case 1:
            members[name] = members[chance.choice(names)]
        case 2:
            other = damage_bytes(name.rpartition("/")[2].encode(), chance).decode(errors="ignore")
            members["_" + other.replace("\0", "").replace("/", "")[:200]] = members.pop(name)
        case 3:
            digits = "".join(chance.choice("0129") if each.isdigit() else each for each in name)
            members[digits] = members.pop(name)
        case _:
            members[name] = damage_text(members[name], chance)
    return members


def _members_of(folder):
    return {
        p.relative_to(folder).as_posix(): p.read_bytes() for p in sorted(folder.rglob("*")) if p.is_file()
    }


def _last_stage(path, chance):
    sequence = chance.choice(open_sequences([path]))
    first = graph = sequence.first()
    for spec in sequence.stages:
        stage = run_stage(graph, spec)
        assert not stage.traceback, stage.traceback
        assert not stage.failure or stage.failure.code != "invalid-edit", stage.failure
        graph = stage.after
    return graph, first


def _dumps(folders, needs=""):
    folders = cache(folders)

    def make(chance, folder):
        members = repeatedly(_damage_members, chance.choice(folders()), chance)
        return _last_stage(_written(members, folder), chance)

    return Kind(make, needs=needs)


# TensorFlow


@cache
def _small():
    model = read((CONTAINERS / "saved_model_tf2" / "saved_model.pb").read_bytes()).info.graph_def
    functions = sorted(model.library.function, key=lambda function: function.ByteSize())[:2]
    return read(PBTXT.encode() + serialize(type(model)(library={"function": functions}), ".pbtxt"))


def _small_as(suffix, wrap=lambda data: data):
    return lambda: [wrap(to_bytes(_small(), suffix))]


def _tfjs(chance, folder):
    quantization = {"dtype": "uint8", "scale": 1, "min": 0}
    weights = [{"name": "c", "shape": [1], "dtype": "int32", "quantization": quantization}]
    constant = {"name": "c", "op": "Const", "attr": {"value": {"tensor": {"dtype": "DT_INT32"}}}}
    model = {
        "modelTopology": {"node": [constant]},
        "signature": {"inputs": {"a": {"name": "c"}}},
        "weightsManifest": [{"paths": ["shard1of1.bin"], "weights": weights}],
    }
    data = repeatedly(chance.choice([damage_bytes, damage_json]), json.dumps(model).encode(), chance)
    return read(zipped({"model.json": data, "shard1of1.bin": "x"})), _small()


def _tensorflow_mutant(chance, folder):
    original = _intact(chance.choice(originals()))
    return read_graph_def(damage_graph_def(to_graph_def(original), chance)), original


@cache
def _convertible(with_checkpoints):
    if with_checkpoints:
        models = [
            passlens.load(FAULTS / "models" / name / "model.ckpt.meta") for name in ("bn_ref", "rnn_res")
        ]
        return [*models, *(passlens.load(CONTAINERS / f"saved_model_tf{version}") for version in (1, 2))]
    graphs = [load_case(f"while_{name}") for name in ("tensor_array", "tensor_array", "map_fn", "scan")]
    graphs += [
        load_case("variable_resource_in_loop"),
        _intact((FAULTS / "rewrites" / "ref_assign.pb").read_bytes()),
    ]
    return [*graphs, passlens.run_pipeline(graphs[0], "tensor-lists functionalize").graph]


def _convertible_mutant(with_checkpoints, chance, folder):
    original = chance.choice(_convertible(with_checkpoints))
    damage = chance.choice([damage_graph_def, damage_message])
    return read_graph_def(damage(to_graph_def(original), chance), original.info), original


@cache
def _checkpointed():
    return [_members_of(FAULTS / "models" / name / "saved_model") for name in ("bn_ref", "rnn_res")]


def _checkpoint(chance, folder):
    members = repeatedly(partial(_damage_members, among="variables/"), chance.choice(_checkpointed()), chance)
    graph = read(zipped(members, zipfile.ZIP_STORED))
    variable_values(graph)
    return graph, graph


def _tensorflow_dumps():
    first, later = PBTXT.encode(), PBTXT.replace("Neg", "Abs").encode()
    optimizer = "after_MetaOptimizer_iteration_0_{}_1400000.pbtxt".format
    return [
        {"f.0000.main.before.pbtxt": first, "f.0001.main.lower.pbtxt": later, "f.0002.main.end.pbtxt": first},
        {
            "before_MetaOptimizer_1400000.pbtxt": first,
            optimizer("layout"): later,
            optimizer("remapper"): first,
        },
        {"01_first.pbtxt": first, "02_second.pbtxt": later, "03_third.dot": DOT.encode()},
        {
            f"ge_proto_0000{n}_{op}.txt": GE_PROTO.replace("Conv", op).encode()
            for n, op in enumerate(["A", "B"])
        },
    ]


# ONNX

ONNX_OPS = ["If", "Loop", "Scan", "Identity", "Constant", "Add", "Not", "Cast", "Reshape", "Gather", "Split"]
ONNX_OPS += [
    "Where",
    "Slice",
    "Squeeze",
    "ConstantOfShape",
    "SequenceAt",
    "SequenceMap",
    "Optional",
    "Custom",
]


def _onnx_texts():
    return [path.read_bytes() for path in sorted(ORIGINALS.glob("*.onnxtxt"))]


@cache
def _onnx_models():
    paths = [*sorted(FAULTS.glob("reports/onnx_*/model.onnx")), FAULTS / "files" / "fn_named_as_op.onnx"]
    paths += sorted(ROOT.glob("sample_graphs/onnx_*.onnx"))
    parsed = [onnx.parser.parse_model(text.decode()).SerializeToString() for text in _onnx_texts()]
    return [*(path.read_bytes() for path in paths), *parsed * 4]


def _onnx_model():
    return onnx_message("ModelProto")


def _rewire_onnx(model, chance):
    """A node reads or writes another value, of any scope, or becomes another op, or moves."""
    bodies = [model.graph, *model.functions]
    for body in bodies:
        bodies += [each.g for node in body.node for each in node.attribute if each.HasField("g")]
    nodes = [(body, node) for body in bodies for node in body.node]
    if not nodes:
        return model
    (body, node), (other_body, other) = chance.choices(nodes, k=2)
    name, slot = chance.choice([*other.input, *other.output, ""]), chance.randrange(len(node.input) or 1)
    match chance.randrange(8):
        case 0:
            body.node.remove(node)
        case 1 | 2:
            node.input[slot : slot + 1] = [name]
        case 3:
            node.output[-1:] = [name]
        case 4:
            node.op_type = chance.choice(ONNX_OPS)
        case 5:
            other_body.node.append(type(node).FromString(node.SerializeToString()))
            body.node.remove(node)
        case 6 if body.output and not isinstance(body.output[0], str):
            chance.choice(body.output).name = name
        case _:
            node.input.append(name)
    return model


@cache
def _onnx_with_external_data():
    model = _onnx_model().FromString(_onnx_models()[-2])
    weights = model.graph.initializer[0]
    weights.ClearField("float_data")
    weights.data_location = onnx.TensorProto.EXTERNAL
    for key, value in {"location": "w.bin", "offset": "4", "length": "8"}.items():
        weights.external_data.add(key=key, value=value)
    return model.SerializeToString()


def _onnx_external_data(chance, folder):
    model, weights = _onnx_model().FromString(_onnx_with_external_data()), bytes(range(16))
    if chance.random() < 0.25:
        weights = repeatedly(damage_bytes, weights, chance)
    elif chance.random() < 0.5:
        entry = chance.choice(model.graph.initializer[0].external_data)
        entry.value = damage_bytes(entry.value.encode(), chance).decode(errors="ignore")
    else:
        repeatedly(damage_message, model.graph.initializer[0], chance)
    _written({"m.onnx": model.SerializeToString(), "w.bin": weights}, folder)
    return passlens.load(folder / "m.onnx"), _intact(_onnx_models()[-2])


@cache
def _feeds():
    arrays = {"p": True, "n": 2, "x": np.ones(2, "f4"), "rows": np.ones((3, 2), "f4")}
    return {f"{name}.npy": npy_bytes(value) for name, value in arrays.items()}


def _fed_run(chance, folder):
    """Damage inside the archive gets past its checksums."""
    graph, path = _intact(_onnx_models()[-2]), folder / "x.npz"
    method = chance.choice([zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
    if chance.random() < 0.4:
        path.write_bytes(repeatedly(damage_bytes, zipped(_feeds(), method), chance))
    elif chance.random() < 0.5:
        path.write_bytes(repeatedly(damage_bytes, _feeds()["x.npy"], chance))
    else:
        path.write_bytes(zipped(repeatedly(_damage_members, _feeds(), chance), zipfile.ZIP_STORED))
    passlens.run(graph, parse_feeds([path], graph), max_steps=500)
    return graph, graph


# XLA, MLIR and PyTorch


def _hlo_texts():
    return [BY_HAND.encode(), (FAULTS / "reports" / "xla_loop_folded" / "after.hlo.txt").read_bytes()]


def _hlo_protos():
    return [(ORIGINALS / "by_hand.hlo.pb").read_bytes()]


def _hlo_dumps():
    text = _hlo_texts()[1]
    stages = [
        "before_optimizations",
        "0001.simplification.after_algsimp.before_dce",
        "cpu_after_optimizations",
    ]
    texts = [text, text.replace(b" add(", b" subtract("), text.replace(b"constant(1)", b"constant(2)")]
    return [{f"module_0000.f.{stage}.txt": each for stage, each in zip(stages, texts, strict=True)}]


def _mlir_log(chance, folder):
    data = (MLIR / chance.choice(["after_all.log", "generic.log"])).read_bytes()
    return _last_stage(_written({"log": repeatedly(damage_text, data, chance)}, folder) / "log", chance)


@cache
def _torch_archive(name):
    with zipfile.ZipFile(ROOT / "tests" / "formats" / "torch" / "archives" / f"{name}.pt2") as archive:
        members = {each: archive.read(each) for each in archive.namelist() if "sample_inputs" not in each}
    return members, read(zipped(members))


def _torch(chance, folder):
    members, original = _torch_archive(chance.choice(["gate", "power", "recurrent", "assorted"]))
    if chance.random() < 0.3:
        members = repeatedly(_damage_members, members, chance)
    else:
        name = chance.choice(
            [each for each in members if each.endswith(".json")] + [*filter(_is_program, members)] * 4
        )
        members = {**members, name: damage_json(members[name], chance)}
    return read(zipped(members, zipfile.ZIP_STORED)), original


def _is_program(name):
    return name.endswith("models/model.json")


def _compressed():
    data, methods = to_bytes(_small(), ".pb"), (zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
    return [
        gzip.compress(data, mtime=0),
        *(zipped({"d/a.pb": data, "d/notes": "x"}, each) for each in methods),
    ]


KINDS = {
    "GraphDef": _file(_small_as(".pb")),
    "GraphDef text": _text(_small_as(".pbtxt")),
    "GraphDef JSON": _text(
        lambda: [json_format.MessageToJson(_small().info.graph_def, sort_keys=True).encode()]
    ),
    "MetaGraph": _file(lambda: [(CONTAINERS / "model.meta").read_bytes()]),
    "event file": _file(_small_as(".pb", lambda data: event_file({"graph_def": data}, {"graph_def": data}))),
    "zip and gzip": _file(_compressed),
    "tar": _file(_small_as(".pb", lambda data: tarred({"d/" + "long" * 30: data, "d/notes": b"x"}))),
    "DOT": _text(lambda: [DOT.encode(), to_bytes(_small(), ".dot")]),
    "node-link JSON": _text(_small_as(".json")),
    "node-link JSON of other dialects": _file(
        lambda: [to_bytes(_intact(each), ".json") for each in (_onnx_models()[-2], _hlo_texts()[1])],
        damage_json,
    ),
    "TensorFlow.js": Kind(_tfjs),
    "GraphEngine": _text(lambda: [GE_PROTO.encode(), GE_ONNX.encode()]),
    "TensorFlow mutant": Kind(_tensorflow_mutant, trials.MUTANT),
    "TensorFlow mutant with arrays": Kind(partial(_convertible_mutant, False), trials.CONVERTING),
    "TensorFlow mutant with a checkpoint": Kind(
        partial(_convertible_mutant, True), trials.CONVERTING, "tensorflow"
    ),
    "checkpoint": Kind(_checkpoint, {"freeze": trials.CONVERTING["freeze"]}, "tensorflow"),
    "TensorFlow dumps": _dumps(_tensorflow_dumps),
    "ONNX": _file(_onnx_models),
    "ONNX protobuf text": _text(
        lambda: [str(onnx.load_from_string(each)).encode() for each in _onnx_models()]
    ),
    "ONNX textual syntax": _text(_onnx_texts),
    "ONNX external data": Kind(_onnx_external_data),
    "ONNX fields": _fields(_onnx_model, _onnx_models),
    "ONNX mutant": _fields(_onnx_model, _onnx_models, _rewire_onnx),
    "npz feeds": Kind(_fed_run, {"run": lambda *_: True}),
    "HLO text": _text(_hlo_texts),
    "HLO proto": _file(_hlo_protos),
    "HLO fields": _fields(partial(xla_message, "HloModuleProto"), _hlo_protos),
    "HLO dumps": _dumps(_hlo_dumps),
    "MLIR": _text(
        lambda: [(MLIR / name).read_bytes() for name in ("structured.mlir", "redundant.mlir")], "jaxlib"
    ),
    "MLIR generic form": _text(lambda: [(ORIGINALS / "generic.mlir").read_bytes()], "jaxlib"),
    "MLIR bytecode": _file(lambda: [(ORIGINALS / "bytecode.mlirbc").read_bytes()], needs="jaxlib"),
    "MLIR log": Kind(_mlir_log, needs="jaxlib"),
    "MLIR dumps": _dumps(lambda: [_members_of(MLIR / "tree")], "jaxlib"),
    "torch.export": Kind(_torch),
}
