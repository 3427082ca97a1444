"""Archives that PyTorch 2.13 wrote, by archives/export.py."""

import json
import random
import sys
import zipfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import passlens
from passlens.dialects import dialect_of
from passlens.formats.sources.finding import find_series
from passlens.formats.torch.values import symbolic_size
from passlens.graph.tensors import to_array
from support.command import command
from support.files import read, refusal, zipped

ARCHIVES = Path(__file__).parent / "archives"
MODEL, WEIGHTS = "archive/models/model.json", "archive/data/weights/model_weights_config.json"


def load(name):
    return passlens.load(ARCHIVES / f"{name}.pt2")


def members(name):
    with zipfile.ZipFile(ARCHIVES / f"{name}.pt2") as archive:
        return {each: archive.read(each) for each in archive.namelist()}


def edited(name, member, edit):
    found = members(name)
    document = json.loads(found[member])
    edit(document)
    return zipped({**found, member: json.dumps(document).encode()})


def listing(path, tmp_path):
    assert command("render", path, "-o", tmp_path / "out.txt").status == 0
    return [line.partition("  #")[0] for line in (tmp_path / "out.txt").read_text().splitlines()]


@pytest.mark.parametrize("path", sorted(ARCHIVES.glob("*.pt2")), ids=lambda path: path.stem)
def test_every_op_is_a_node_and_every_input_is_found(path):
    graph = passlens.load(path)
    nodes = [node for node in graph.all_nodes() if not node.is_implicit and node.op != "constant"]
    assert len(nodes) == members(path.stem)[MODEL].count(b'"target"')
    assert [problem for problem in passlens.check(graph) if problem.severity != "note"] == []
    difference = passlens.diff(graph, passlens.load(path))
    assert not difference and not difference.not_compared


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("gate", [("if", "sum(x) > 0", 0), ("if", "max(x) > 9", 1)]),
        ("power", [("loop", "i < n", 0)]),
        ("recurrent", [("loop", "i < len(steps)", 0)]),
    ],
)
def test_control_flow(name, expected):
    found = command("analyze", ARCHIVES / f"{name}.pt2", "--json").json["control"]
    assert [(each["kind"], each["test"], each["depth"]) for each in found] == expected


def test_listings(tmp_path):
    assert listing(ARCHIVES / "power.pt2", tmp_path) == [
        "def main(x, n, factor):",
        "    i = 0",
        "    while i < n:",
        "        i = i + 1",
        "        x = x * factor",
        "    return x",
    ]
    assert listing(ARCHIVES / "gate.pt2", tmp_path)[-3:-1] == ["    else:", "        output = x * 2"]
    scan = "\n".join(listing(ARCHIVES / "recurrent.pt2", tmp_path))
    assert "in steps:" in scan and "linear(state, cell.weight, cell.bias)" in scan and ".append(sum(" in scan
    assorted = "\n".join(listing(ARCHIVES / "assorted.pt2", tmp_path))
    assert all(part in assorted for part in ("index(x[:], [None, ", "value=-inf", "x.shape[0]", ", None\n"))


def test_modules_shapes_and_source_lines():
    graph = load("net")
    node = graph.find("blocks.1/conv/conv2d_1")
    assert [graph[each.node].name for each in node.inputs[1:]] == [
        "blocks.1/conv/weight",
        "blocks.1/conv/bias",
    ]
    assert (str(node.types[0]), node.attrs["module"]) == (
        "float32[s40, 2, 4, 4]",
        "torch.nn.modules.conv.Conv2d",
    )
    file, _, line = dialect_of(graph).source_line(node).partition(":")
    assert "self.conv(x)" in (ARCHIVES / file).read_text().splitlines()[int(line) - 1]
    assert list(graph.info.signatures[0].inputs) == ["image"]


@pytest.mark.parametrize(
    ("text", "size"),
    [
        ("Mul(Integer(4), Symbol('s0', positive=True, integer=True))", "4*s0"),
        ("FloorDiv(Add(Symbol('s0', integer=True), Integer(-1)), Integer(2))", "(s0 - 1)//2"),
        ("Max(Integer(1), Symbol('u0', integer=True))", "max(1,u0)"),
        ("Add(" * 10**5, None),
    ],
    ids=range(4),
)
def test_symbolic_sizes(text, size):
    assert symbolic_size(text) == size


def test_diff_finds_a_retrained_weight_and_a_changed_number():
    [change] = passlens.diff(load("net"), load("net_retrained")).changed
    assert change.new.name == "head/bias"
    assert np.allclose(to_array(change.new.attrs["value"]) - to_array(change.old.attrs["value"]), 1)
    [change] = passlens.diff(load("gate"), load("gate_other_limit")).changed
    assert to_array(change.new.attrs["value"]) == 5


