"""Where a node vanishes, and the first error, among dumps that can all be read."""

import pytest

import passlens
from passlens.passes.dumps.search import first_error
from passlens.passes.dumps.sequences import open_sequences
from passlens.passes.verification import verify_stage
from support.command import command
from support.dumps import dumped, fate
from support.files import pbtxt
from support.reference import ROOT


def sequence(folder, *texts, suffix="pbtxt"):
    for number, text in enumerate(texts, 1):
        (folder / f"{number}_s.{suffix}").write_text(text)
    return dumped(folder)


def library(**bodies):
    body = lambda lines: pbtxt(*lines).replace("node {", "node_def {")  # noqa: E731
    functions = (
        f'function {{ signature {{ name: "{name}" }} {body(lines)} }}' for name, lines in bodies.items()
    )
    return f"library {{ {' '.join(functions)} }}"


@pytest.mark.parametrize("stays_in_library", [False, True])
def test_an_inlined_node_lives_on_in_its_copy(tmp_path, stays_in_library):
    functions = library(f=["k Const"], g=["k Const"])
    inlined = pbtxt("one/k Const", "two/k Const")
    stages = [pbtxt("one f", "two g") + functions, inlined + functions * stays_in_library, inlined]
    dumps = sequence(tmp_path, *stages, pbtxt("two/k Const"))
    assert fate(dumps, "k", "g") == "`k` is still there after the last stage, as `two/k`."
    assert fate(dumps, "k", "f") == "`k`, by then `one/k`, vanishes at `4 s`."
    assert fate(dumps, "one") == "`one` is inlined at `2 s`."


def test_an_inlined_node_is_followed_without_its_name(tmp_path):
    model = '<ir_version: 9, opset_import: ["": 18, "my": 1]> g (float[2] x) => (float[2] y) {{ {} }}'.format
    function = '<domain: "my", opset_import: ["": 18]> F (a) => (b) { s = Tanh(a) b = Exp(s) }'
    before = model("t = my.F(x) y = my.F(t)") + function
    dumps = sequence(
        tmp_path, before, model("p = Tanh(x) q = Exp(p) r = Tanh(q) y = Exp(r)"), suffix="onnxtxt"
    )
    assert fate(dumps, "s", "F") == "`s` is still there after the last stage, as `p`, `r`."


def test_a_function_that_is_only_dropped_takes_its_nodes_along(tmp_path):
    dumps = sequence(tmp_path, pbtxt("x NoOp", "call f") + library(f=["k Const"]), pbtxt("x NoOp"))
    assert fate(dumps, "k", "f") == "`k` vanishes at `2 s`, with its function `f`."


def test_the_first_error_is_not_one_that_the_compiler_tolerates(tmp_path):
    follower = 'node { name: "b" op: "NoOp" attr { key: "_class" value { list { s: "loc:@a" } } } }'
    dumps = sequence(tmp_path, pbtxt("a NoOp") + follower, follower, follower + pbtxt("c NoOp ^absent"))
    answer = first_error(dumps)
    assert answer.message.startswith("`check` first fails at `3 s`. Passed over at `2 s`")
    assert command("check", tmp_path, "--json").json["stage"] == "3 s"
    assert command("bisect", tmp_path, "--fetch", "b", "--json").json["passes"] == ["3 s"]
    alone = passlens.check(passlens.load(tmp_path / "2_s.pbtxt"))
    assert [(each.severity, each.code) for each in alone] == [("error", "stale-colocation")]


def test_an_inlined_node_lives_on_in_an_equal_node_of_the_caller():
    pytest.importorskip("jaxlib")
    dumps = dumped(ROOT / "tests" / "formats" / "mlir" / "files" / "tree")
    assert fate(dumps, "mulf", "square").startswith("`mulf` is still there after the last stage, as `mulf")
    assert fate(dumps, "call").startswith("`call` is inlined at")


def test_bisect_blames_no_dump_for_dropping_outputs_that_may_not_have_been_wanted(tmp_path):
    def bisected(*flags):
        found = command("bisect", tmp_path, "--json", *flags).json
        return found["outcome"], found["passes"]

    x = 'node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }'
    sequence(tmp_path, x + pbtxt("y Neg x", "unused Exp x"), x + pbtxt("y Neg x"))
    assert bisected() == ("inconclusive", ["2 s"])
    assert "--fetch" in command("bisect", tmp_path, "--json").json["summary"]
    assert verify_stage(dumped(tmp_path).stages[0]).outcome == "inconclusive"
    assert bisected("--fetch", "y") == ("same", [])
    assert bisected("--fetch", "unused") == ("fails", ["2 s"])
    (tmp_path / "3_s.pbtxt").write_text(x + pbtxt("y Abs x"))
    assert bisected() == ("differs", ["3 s"])
    (tmp_path / "2_s.pbtxt").write_text(x + pbtxt("y Abs x"))
    assert bisected() == ("differs", ["2 s"])
    assert verify_stage(dumped(tmp_path).stages[0]).outcome == "differs"


@pytest.mark.parametrize(
    "names",
    [
        ["1_before_cse", "1_after_cse", "2_pre_fold", "2_post_fold"],
        ["1.2_c", "1.9_b", "1.10_a", "2_d"],
        ["step_1_9", "step_1_10", "step_2_1"],
    ],
)
def test_files_that_share_a_number_are_in_order(tmp_path, names):
    for at, name in enumerate(names):
        (tmp_path / f"{name}.pbtxt").write_text(pbtxt(*(f"n{each} NoOp" for each in range(at + 1))))
    stages = command("analyze", tmp_path, "--json").json["stages"]
    assert [stage["nodes"] for stage in stages] == list(range(1, len(names) + 1))


def test_stages_written_in_two_formats_are_two_sequences(tmp_path):
    sequence(tmp_path, pbtxt("a NoOp"), pbtxt("a NoOp"))
    sequence(tmp_path, "digraph { a }", "digraph { a }", suffix="dot")
    found = {each.name: each.dump_count for each in open_sequences([tmp_path])}
    assert found == {"numbered files (.pbtxt)": 2, "numbered files (.dot)": 2}


@pytest.mark.parametrize(("name", "stages"), [("3_s.pb", 3), ("3_s.pbtxt.tmp", 3), ("3_s.log", 2)])
def test_an_empty_last_dump_fails_under_another_suffix_too(tmp_path, name, stages):
    sequence(tmp_path, pbtxt("a NoOp"), pbtxt("a NoOp"))
    (tmp_path / name).touch()
    assert command("check", tmp_path, "--json").json["stage"] == f"{stages} s"


def test_a_stage_that_keeps_no_node_may_be_another_model(tmp_path):
    dumps = sequence(
        tmp_path, pbtxt("a Const", "b Neg a"), pbtxt("c Const", "d Neg c"), pbtxt("x Const", "y Exp x")
    )
    assert [[each.code for each in stage.problems] for stage in dumps.stages] == [[], ["unrelated-dump"]]
