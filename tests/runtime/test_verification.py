import threading

import pytest

import passlens
from passlens import verify
from passlens.graph import Cancelled, Narrator
from passlens.passes.verification import verify_stage
from passlens.runtime.trace import Trace
from passlens.teaching.compiler import compile_program
from passlens.teaching.samples import load_sample
from support.execution import by_running
from support.planting import branch_switches, with_swapped_branches, without_control_edge
from support.reference import REFERENCE, expected, load_case
from support.running import counting_loop, valued


def last_verdict(graph, passes, **options):
    return verify_stage(passlens.run_pipeline(graph, passes, **options).stages[-1])


def test_agreement_gives_its_runs_and_branches():
    graph = load_case("cond_nested")
    verdict = by_running(graph, passlens.run_pipeline(graph, "functionalize").graph)
    assert (verdict.outcome, verdict.proved, verdict.counterexample) == ("same", False, None)
    assert verdict.branches_covered == verdict.branches == 4 and verdict.runs >= 8
    assert verdict.summary == f"Same results in {verdict.runs} runs, covering 4 of 4 branches."


def test_a_proof_needs_no_run():
    verdict = last_verdict(load_case("while_with_cond"), "functionalize")
    assert (verdict.outcome, verdict.proved, verdict.runs) == ("same", True, 0)
    assert verdict.summary == "Proved the same for all inputs and any number of trips."


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ("const_one_branch", "`out0:0` was"),
        ("const_in_loop", "different frames"),
        ("const_fetched", "no longer fails"),
    ],
)
def test_the_literal_transfer_rule_is_caught_and_the_guarded_one_passes(case, words):
    verdict = last_verdict(load_case(case), "transfer-control-edges{guard=false}")
    assert verdict.outcome == "differs" and words in verdict.summary
    assert last_verdict(load_case(case), "transfer-control-edges").outcome == "same"


@pytest.mark.parametrize("case", ["cond_effect_duplicated", "cond_effect_beside_merge"])
def test_tensorflows_own_miscompilations_are_caught(case):
    theirs = passlens.load(REFERENCE / "cases" / case / "functionalized.pbtxt")
    assert verify(load_case(case), theirs).outcome == "differs"
    # Even where no fetch reads the variable.
    others = expected(case)["fetches"][1:]
    assert "written" in verify(load_case(case), theirs, fetches=others).summary
    assert last_verdict(load_case(case), "functionalize").outcome == "same"


def test_a_counterexample_replays_to_its_first_difference():
    example = last_verdict(
        load_case("const_one_branch"), "transfer-control-edges{guard=false}"
    ).counterexample
    trace = Trace()
    assert example.after.run(observer=trace).values["out0:0"] != example.before.run().values["out0:0"]
    assert (example.side, trace.firings[example.firing].node.name) == ("after", "cond/Merge")
    assert example.feeds["p:0"]


def test_example_feeds_do_not_hide_the_other_branch():
    graph = load_case("const_one_branch").fork(feeds={"p": False, "x": 1.0})
    assert last_verdict(graph, "transfer-control-edges{guard=false}").outcome == "differs"


def test_a_branch_behind_an_exact_comparison_is_reached():
    lines = ("n Placeholder", "key Const", "p Equal n key", "s Switch n p", "odd Neg s:1", "out Merge s odd")
    graph = valued(*lines, n={"dtype": passlens.graph.dtypes.INT32}, key=71_234)
    faulty = graph.fork()
    faulty.update(graph.find("odd"), op="Square")
    assert verify(graph, faulty, runs=1).counterexample.feeds == {"n:0": 71_234}


UPDATES = (
    "v VariableV2",
    "c Const",
    "read Neg v",
    "slow Neg read",
    "set Assign v c ^slow",
    "done NoOp ^set ^slow",
)


def test_a_lost_ordering_is_caught_and_named():
    graph = valued(*UPDATES, "out Identity slow", c=1.0)
    verdict = verify(graph, without_control_edge(graph, graph.find("slow"), graph.find("set")))
    assert verdict.outcome == "differs" and "`set` ran before `read`" in verdict.summary


def test_a_rewrite_may_settle_a_race_or_leave_it():
    ordered = valued(*UPDATES, "out Identity slow", c=1.0)
    racing = without_control_edge(ordered, ordered.find("slow"), ordered.find("set"))
    assert verify(racing, ordered).outcome == verify(racing, racing.fork()).outcome == "same"


def test_an_update_that_no_longer_waits_for_an_assertion_is_caught():
    lines = ("p Placeholder", "v VariableV2", "c Const", "check Assert p", "set Assign v c ^check")
    graph = valued(*lines, "done NoOp ^set ^check", c=1.0)
    verdict = verify(graph, without_control_edge(graph, graph.find("check"), graph.find("set")))
    assert "`set` no longer waits for `check`" in verdict.summary


def test_an_update_that_is_cut_off_from_its_target_is_caught():
    graph = valued(*UPDATES, c=1.0)
    verdict = verify(graph, without_control_edge(graph, graph.find("set"), graph.find("done")))
    assert "‘v’ was written once, and is now written 0 times" in verdict.summary


