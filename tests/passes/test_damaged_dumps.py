"""A dump that cannot be read is a failed stage, and no answer reaches across it."""

import gzip
import shutil

import pytest

import passlens
from passlens.formats.writing import to_bytes
from passlens.isolation.extras import XLA
from passlens.passes.dumps.search import first_error
from passlens.passes.dumps.sequences import open_sequences, shared_with
from support.command import command
from support.dumps import APP_FAULTS, dumped, fate
from support.files import pbtxt
from support.reference import ROOT

SOUND = (APP_FAULTS / "cutlast" / "01_input.pbtxt").read_bytes() + b"versions { producer: 1 }\n"
ONNX = (ROOT / "sample_graphs" / "onnx_loop.onnx").read_bytes()
HLO = min((ROOT / "sample_graphs" / "xla_rnn").iterdir()).read_bytes()
GRAPPLER = "{}_MetaOptimizer_iteration_0{}_140735999.pbtxt".format
TENSORFLOW = [f"f.000{at}.main.s.pbtxt" for at in range(3)]
KINDS = {
    "tensorflow": (SOUND, TENSORFLOW),
    "grappler": (SOUND, [GRAPPLER("before", ""), GRAPPLER("after", "_remapper"), GRAPPLER("after", "")]),
    "binary": (to_bytes(passlens.load(SOUND), ".pb"), ["step_1.pb", "step_2.pb", "step_3.pb"]),
    "gzipped": (gzip.compress(SOUND), ["1_a.pbtxt.gz", "2_b.pbtxt.gz", "3_c.pbtxt.gz"]),
    "onnx": (ONNX, ["1_a.onnx", "2_b.onnx", "3_c.onnx"]),
    "xla": (HLO, [f"module_0000.f.000{at}.all.after_p{at}.before_q.txt" for at in range(3)]),
}
DAMAGES = {
    "empty": lambda data: b"",
    "cut": lambda data: data[: len(data) // 2 + 1],
    "zeros": lambda data: bytes(64),
}


def write(folder, names, contents):
    for name, content in zip(names, contents, strict=True):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


@pytest.mark.parametrize("at", range(3))
@pytest.mark.parametrize("damage", DAMAGES)
@pytest.mark.parametrize("kind", KINDS)
def test_the_damaged_stage_alone_fails_and_every_command_names_it(tmp_path, kind, damage, at):
    content, names = KINDS[kind]
    write(tmp_path, names, [DAMAGES[damage](content) if each == at else content for each in range(3)])
    analyzed = command("analyze", tmp_path, "--json")
    rows = analyzed.json["stages"]
    assert (
        ["error" in row for row in rows]
        == [row["nodes"] is None for row in rows]
        == [n == at for n in range(3)]
    )
    assert names[at] in rows[at]["error"]
    assert rows[2].get("includes") == ([rows[1]["name"]] if at == 1 else None)

    checked = command("check", tmp_path, "--json")
    assert (checked.json["stage"], checked.json["problems"][0]["code"]) == (
        rows[at]["name"],
        "unreadable-dump",
    )
    bisected = command("bisect", tmp_path, "--json")
    assert (bisected.json["outcome"], bisected.json["passes"]) == ("fails", [rows[at]["name"]])
    assert analyzed.status == checked.status == bisected.status == 1


@pytest.mark.parametrize(
    ("folder", "wanted"),
    [
        ("cutlast", "is there up to `2 strip`. `3 fold` cannot be read"),
        ("cutmid", "is not known: it may have been `3 fold`"),
        ("emptymid", "is not known: it may have been `3 fold`"),
        ("cutfirst", "vanishes at `3 fold`."),
    ],
)
def test_where_a_node_vanishes(folder, wanted):
    assert wanted in fate(dumped(APP_FAULTS / folder), "victim")


def test_the_first_error_is_the_unreadable_dump_and_a_later_one_is_not_hidden(tmp_path):
    answer = first_error(dumped(write(tmp_path, TENSORFLOW, [SOUND, "", pbtxt("y Neg absent")])))
    assert (answer.number, answer.message[:17]) == (1, "`1 s` fails first")
    assert "`2 s` is the first with an error" in answer.message


def test_a_dump_that_is_cut_between_two_nodes_is_told_by_its_missing_end(tmp_path):
    cut = b"".join(SOUND.splitlines(keepends=True)[:3])
    broken, whole = dumped(write(tmp_path, TENSORFLOW, [SOUND, cut, SOUND])).stages
    assert ("is cut off" in broken.failure.message, whole.failure) == (True, None)


def test_a_repeat_of_a_damaged_file_fails_too(tmp_path):
    _, names = KINDS["xla"]
    assert all(stage.failure for stage in dumped(write(tmp_path, names, [HLO, HLO[:900], HLO[:900]])).stages)


def test_render_draws_no_earlier_graph_in_place_of_the_last(tmp_path):
    for suffix, status in {"txt": 2, "svg": 2, "html": 1}.items():
        done = command("render", APP_FAULTS / "cutlast", "-o", tmp_path / f"out.{suffix}")
        assert (done.status, "3 fold" in done.err, (tmp_path / f"out.{suffix}").exists()) == (
            status,
            True,
            status == 1,
        )
    assert command("render", APP_FAULTS / "cutmid", "-o", tmp_path / "mid.svg").status == 1
    assert "Before 3 fold" in (tmp_path / "mid.svg").read_text()


def test_a_bad_file_does_not_keep_its_neighbours_from_opening(tmp_path):
    write(tmp_path, ["a.pbtxt", "b.pbtxt"], [SOUND[:-40], SOUND])
    good, bad = open_sequences([tmp_path])
    assert (good.name, good.first().size()) == ("b.pbtxt", 6)
    with pytest.raises(passlens.LoadError, match="cut off"):
        bad.first()


def test_other_numbered_files_beside_dumps_are_no_stages(tmp_path):
    write(tmp_path, ["1_a.pbtxt", "2_notes.md", "3_b.pbtxt"], [SOUND, "Some words.", SOUND])
    assert [(stage.name, stage.failure) for stage in dumped(tmp_path).stages] == [("3 b", None)]


@pytest.mark.skipif(not XLA.is_installed, reason="reading MLIR needs jaxlib")
@pytest.mark.parametrize("damage", ["empty", "cut"])
@pytest.mark.parametrize("name", ["func_func_square/0_1_canonicalize", "func_func_main/0_0_cse", "1_inline"])
def test_in_a_tree_of_mlir_only_the_damaged_file_fails(tmp_path, name, damage):
    tree = shutil.copytree(ROOT / "tests" / "formats" / "mlir" / "files" / "tree", tmp_path / "tree")
    file = tree / "builtin_module_demo" / f"{name}.mlir"
    file.write_bytes(b"" if damage == "empty" else file.read_bytes().rstrip()[:-20])
    sequence = dumped(tree)
    failed = [*(each.name for each in sequence.unread), *(s.name for s in sequence.stages if s.failure)]
    assert len(failed) == 1
    assert len(sequence.unread) + 1 + len(sequence.stages) == 10
    assert sequence.unread or any(failed[0] in shared_with(stage) for stage in sequence.stages)
