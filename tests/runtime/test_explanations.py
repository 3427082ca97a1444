import pytest

import passlens
from passlens.graph.journal import Journal
from passlens.graph.narrator import Recorder
from passlens.graph.replay import Replay
from passlens.graph.wording import plain, sentence
from passlens.runtime.explanations import explain_failure, why_dead, why_waiting
from passlens.runtime.narration import ITERATIONS, MESSAGES, TOKENS, Narration
from passlens.runtime.running import execute
from passlens.runtime.settings import Settings
from passlens.runtime.values import same_value
from support.reference import each_case, expected, load_case
from support.running import counting_loop, firings_of, traced, valued


def told(graph, explanation):
    return " ".join(plain(sentence(t, args, lambda n: graph[n].name)) for t, args, _ in explanation.reasons)


def partitioned(case, passes="partition"):
    return passlens.run_pipeline(load_case(case), passes).graph


def test_deadness_is_traced_to_the_switch_and_its_predicate():
    graph = counting_loop()
    _, trace = traced(graph, {}, ["exit"])
    explanation = why_dead(firings_of(graph, trace, "next")[-1])
    assert told(graph, explanation) == (
        "`cond` is false in iteration 10 of ‘loop’, so the Switch `switch` left its true output dead. "
        "The dead token came through `body` and `add`."
    )
    assert [graph[edge.src].name for edge in explanation.path] == ["switch", "body", "add"]


def test_deadness_is_traced_across_devices():
    graph = partitioned("devices_loop_two")
    _, trace = traced(graph, {"n": 1, "x": 2}, ["out0"])
    assert "the Switch `while/Switch_1`" in told(
        graph, why_dead(firings_of(graph, trace, "while/Square")[-1])
    )


def test_a_node_that_has_not_fired_names_its_missing_input():
    graph = counting_loop()
    _, trace = traced(graph, {}, ["exit"])
    now = firings_of(graph, trace, "one")[2].number
    assert told(graph, why_waiting(graph, trace, graph.find("add"), now)) == (
        "`add` has no token from `one` in iteration 2 of ‘loop’. "
        "That leads back to `one`, which is ready in iteration 2 of ‘loop’, and waits its turn."
    )
    assert why_waiting(graph, trace, graph.find("add"), len(trace.firings)) is None


def test_a_node_that_never_fires_is_traced_to_an_enter_that_is_not_constant():
    graph = counting_loop("k Const", "k_in Enter k", "sum AddV2 body k_in", "unused Neg k", k=1)
    _, trace = traced(graph, {}, ["exit", "^sum"])
    end = len(trace.firings)
    assert "`k_in` is not constant" in told(graph, why_waiting(graph, trace, graph.find("sum"), end))
    assert "no fetch needs it" in told(graph, why_waiting(graph, trace, graph.find("unused"), end))


def test_a_loop_without_its_control_loop_shows_who_waits_for_whom():
    graph = partitioned("devices_loop_two", "partition{control_loops=off}")
    result, trace = traced(graph, {"n": 3, "x": 2}, ["out0"])
    assert (
        "CPU:0 waits at" in result.failure.message
        and "for CPU:1 to send `while/Square`" in result.failure.message
    )
    cause = explain_failure(graph, trace, result.failure.code, graph[result.failure.nodes[0]])
    assert "CPU:1 has not opened iteration 1" in told(graph, cause)


def test_two_devices_that_wait_for_each_other():
    ends = {"tensor_name": "a", "send_device": "/cpu:0", "recv_device": "/cpu:1"}
    back = {"tensor_name": "b", "send_device": "/cpu:1", "recv_device": "/cpu:0"}
    lines = ("rb _Recv", "sa _Send rb", "ra _Recv @/cpu:1", "sb _Send ra @/cpu:1")
    graph = valued(*lines, sa=ends, ra=ends, sb=back, rb=back)
    result, trace = traced(graph, {}, ["ra"])
    assert "CPU:0 waits at `rb` for CPU:1" in result.failure.message
    assert "CPU:1 waits at `ra` for CPU:0" in result.failure.message
    assert "wait for each other" in told(graph, explain_failure(graph, trace, "deadlock", graph.find("rb")))


@pytest.mark.parametrize("passes", ["partition", "functionalize"])
@each_case(
    lambda case: case in ("devices_cond_in_loop", "while_cond_gradient", "variable_ref_in_loop", "tf2_case")
)
def test_a_narrated_run_equals_a_plain_one_and_can_be_told_and_explained_at_every_step(case, passes):
    graph, answers = partitioned(case, passes), expected(case)
    settings = Settings(
        answers["runs"][-1]["feeds"], tuple(answers["fetches"]), tuple(answers["init"]), seed=3
    )
    journal = Journal()
    trace = Narration(Recorder(journal))
    narrated, bare = execute(graph, settings, observer=trace), execute(graph, settings)
    trace.conclude(narrated.failure, narrated.values)
    assert narrated.firings == bare.firings
    assert all(same_value(narrated.values[name], value) for name, value in bare.values.items())
    replay = Replay(graph, journal)
    for number in range(1, len(replay)):
        firing = trace.firing_at(number)
        assert replay.focus(number)[0][0] == firing.node.id and trace.step_of(firing.number) == number
        assert "{}" not in plain(replay.sentence(number))
        if firing.dead or firing.received_dead:
            assert "so the Switch" in told(graph, why_dead(firing))
        if not firing.is_fetch and not settings.init and number % 7 == 0:
            first = trace.by_node[firing.node.id][0]
            assert "is ready" in told(graph, why_waiting(graph, trace, firing.node, first.number))
    replay.seek(len(replay))
    assert [replay.tables[title] for title in (TOKENS, ITERATIONS, MESSAGES, "Ready queue")] == [{}] * 4


def test_a_refused_run_does_not_say_that_a_needed_node_is_unneeded():
    graph = valued("c Const", "out AddV2 c nowhere", c=1)
    _, trace = traced(graph, {}, ["out"])
    assert "the graph was refused" in told(graph, why_waiting(graph, trace, graph.find("c"), 0))


def test_split_does_not_put_back_the_control_loops_that_were_left_out():
    graph = partitioned("devices_loop_two", "place add-control-loops{control_loops=off} split")
    assert traced(graph, {"n": 3, "x": 2}, ["out0"])[0].failure.code == "deadlock"
