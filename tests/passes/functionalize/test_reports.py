"""What the passes must say: regions that they leave, nodes that they remove, variables that they declare."""

import pytest

import passlens
from passlens import runtime
from support.faults import applied, doubling_loop, errors_of, typed
from support.outline import op_counts, raw_control_flow

START = ("p Placeholder", "q Placeholder", "x Placeholder", "s Switch x p", "low Neg s", "high Square s:1")
UNRELATED = ("good Switch x q", "other Merge good good:1")
TEMPORARY = ("t TemporaryVariable ^high", "set Assign t high")
SECOND_IF = ("m Merge low set", "again Switch m p")


def reported(result, code):
    return [problem for problem in result.problems if problem.code == code]


def outcomes(graph):
    runs = (runtime.run(graph, {"p": p, "q": True, "x": 3.0}, ["out"]) for p in (True, False))
    return [run.failure or run.values["out"] for run in runs]


@pytest.mark.parametrize(
    "lines",
    [
        pytest.param(
            [*TEMPORARY, *SECOND_IF, "use AssignAdd set again:1", "out Merge again use"], id="two Ifs"
        ),
        pytest.param(
            [
                *TEMPORARY,
                *SECOND_IF,
                "ref RefIdentity set ^m",
                "use AssignAdd ref again:1",
                "out Merge again use",
            ],
            id="forwarded",
        ),
        pytest.param(
            [*TEMPORARY, *SECOND_IF, "use AddV2 set again:1", "out Merge again use"], id="read later"
        ),
        pytest.param(["t TemporaryVariable", "use Assign t high", "out Merge low use"], id="made outside"),
        pytest.param(
            [*TEMPORARY, "in Switch high q", "use AssignAdd set in:1", "m Merge in use", "out Merge low m"],
            id="inner If",
        ),
        pytest.param(
            [*TEMPORARY, "in Switch high p", "use AssignAdd set in", "out Merge low set"], id="dead user"
        ),
    ],
)
def test_only_the_conditional_that_would_part_a_temporary_variable_from_its_user_is_left(lines):
    graph = typed(*START, *lines, *UNRELATED)
    result = passlens.run_pipeline(graph, "functionalize")
    assert result.failure is None
    [warning] = result.problems
    assert (warning.severity, warning.code) == ("warning", "conditional-left")
    assert "temporary variable" in warning.message
    kept = [node for node in graph.nodes() if node.name not in ("good", "other")]
    assert [result.graph[node] for node in kept] == kept
    assert op_counts(result.graph)["If"] == 1


def test_a_temporary_variable_that_stays_in_one_branch_is_converted():
    graph = typed(*START, *TEMPORARY, "use AssignAdd set high", "out Merge low use")
    converted = applied(graph, "functionalize")
    assert raw_control_flow(converted) == errors_of(converted) == []
    assert outcomes(converted) == outcomes(graph) == [18, -3]


@pytest.mark.parametrize(
    "lines",
    [
        pytest.param(["odd Mul body switch", "next NextIteration odd"], id="next value"),
        pytest.param(["last Neg switch", "odd Neg body ^last", "next NextIteration odd"], id="control edge"),
        pytest.param(["odd Mul body switch", "any Merge odd twice", "next NextIteration any"], id="merged"),
        pytest.param(["odd Mul body switch", "out Exit odd", "y Neg out"], id="result"),
    ],
)
def test_a_loop_is_left_if_a_node_reads_both_sides_of_its_test(lines):
    graph = doubling_loop(*lines)
    result = passlens.run_pipeline(graph, "functionalize")
    [warning] = reported(result, "loop-left")
    assert "`odd` can never run" in warning.message
    assert result.graph.all_nodes() == graph.all_nodes()


@pytest.mark.parametrize("sink", ["Identity again", "Const ^never", "Merge again never", "Switch never q"])
def test_a_dead_node_that_nothing_reads_is_listed_whatever_its_op(sink):
    graph = typed(*START, "again Switch high p", "never Neg again", f"lost {sink}", "out Merge low high")
    result = passlens.run_pipeline(graph, "functionalize")
    [note] = reported(result, "unused-removed")
    assert graph.find("lost") not in result.graph
    assert "`lost`" in note.message


def test_an_exit_that_can_never_fire_is_listed():
    graph = doubling_loop("again Switch body cond", "lost Exit again")
    [note] = reported(passlens.run_pipeline(graph, "functionalize"), "unused-removed")
    assert "`lost`" in note.message


def test_each_variable_that_is_declared_again_gets_one_note():
    graph = doubling_loop(
        *("v VariableV2", "w VariableV2", "untouched VariableV2", "ref RefEnter v"),
        *("count AssignAdd ref body", "next NextIteration twice ^count", "p Placeholder", "s Switch out p"),
        *("up AssignAdd v s:1", "down AssignSub v s", "also AssignAdd w up", "m Merge down also"),
        ref={"is_constant": True},
    )
    result = passlens.run_pipeline(graph, "functionalize")
    notes = reported(result, "variable-redeclared")
    assert [(note.severity, note.nodes) for note in notes] == [("note", (graph.find(n).id,)) for n in "vw"]
    assert "shared_name ‘v@" in notes[0].message
    assert op_counts(result.graph)["VariableV2"] == 7
