"""Logs and trees of dumps, which files/write_dumps.py wrote, and the pass `mlir`."""

import random
from collections import Counter
from pathlib import Path

import pytest

import passlens
from passlens.formats.sources.finding import find_series
from passlens.passes.dumps.sequences import open_sequences
from passlens.passes.engine.specs import parse_pipeline
from passlens.passes.engine.stage import run_stage
from support.command import command

pytest.importorskip("jaxlib")

FILES = Path(__file__).parent / "files"
STEP, REDUNDANT = FILES / "step.mlir", FILES / "redundant.mlir"


def stages(path):
    [series] = find_series([path])
    return [(each.name, each.load()) for each in series.snapshots]


def sizes(path):
    return [(name, graph.total_size()) for name, graph in stages(path)]


def ops(graph):
    return Counter(node.op for node in graph.all_nodes() if not node.is_implicit)


LOGGED = [
    ("cse @main", 7),
    ("canonicalize @main", 7),
    ("cse @square", 7),
    ("canonicalize @square", 5),
    ("canonicalize @square (2)", 5),
    ("canonicalize @main (2)", 5),
    ("canonicalize @main (3)", 5),
    ("inline", 4),
    ("cse @main (2)", 3),
    ("symbol-dce", 3),
]


@pytest.mark.parametrize("name", ["after_all.log", "generic.log"])
def test_dumps_of_functions_are_put_into_their_module(name):
    found = stages(FILES / name)
    assert [(name, graph.total_size()) for name, graph in found] == LOGGED
    first = found[0][1]
    assert first.find("call").attrs["callee"].name == "square"
    assert [problem.code for problem in first.info.problems] == ["mlir-functions-only"]


def test_a_dump_before_a_pass_is_kept_only_at_the_start():
    first, *rest = sizes(FILES / "module_scope.log")
    assert first == ("before cse @main", 8)
    assert (rest[:6], rest[-3:]) == (LOGGED[:6], LOGGED[-3:])


def test_a_tree_of_dumps():
    found = sizes(FILES / "tree")
    assert sorted(name for name, _ in found) == sorted(name for name, _ in LOGGED)
    assert found[-3:] == LOGGED[-3:]


def test_a_stage_has_just_what_its_pass_did():
    [sequence] = open_sequences([FILES / "module_scope.log"])
    merged = run_stage(sequence.first(), sequence.stages[0])
    assert [merged.before[each].op for each in merged.changes.removed] == ["arith.addf"]
    assert not run_stage(merged.after, sequence.stages[1]).changes


def test_a_log_with_other_output_an_unknown_op_and_a_cut_end(tmp_path):
    module = REDUNDANT.read_text()
    (tmp_path / "log").write_text(
        f"Compiling\n// -----// IR Dump After CSE (cse) //----- //\n{module}\nf.py:3: warning: {{ slow\n"
        f"// -----// IR Dump After Lower (lower) //----- //\n{module.replace('arith.subf', 'tosa.sub')}"
        f"// *** IR Dump After Last ***\n{module}\n{module}"
        f"// -----// IR Dump After Cut Failed (cut) //----- //\n{module[:200]}"
    )
    [series] = find_series([tmp_path / "log"])
    assert [each.name for each in series.snapshots] == ["cse", "lower", "Last", "cut (failed)"]
    assert [series.snapshots[at].load().total_size() for at in (0, 2)] == [8, 8]
    with pytest.raises(passlens.LoadError, match=r"line 28: .*tosa\.sub.*--mlir-print-op-generic"):
        series.snapshots[1].load()
    with pytest.raises(passlens.LoadError, match="cut off"):
        series.snapshots[3].load()


@pytest.mark.parametrize(
    ("old", "new"), [("\n", "\r"), ("\n", "\r\n"), ("  %", "\xa0\xa0%"), ("// -", "\x1b[0;1m// -")], ids=repr
)
def test_a_log_as_terminals_and_editors_save_it(old, new, tmp_path):
    (tmp_path / "log").write_bytes((FILES / "after_all.log").read_text().replace(old, new).encode())
    assert sizes(tmp_path / "log") == LOGGED