def test_a_strided_weight():
    def transpose(listed):
        listed["config"]["linear.weight"]["tensor_meta"]["strides"].reverse()

    weights = (
        graph.find("linear/weight").attrs["value"]
        for graph in (load("gate"), read(edited("gate", WEIGHTS, transpose)))
    )
    plain, turned = map(to_array, weights)
    assert (turned == plain.T).all() and (plain != turned).any()


@pytest.mark.parametrize(
    "change",
    [{"use_pickle": True}, {"path_name": "../../models/model.json"}, {"path_name": "weight_1"}],
    ids=["pickled", "elsewhere", "short"],
)
def test_a_weight_that_is_not_read_is_not_called_the_same(change):
    data = edited("gate", WEIGHTS, lambda listed: listed["config"]["linear.weight"].update(change))
    graph = read(data)
    assert "linear.weight" in str(graph.info.problems[0])
    assert passlens.diff(graph, read(data)).not_compared


def test_a_write_through_a_view_comes_before_later_reads():
    def tensor(name):
        return {"as_tensor": {"name": name}}

    def program(document):
        steps = [
            ("sin", "x", "early"),
            ("t", "x", "view"),
            ("zero_", "view", "done"),
            ("cos", "x", "getitem"),
        ]
        document["graph_module"]["graph"]["nodes"] = [
            {
                "target": f"torch.ops.aten.{op}.default",
                "inputs": [{"name": "self", "arg": tensor(a)}],
                "outputs": [tensor(b)],
            }
            for op, a, b in steps
        ]

    graph = read(edited("gate", MODEL, program))
    waits = {
        node.name: [graph[each].name for each in node.controls] for node in graph.nodes() if node.controls
    }
    assert waits == {"zero_": ["sin"], "cos": ["zero_"]}


def test_other_layouts(tmp_path):
    found = members("gate")
    (tmp_path / "two.pt2").write_bytes(
        zipped({**found, "archive/models/other.json": members("power")[MODEL]})
    )
    assert [each.snapshots[0].load().size() for each in find_series([tmp_path / "two.pt2"])] == [4, 3]
    older = zipped(
        {"serialized_exported_program.json": found[MODEL], "serialized_state_dict.pt": b"\x80\x02"}
    )
    assert read(older).total_size() == read(found[MODEL]).total_size() == load("gate").total_size()


def test_an_exported_program_in_python_is_saved_by_pytorch(monkeypatch):
    def save(program, archive):
        archive.write(program.archive.read_bytes())

    monkeypatch.setitem(sys.modules, "torch", SimpleNamespace(export=SimpleNamespace(save=save)))
    program = SimpleNamespace(graph_signature=None, range_constraints={}, archive=ARCHIVES / "gate.pt2")
    assert not passlens.diff(passlens.load(program), load("gate"))


def test_refusals():
    found = members("gate")
    assert "damaged or cut-off" in refusal((ARCHIVES / "gate.pt2").read_bytes()[:2000])
    assert "cut off" in refusal(zipped({**found, MODEL: found[MODEL][:900]}))
    assert "nested too deeply" in refusal(zipped({**found, MODEL: b'{"graph_module":' * 10**5}))
    assert "version 9" in refusal(edited("gate", MODEL, lambda each: each["schema_version"].update(major=9)))
    compiled = {"a/archive_format": b"pt2", "a/data/aotinductor/model/model.so": b""}
    assert "compiled code but no exported program" in refusal(zipped(compiled))


def test_nothing_is_run_or_proved():
    gate = ARCHIVES / "gate.pt2"
    assert command("verify", gate, gate, "--json").json["outcome"] == "inconclusive"
    assert command("run", gate).status == 2


def test_damaged_programs_are_read_or_refused(tmp_path):
    rng, outcomes = random.Random(0), set()
    others = [
        None,
        0,
        -1,
        2**70,
        1.5,
        "",
        "x",
        "\ud800",
        [],
        {},
        [[]],
        {"as_int": 1},
        {"as_tensor": {"name": "x"}},
    ]

    def damage(document):
        for _ in range(rng.randint(1, 3)):
            holder = document
            while True:
                key = rng.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
                key = next(
                    (k for k in ("graph_module", "graph", "nodes") if k in holder and rng.random() < 0.7), key
                )
                if not (holder[key] and isinstance(holder[key], dict | list)) or rng.random() < 0.12:
                    break
                holder = holder[key]
            holder[key] = json.loads(json.dumps(rng.choice(others)))

    for _ in range(150):
        name = rng.choice(["gate", "power", "recurrent", "assorted"])
        (tmp_path / "f.pt2").write_bytes(edited(name, rng.choice([MODEL] * 5 + [WEIGHTS]), damage))
        for words in (("render", "-o", tmp_path / "f.txt"), ("diff", ARCHIVES / f"{name}.pt2")):
            outcome = command(words[0], tmp_path / "f.pt2", *words[1:])
            assert "Traceback" not in outcome.err
            outcomes.add(outcome.status)
    assert outcomes == {0, 1, 2}