def test_a_dropped_output_is_a_difference():
    graph = load_case("cond_multi_output")
    faulty = graph.fork()
    faulty.remove(graph.find("out1"))
    assert verify(graph, faulty).summary == "Differs: `out1` can no longer be fetched."


def test_a_loop_that_no_longer_ends_and_one_that_hangs_are_caught():
    graph = counting_loop()
    assert "may never end" in verify(graph, counting_loop(one=0)).summary
    verdict = last_verdict(load_case("devices_loop_two"), "partition{control_loops=off}")
    assert verdict.outcome == "differs" and "Deadlock" in verdict.summary


def test_long_loops_are_cut_short_and_the_verdict_says_so():
    graph = counting_loop(ten=10**9)
    verdict = by_running(graph, passlens.run_pipeline(graph, "place").graph)
    assert verdict.outcome == "same" and "cut after 3 trips" in verdict.summary


def test_pin_is_compared_under_its_value_and_prune_on_its_outputs():
    graph = load_case("cond_multi_output")
    pinned, pruned = (
        passlens.run_pipeline(graph, p).stages[0]
        for p in ("pin{tensor=p value=false}", "prune{outputs=out0}")
    )
    assert verify_stage(pinned).outcome == verify_stage(pruned).outcome == "same"
    assert verify(graph, pinned.after).outcome == verify(graph, pruned.after).outcome == "differs"


def test_a_graph_that_does_not_run_is_inconclusive():
    verdict = last_verdict(load_sample("lost_anchor"), "repair")
    assert verdict.outcome == "inconclusive" and "the original graph does not run" in verdict.summary


def test_a_merge_that_races_in_the_original_is_not_blamed_on_the_rewrite():
    graph = valued("a Const", "b Const", "out Merge a b", a=1, b=2)
    assert by_running(graph, graph.fork()).outcome == "inconclusive"


def test_swapped_branches_are_caught_in_every_cond():
    graph = load_case("while_with_cond")
    read = [each for each in branch_switches(graph) if graph.has_consumers(each)]
    assert {verify(graph, with_swapped_branches(graph, switch)).outcome for switch in read} == {"differs"}


def test_verification_can_be_cancelled():
    narrator = Narrator()
    threading.Timer(0.05, narrator.cancel).start()
    with pytest.raises(Cancelled):
        by_running(counting_loop(ten=90_000), counting_loop(ten=90_000), narrator=narrator)


def test_a_new_op_without_a_kernel_is_not_called_a_difference():
    separate = valued("x Placeholder", "conv Conv x", "out Relu conv")
    verdict = verify(separate, valued("x Placeholder", "out _FusedConv x"))
    assert verdict.outcome == "inconclusive" and "could not be computed" in verdict.summary


def test_dumps_of_a_function_are_compared_by_the_positions_of_arguments_and_results():
    def dump(*lines):
        return valued(*lines, a={"index": 0}, b={"index": 1}, first={"index": 0})

    whole = dump("a _Arg", "b _Arg", "unused Neg a", "d Sub a b", "r _Retval d")
    assert verify(whole, dump("first _Arg", "b _Arg", "d Sub first b", "s _Retval d")).outcome == "same"
    assert verify(whole, dump("a _Arg", "b _Arg", "d Sub b a", "r _Retval d")).outcome == "differs"


def test_a_loop_whose_test_moves_into_its_body_is_not_called_different():
    """A random number that both the test and the body read can be drawn only in the body."""
    graph = compile_program("def f(x: float):\n  while x < 9.0:\n    x = x + 1.0\n  return x").graph
    test, step = (next(node for node in graph.nodes() if node.op == op) for op in ("Less", "AddV2"))
    limit = graph[test.inputs[1].node]
    graph.update(limit, op="Timestamp", attrs={})
    graph.set_input(step, 1, limit.out())
    verdict = last_verdict(graph, "functionalize-while")
    assert verdict.outcome == "inconclusive" and "counts its trips differently" in verdict.summary


@pytest.mark.parametrize("predicate", ["{p} Odd x", "{p} LogicalNot {p}_a", "{p} LogicalAnd {p}_a {p}_b"])
def test_a_fault_deep_in_opaque_branches_is_reached(predicate):
    """No seed is likely to go left and right by turns, ten times over."""
    lines, inner, attrs = ["x Placeholder"], "x", {}
    for depth in range(10):
        p = f"p{depth}"
        lines += [predicate.format(p=p), f"{p}_a Odd x", f"{p}_b Odd x", f"s{depth} Switch {inner} {p}"]
        attrs |= {name: {"which": name} for name in (p, f"{p}_a", f"{p}_b")}
        inner = f"s{depth}:{depth % 2}"
    exits = " ".join(f"s{depth}:{1 - depth % 2}" for depth in range(10))
    graph = valued(*lines, f"deep Neg {inner}", f"out Merge {exits} deep", **attrs)
    faulty = graph.fork()
    faulty.update(graph.find("deep"), op="Abs")
    verdict = verify(graph, faulty, fetches="out")
    assert verdict.outcome == "differs" and faulty[verdict.counterexample.node].name == "deep"
    assert by_running(graph, graph.fork(), ("out",)).branches_covered == 20
