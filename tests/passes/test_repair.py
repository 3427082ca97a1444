import pytest

import passlens
from passlens import runtime
from passlens.graph.dtypes import FLOAT32, INT32, RESOURCE
from passlens.passes.tensorflow.frames import frames_of
from support.execution import assert_runs_as_recorded
from support.faults import FAULTS, applied, constant, doubling_loop, errors_of, typed
from support.needs import needs_tensorflow
from support.real_tensorflow import assert_gives_recorded_results, run_in_tensorflow
from support.reference import each_case, expected, load_case
from support.sketch import sketch

PIVOT_OPS = ("Identity", "Merge")
BROKEN = {
    "control first": (FAULTS["control first"].graph, -1),
    "stale _class": (FAULTS["stale colocation"].graph, -1),
    "wrong N": (typed("x Const", "out AddN x x x"), 3),
    "frozen RefSwitch": (FAULTS["frozen reference"].graph, -1),
    "frozen Switch": (FAULTS["frozen resource"].graph, 1),
    "frozen RefEnter": (doubling_loop("limit RefEnter ten"), 16),
    "frozen Enter": (
        doubling_loop(
            "read ReadVariableOp limit ^merge",
            "less Less merge read",
            limit={"T": RESOURCE, "is_constant": True},
        ),
        16,
    ),
    "frozen gather": (
        typed(
            *("v Const", "i Const", "out ResourceGather v i"),
            v=constant([5, 7]),
            i=constant(1, INT32),
            out={"Tindices": INT32},
        ),
        7,
    ),
    "lost anchor": (doubling_loop("two Const"), 16),
    "lost anchor in the test": (doubling_loop("less Less merge ten", drop=["limit"]), 16),
    "lost anchor on a back edge": (
        doubling_loop("big Const", "next NextIteration big", big=constant(50)),
        50,
    ),
    "lost anchor in a branch": (
        typed("p Const", "x Const", "s Switch x p", "then Neg s:1", "else Const", "out Merge else then"),
        -1,
    ),
    "constant read inside and out": (doubling_loop("twice Mul body ten"), 10),
    "missing Enter": (FAULTS["missing Enter"].graph, 10),
    "missing variable's Enter": (FAULTS["missing variable's Enter"].graph, 16),
    "control edge into a loop": (doubling_loop("before NoOp ^x", "twice Mul body two ^before ^x"), 16),
    "no LoopCond": (doubling_loop("switch Switch merge less", drop=["cond"]), 16),
}


def without_loop_anchors(graph):
    """As a careless optimizer leaves it: no Const in a loop hangs on a pivot."""
    frames = frames_of(graph)
    for node in graph.nodes():
        if node.op == "Const" and frames.of[node.id].parent:
            graph.update(node, controls=[src for src in node.controls if graph[src].op not in PIVOT_OPS])
    return graph


def loses_anchors(case):
    return case.startswith(("while_", "devices_loop_", "devices_inner_")) and "Enter" in expected(case)["ops"]


@pytest.mark.parametrize("name", BROKEN)
def test_a_mended_graph_computes_what_was_meant(name):
    graph, value = BROKEN[name]
    mended = applied(graph, "repair")
    assert mended is not graph
    assert runtime.run(mended, {}, ["out:0"]).values == {"out:0": value}


@needs_tensorflow
@pytest.mark.parametrize("name", BROKEN)
def test_tensorflow_runs_it_too(name):
    graph, value = BROKEN[name]
    assert run_in_tensorflow(applied(graph, "repair"), {}, ["out:0"]) == {"values": {"out:0": value}}


@each_case(lambda case: not case.startswith("bad_"))
def test_a_sound_graph_does_not_change(case):
    graph = load_case(case)
    assert applied(graph, "repair") is graph


@each_case(loses_anchors)
def test_loops_that_lost_every_anchor_give_the_recorded_values_again(case):
    broken = without_loop_anchors(load_case(case))
    assert errors_of(broken)
    assert_runs_as_recorded(applied(broken, "repair"), case)


@needs_tensorflow
@pytest.mark.parametrize("case", ["while_nested", "while_with_cond", "while_rnn"])
def test_and_do_so_in_tensorflow(case):
    assert_gives_recorded_results(applied(without_loop_anchors(load_case(case)), "repair"), expected(case))


@pytest.mark.parametrize("case", ["bad_missing_enter", "bad_no_loop_cond", "bad_two_loop_conds"])
def test_the_bad_cases_with_one_answer_are_mended(case):
    mended, answers = applied(load_case(case), "repair"), expected(case)
    assert not runtime.run(mended, answers["runs"][-1]["feeds"], answers["fetches"]).failure


