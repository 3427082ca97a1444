import pytest

from passlens import run_pipeline
from passlens.formats.tensorflow.graphdef_writer import to_graph_def
from passlens.graph import Function
from passlens.graph.dtypes import FLOAT32
from passlens.graph.functions import add_result
from passlens.graph.info import Signature
from passlens.passes.tensorflow.frames import frames_of
from support.needs import needs_tensorflow
from support.partitions import inputs_of, staged
from support.real_tensorflow import assert_gives_recorded_results, setups_for
from support.reference import each_case, expected, load_case
from support.sketch import names, sketch

GUARDED, LITERAL = "transfer-control-edges", "transfer-control-edges{guard=false}"
CHAIN = ["a NoOp", "c1 Const ^a", "c2 Const ^c1", "b Neg c2"]


def has_constants_to_move(case):
    return bool(expected(case).get("const_transfer"))


@each_case(has_constants_to_move)
def test_the_literal_rule_changes_the_recorded_constants(case):
    recorded, result = expected(case)["const_transfer"], staged(load_case(case), LITERAL)
    assert names(result.graph, result.stages[0].facts.moved) == recorded["consts"]
    assert not any(node.controls for node in result.graph.nodes() if node.op == "Const")
    assert (not frames_of(result.graph).problems) == recorded["frames_valid"]


@each_case(lambda case: has_constants_to_move(case) and "guarded" in expected(case)["const_transfer"])
def test_the_guard_moves_the_recorded_constants_and_explains_the_rest(case):
    recorded, [stage] = expected(case)["const_transfer"], staged(load_case(case), GUARDED).stages
    assert names(stage.after, stage.facts.moved) == recorded["guarded"]["consts"]
    left = sorted(set(recorded["consts"]) - set(recorded["guarded"]["consts"]))
    assert names(stage.after, (problem.nodes[0] for problem in stage.problems)) == left
    assert {problem.severity for problem in stage.problems} <= {"note"}
    assert {edge.dst for edge in stage.changes.removed_edges} == set(stage.facts.moved)
    assert all(edge.is_control for edge in (*stage.changes.removed_edges, *stage.changes.added_edges))


@needs_tensorflow
@each_case(
    lambda case: has_constants_to_move(case) and expected(case)["runs"] and not case.startswith("bad_")
)
def test_tensorflow_gives_the_recorded_results_afterwards(case):
    result = staged(load_case(case), "transfer-control-edges{partial=true}")
    assert_gives_recorded_results(result.graph, expected(case), setups_for(case))


def test_each_source_reaches_each_consumer_once():
    lines = ["a NoOp", "b NoOp", "c Const ^a ^b", "twice Mul c c", "after NoOp ^c", "has Neg c ^a"]
    graph = staged(sketch(*lines), GUARDED).graph
    assert inputs_of(graph, "c") == []
    assert inputs_of(graph, "twice") == ["c:0", "c:0", "^a", "^b"]
    assert inputs_of(graph, "after") == ["^c", "^a", "^b"]
    assert inputs_of(graph, "has") == ["c:0", "^a", "^b"]


@pytest.mark.parametrize("lines", [CHAIN, CHAIN[::-1]])
def test_a_chain_ends_the_same_in_either_order_and_a_second_run_does_nothing(lines):
    first, second = staged(sketch(*lines), [GUARDED, GUARDED]).stages
    assert sorted(inputs_of(first.after, "b")) == ["^a", "^c1", "c2:0"]
    assert inputs_of(first.after, "c1") == inputs_of(first.after, "c2") == []
    assert not second.changes


def test_a_kept_constant_takes_the_edges_of_the_one_before_it():
    graph = staged(sketch(*CHAIN[:3], "b Merge c2"), GUARDED).graph
    assert inputs_of(graph, "c2") == ["^c1", "^a"]


@pytest.mark.parametrize(
    ("user", "fetches", "reason"),
    [
        ("b Merge c", (), "wrong branch"),
        ("b _Send c", (), "send a live value"),
        ("b Neg c", ("c:0",), "fetches"),
        ("b NoOp", (), "no consumer"),
    ],
)
def test_the_guard_says_why_it_left_a_constant(user, fetches, reason):
    [stage] = run_pipeline(sketch("a NoOp", "c Const ^a", user), GUARDED, fetches=fetches).stages
    assert not stage.changes
    assert reason in stage.problems[0].message


def test_a_constant_that_a_signature_feeds_is_left():
    graph = sketch("a NoOp", "c Const ^a", "b Neg c")
    served = graph.fork(signatures=(Signature("serve", {"in": "c:0"}, {"out": "b:0"}),))
    assert not staged(served, GUARDED).stages[0].changes


def test_partial_leaves_one_edge_to_hold_the_frame():
    lines = ["x Const", "e Enter x", "p Neg e", "q Abs e", "c Const ^p ^q", "b Neg c"]
    graph = sketch(*lines, e={"frame_name": "f"})
    assert not staged(graph, GUARDED).stages[0].changes
    after = staged(graph, "transfer-control-edges{partial=true}").graph
    assert (inputs_of(after, "c"), inputs_of(after, "b")) == (["^p"], ["c:0", "^q"])


@pytest.mark.parametrize("spec", [GUARDED, LITERAL])
def test_functions_are_rewritten_but_their_results_stay_writable(spec):
    graph = sketch("top NoOp")
    first = graph.add("first", "NoOp", function="f")
    inner, returned = (graph.add(name, "Const", controls=[first.id], function="f") for name in "cd")
    user = graph.add("user", "Neg", [inner.out()], function="f")
    results = [
        add_result(graph, "f", f"r{i}", node.out(), FLOAT32).id for i, node in enumerate([user, returned])
    ]
    graph.put_function("f", Function("f", results=tuple(results)))
    [body] = to_graph_def(staged(graph, spec).graph).library.function
    written = {node.name: list(node.input) for node in body.node_def}
    assert written == {"first": [], "c": [], "d": ["^first"], "user": ["c:output:0", "^first"]}


def test_a_graphengine_graph_gets_graphengines_rule():
    lines = ["a Data", "c Constant ^a", "m Merge c", "lone Const ^a", "f FileConstant ^a", "u Neg f"]
    result = staged(sketch(*lines).fork(dialect="graphengine"), GUARDED)
    after = {name: inputs_of(result.graph, name) for name in ("c", "m", "lone", "f")}
    assert after == {"c": [], "m": ["c:0", "^a"], "lone": [], "f": ["^a"]}
    assert result.problems == []
