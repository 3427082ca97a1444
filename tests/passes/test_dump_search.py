"""Where a node vanishes, and the first error, among dumps that can all be read."""

import pytest

import passlens
from passlens.passes.dumps.search import first_error
from support.command import command
from support.dumps import dumped, fate
from support.files import pbtxt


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
