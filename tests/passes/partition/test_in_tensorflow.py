"""A partitioned graph has no edge left between devices, so a session runs our Sends and Recvs as they are."""

import socket

import pytest

import passlens
from passlens import runtime
from passlens.dialects.tensorflow import kinds
from support.needs import needs_tensorflow
from support.partitions import staged
from support.real_tensorflow import (
    AS_DEPLOYED,
    BROKEN_BY_GRAPPLER,
    assert_gives_recorded_results,
    imported,
    session_on,
    setups_for,
    tensorflow,
)
from support.reference import ROOT, each_case, expected, load_case

TWO_TASKS = ROOT / "tests/faults/rewrites/two_tasks.pb"


def sends_of(graph):
    return [node.name for node in graph.nodes() if node.op in kinds.SEND]


@needs_tensorflow
@each_case(lambda case: not case.startswith("bad_"))
def test_a_session_gives_the_recorded_values(case):
    graph = staged(load_case(case), "partition").graph
    assert expected(case)["runs"]
    assert_gives_recorded_results(graph, expected(case), setups_for(case), targets=sends_of(graph))


@needs_tensorflow
def test_grappler_breaks_that_one_case_without_any_pass():
    with pytest.raises(AssertionError, match="does not have value"):
        assert_gives_recorded_results(
            load_case(BROKEN_BY_GRAPPLER), expected(BROKEN_BY_GRAPPLER), [AS_DEPLOYED]
        )


def test_control_loops_with_the_old_names_are_still_known():
    graph = staged(load_case("devices_loop_two"), "partition").graph.fork()
    control_loop = [node for node in graph.nodes() if node.name.startswith("cloop/")]
    assert control_loop
    for node in control_loop:
        graph.update(node, name=f"_{node.name}")
    assert staged(graph, "partition").graph.all_nodes() == graph.all_nodes()
    answers = expected("devices_loop_two")
    assert runtime.run(graph, answers["runs"][-1]["feeds"], answers["fetches"]).values == pytest.approx(
        answers["runs"][-1]["values"]
    )


def test_a_transfer_between_tasks_says_that_it_needs_an_incarnation():
    graph = passlens.load(TWO_TASKS)
    [note] = staged(graph, "partition{incarnations=job:w/task:1/CPU:0@5}").problems
    assert (note.code, "from job:w/CPU:0 need" in note.message) == ("needs-incarnations", True)
    failure = passlens.run_pipeline(graph, "partition{incarnations=CPU:0}").failure
    assert "cannot read the incarnation" in failure.message


@needs_tensorflow
def test_two_servers_run_it_with_their_incarnations():
    tf = tensorflow()
    with socket.create_server(("127.0.0.1", 0)) as one, socket.create_server(("127.0.0.1", 0)) as other:
        cluster = {"w": [f"127.0.0.1:{each.getsockname()[1]}" for each in (one, other)]}
    target, _ = (tf.train.Server(cluster, "w", task).target for task in (0, 1))
    with session_on(tf.Graph(), target=target) as session:
        given = ",".join(f"{device.name}@{device.incarnation}" for device in session.list_devices())
    result = staged(passlens.load(TWO_TASKS), f"partition{{incarnations={given}}}")
    assert result.problems == []
    with session_on(imported(result.graph), target=target) as session:
        assert session.run(["y:0", *sends_of(result.graph)], {"x:0": 3})[0] == 6


@needs_tensorflow
def test_a_send_and_recv_that_the_user_made_are_kept():
    graph = passlens.load(ROOT / "tests/faults/rewrites/public_send_recv.pbtxt")
    graph = staged(graph, "functionalize lower partition").graph
    assert sends_of(graph) == ["s"]
    with session_on(imported(graph)) as session:
        assert session.run(["y:0", "s"])[0] == 7
