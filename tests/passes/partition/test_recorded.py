"""The whole sequence, against TensorFlow's recorded answers and on real models."""

import json
from collections import Counter

import pytest

import passlens
from passlens.formats.tensorflow.graphdef_reader import read_graph_def
from passlens.passes.tensorflow.frames import frames_of
from passlens.passes.tensorflow.partition.parts import parts_of
from support.needs import load_public
from support.partitions import control_loops_of, devices_of, staged, transfers_of
from support.reference import SCALE, answered, each_case, expected, load_case


def assert_parts_stand_alone(graph):
    parts = [read_graph_def(part.to_graph_def()) for part in parts_of(graph)]
    ends = {"_Send": [], "_Recv": []}
    for part in parts:
        assert frames_of(part).problems == []
        for node in part.nodes():
            assert not node.is_implicit
            for entry in node.attr("_class", ()):
                assert part.find(entry.removeprefix("loc:@"))
            if (op := node.op.replace("Host", "")) in ends:
                ends[op].append((node.attrs["tensor_name"], frames_of(part).of[node.id].name))
    assert sorted(ends["_Send"]) == sorted(ends["_Recv"]) == sorted(set(ends["_Send"]))


@each_case(lambda case: answered(case, "partition"))
def test_partitions_equal_the_recorded_ones(case):
    recorded, before = expected(case)["partition"], load_case(case)
    result = staged(before)
    after, placed = result.graph, devices_of(result.graph)
    assert result.problems == []
    assert control_loops_of(after) == recorded["control_loops"]
    for device, part in recorded["devices"].items():
        for name in part["nodes"]:
            assert placed[name] in recorded.get("unsettled", {}).get(name, [device])
    if not recorded["order_dependent"]:
        assert transfers_of(after, before) == recorded["transfers"]
        for device, part in recorded["devices"].items():
            assert Counter(node.op for node in after.nodes() if placed[node.name] == device) == part["ops"]
    assert_parts_stand_alone(after)


@each_case(lambda case: "partition" in expected(case) and not answered(case, "partition"))
def test_what_tensorflow_refuses_is_reported(case):
    problems = passlens.run_pipeline(load_case(case), "partition").problems
    assert problems and all(problem.severity != "note" and problem.nodes for problem in problems)


@each_case(lambda case: case.startswith("devices_"))
def test_a_second_partition_changes_nothing(case):
    assert not any(stage.changes for stage in staged(staged(load_case(case)).graph).stages)


def test_a_large_random_program_gets_the_recorded_counts():
    recorded = json.loads((SCALE / "random_10k.json").read_text())
    facts = staged(passlens.load(SCALE / "random_10k.pb.gz")).stages[-1].facts
    assert len(facts.loops) == recorded["control_loops"]
    sends = Counter(transfer.sender.short for transfer in facts.transfers)
    assert sends == {device: ops["_Send"] for device, ops in recorded["partition_ops"].items()}


@pytest.mark.parametrize("model", ["impala_agent.pbtxt.gz", "ssd300_train.pbtxt.gz"])
def test_real_models_come_apart(model):
    result = staged(load_public(model))
    assert len(parts_of(result.graph)) > 1
    assert {problem.code for problem in result.problems} <= {"needs-incarnations"}
    assert_parts_stand_alone(result.graph)