def test_damaged_logs_are_read_or_refused(tmp_path):
    rng, outcomes = random.Random(0), set()
    for _ in range(30):
        text = (FILES / rng.choice(["after_all.log", "generic.log", "module_scope.log"])).read_bytes()
        for _ in range(4):
            at = rng.randrange(len(text))
            junk = rng.choice([b"", b"\n", b"{", b"}", b'"', b"@", b"\xff", b"// -----// IR Dump After "])
            text = text[:at] + junk + text[at + rng.choice([0, 1, 30, 300]) :]
        (tmp_path / "log").write_bytes(text)
        outcome = command("analyze", tmp_path / "log", "--json")
        assert "Traceback" not in outcome.err and "cannot be read as MLIR" not in outcome.err
        outcomes.add(outcome.status)
    assert 0 in outcomes


def test_analyze_lists_the_stages_of_a_log():
    found = command("analyze", FILES / "module_scope.log", "--json").json["stages"]
    assert [(each["name"], each["removed"]) for each in found[1:3]] == [
        ("cse @main", 1),
        ("canonicalize @main", 0),
    ]


def test_apply_names_each_stage(tmp_path):
    out = command("apply", REDUNDANT, "-p", "mlir{pipeline=cse,inline}", "-o", tmp_path / "out.json").out
    assert [line.partition(":")[0] for line in out.splitlines()[:2]] == ["mlir/cse", "mlir/inline"]


def test_each_pass_is_a_stage():
    pipeline = "mlir{pipeline='builtin.module(func.func(cse,canonicalize{top-down=false}),inline,cse)'}"
    result = passlens.run_pipeline(passlens.load(REDUNDANT), pipeline)
    assert [(stage.name, stage.after.total_size()) for stage in result.stages] == [
        ("mlir/cse", 7),
        ("mlir/canonicalize", 5),
        ("mlir/inline", 4),
        ("mlir/cse", 3),
    ]
    assert not passlens.diff(result.graph, stages(FILES / "after_all.log")[-1][1])


def test_a_node_is_followed_through_inlining():
    graph = passlens.load(STEP)
    after = passlens.run_pipeline(graph, "mlir").graph
    [dot] = (node for node in graph.all_nodes() if node.op == "stablehlo.dot_general")
    [moved] = (node for node in after.all_nodes() if node.op == "stablehlo.dot_general")
    assert "func.call" not in ops(after) and moved.function == "while/body"
    assert dot.id in (moved.id, *moved.origins)


def test_a_pass_may_make_ops_that_cannot_be_parsed():
    result = passlens.run_pipeline(passlens.load(STEP), "mlir{pipeline=stablehlo-legalize-to-linalg,cse}")
    assert not result.failure and ops(result.graph)["linalg.generic"] > 5


def test_a_pass_that_fails_is_a_failed_stage():
    result = passlens.run_pipeline(passlens.load(REDUNDANT), "mlir{pipeline='canonicalize{top-down=7}'}")
    assert result.failure.code == "tool-failed"
    partial = stages(FILES / "after_all.log")[0][1]
    assert "whole module" in str(passlens.run_pipeline(partial, "mlir").failure)


@pytest.mark.parametrize(
    ("pipeline", "cause"),
    [
        ("snapshot-op-locations{filename=out}", "does not run"),
        ("sdy-basic-propagate{module-dump-directory=out}", "does not run"),
        ("composite-fixed-point-pass{pipeline=print-ir}", "does not run"),
        ("inline{default-pipeline=print-ir}", "does not pass the option"),
        ("inline{op-pipelines=func.func(print-ir)}", "does not pass the option"),
        ("func.func(cse", "cannot read"),
        ("cse)", "cannot read"),
        ("canonicalise", "did you mean `canonicalize`"),
        ("", "from 1 to 100"),
    ],
)
def test_only_listed_passes_and_options_are_run(pipeline, cause):
    with pytest.raises(passlens.PasslensError, match=cause):
        parse_pipeline(f"mlir{{pipeline='{pipeline}'}}")


def test_jaxlib_has_every_listed_pass_and_option():
    from jaxlib.mlir import passmanager

    from passlens.formats.mlir import bindings
    from passlens.passes.foreign.mlir import ALLOWED

    lists = ("exclude", "except", "types")  # An empty list is not printed.
    with bindings._context():
        for name, options in ALLOWED.items():
            printed = str(passmanager.PassManager.parse(f"any({name})"))
            assert all(f"{option}=" in printed for option in options if option not in lists), printed


def test_an_earlier_edit_is_refused_and_not_lost():
    graph = passlens.load(REDUNDANT).fork()
    assert passlens.run_pipeline(graph, "mlir{pipeline=cse} mlir").failure is None
    graph.add("mine", "test.op")
    assert "lose an earlier pass's edits" in passlens.run_pipeline(graph, "mlir").failure.message