@pytest.mark.parametrize(
    "graph",
    [
        FAULTS["frozen update"].graph,
        FAULTS["missing Exit"].graph,
        FAULTS["cycle"].graph,
        load_case("bad_merge_mixes_frames"),
        doubling_loop("twice Mul body out"),
        doubling_loop(
            "size Const",
            "two RandomUniform size",
            size=constant([], INT32),
            two={"T": INT32, "dtype": FLOAT32},
        ),
    ],
)
def test_what_has_no_one_answer_is_left_and_reported(graph):
    result = passlens.run_pipeline(graph, "repair")
    assert result.graph is graph
    assert {problem.severity for problem in result.problems} == {"warning"}


def test_nodes_that_shared_a_lost_colocation_target_stay_together():
    lost = {"_class": ("loc:@gone",)}
    mended = applied(typed("a Const", "b Const", a=lost, b=lost), "repair")
    assert [node.attrs.get("_class") for node in mended.nodes()] == [None, ("loc:@a",)]


def test_a_cycle_is_not_taken_for_a_constant():
    graph = sketch("p Placeholder", "s Switch p p", "t Identity s:1", "ring Neg ring", "m Merge t ring")
    assert not passlens.run_pipeline(graph, "repair").stages[0].changes


def test_an_undefined_op_may_well_give_a_reference():
    graph = typed("p Const", "v CustomVariable", "read Neg v", "s RefSwitch v p", "out Assign s:1 read")
    assert passlens.run_pipeline(graph, "repair").graph is graph


def test_a_constant_in_a_loop_without_a_switch_hangs_on_its_merge():
    loop = ("x Const", "enter Enter x", "merge Merge enter next", "next NextIteration sum")
    mended = passlens.run_pipeline(typed(*loop, "one Const", "sum AddV2 merge one"), "repair").graph
    assert mended.find("one").controls == (mended.find("merge").id,)
    assert not frames_of(mended).problems


def notes_of(graph, fetches=()):
    result = passlens.run_pipeline(graph, "repair", fetches=fetches)
    return [problem.code for problem in result.problems if problem.severity == "note"]


BRANCH = ("p Placeholder", "x Placeholder", "s Switch x p", "then Neg s:1")


@pytest.mark.parametrize("stray", ["else Const", "else Abs x"])
def test_a_mend_that_changes_what_a_merge_gives_says_so(stray):
    assert notes_of(typed(*BRANCH, stray, "out Merge else then")) == ["merge-input-guarded"]


def test_a_node_that_is_taken_for_a_pivot_is_reported():
    graph = typed(*BRANCH, "c Const ^gone", "sum Add then c", "else Abs s", "out Merge else sum")
    assert notes_of(graph) == ["pivot-restored"]


@pytest.mark.parametrize(("outside", "fetches"), [("y Add x c", ()), ("y Neg c", ("y:0", "out:0"))])
def test_a_constant_that_is_needed_outside_a_branch_is_not_moved_into_it(outside, fetches):
    graph = typed(*BRANCH, "c Const ^gone", "sum Add then c", "else Abs s", "out Merge else sum", outside)
    assert passlens.run_pipeline(graph, "repair", fetches=fetches).graph.find("gone")


UPDATE = ("v Const", "x Placeholder", "update AssignSub v x")
TEST = "t Greater v x ^update"


@pytest.mark.parametrize(
    "lines",
    [
        (
            *UPDATE,
            TEST,
            "s Switch x t",
            "a Identity s",
            "b Identity s:1",
            "c Const ^a",
            "d Const ^b",
            "y Merge c d",
        ),
        (*UPDATE, TEST, "check Assert t x", "y Neg x ^check"),
        (*UPDATE, "w VariableV2", "copy Assign w v ^update", "y Neg x ^copy"),
        ("v VariableV2", "x Placeholder", "read Identity v", "update AssignSub read x", "y Neg x ^update"),
        ("v Const", "w VariableV2", "x Placeholder", "update ApplyMomentum v w x x x", "y Neg x ^update"),
    ],
    ids=["predicate", "assertion", "copied to a variable", "not frozen", "half frozen"],
)
def test_an_update_that_would_be_missed_is_not_dropped(lines):
    graph = typed(*lines, check={"T": (FLOAT32,)})
    assert notes_of(typed(*UPDATE, "y Neg x ^update"), "y:0") == ["update-dropped"]
    assert notes_of(graph, "y:0") == []


def test_mending_a_node_that_could_not_load_is_no_difference():
    graph = typed(*UPDATE, "y Neg x ^update")
    assert passlens.verify(graph, applied(graph, "repair"), fetches="y:0").outcome == "inconclusive"
