from collections import Counter

import pytest

from passlens import PasslensError, run_pipeline
from passlens.formats.tensorflow.graphdef_reader import read_graph_def
from passlens.graph.dtypes import FLOAT32
from passlens.graph.schema import message
from passlens.graph.values import FunctionRef, encode
from passlens.passes.tensorflow.partition.parts import parts_of
from support.partitions import control_loops_of, counting_loop, devices_of, inputs_of, staged
from support.sketch import sketch


def sizes(graph):
    return [len(part.nodes) for part in parts_of(graph)]


@pytest.mark.parametrize(
    ("consumers", "pairs", "nodes"),
    [
        (["c Mul a b"], 1, [2, 3]),
        (["c Neg b ^a"], 1, [3, 4]),
        (["c Mul a b", "d Mul a a"], 1, [2, 4]),
        (["c Neg b ^a", "d Neg b ^a"], 1, [3, 5]),
        (["c Mul a b", "d Neg b ^a"], 2, [4, 6]),
    ],
)
def test_consumers_on_one_device_share_a_transfer(consumers, pairs, nodes):
    result = staged(sketch("a Const", *(f"{line} @/cpu:1" for line in ["b Const", *consumers])), "split")
    assert (len(result.stages[0].facts.transfers), sizes(result.graph)) == (pairs, nodes)


def test_a_pair_agrees_on_its_attributes():
    graph = staged(sketch("a Const", "b Neg a @/gpu:0", a={"dtype": FLOAT32}), "split").graph
    send, recv = dict(graph.find("a/_0").attrs), dict(graph.find("a/_1").attrs)
    assert send.pop("T") == recv.pop("tensor_type") == FLOAT32
    assert send == recv
    assert send == {
        "tensor_name": "edge_0_a",
        "send_device": "/job:localhost/replica:0/task:0/device:CPU:0",
        "recv_device": "/job:localhost/replica:0/task:0/device:GPU:0",
        "send_device_incarnation": 1,
        "client_terminated": False,
        "_src": "a",
        "_dst": "b",
    }


@pytest.mark.parametrize(("device", "recvs"), [("cpu:1", ["_Recv"]), ("gpu:0", ["_Recv", "_HostRecv"])])
def test_only_a_device_with_its_own_memory_receives_a_predicate_twice(device, recvs):
    graph = staged(sketch("p Const", f"s Switch p p @/{device}"), "split").graph
    assert [node.op for node in graph.nodes() if "Recv" in node.op] == recvs


def test_references_are_not_shared_and_are_read_late():
    lines = ["v VariableV2", "x Const @/cpu:1", "a Mul v x @/cpu:1", "b Neg v @/cpu:1"]
    graph = staged(sketch(*lines, v={"dtype": FLOAT32})).graph
    assert (inputs_of(graph, "a"), inputs_of(graph, "b")) == (["v/_1:0", "x:0"], ["v/_3:0"])
    assert inputs_of(graph, "v/_1") == ["^x"]
    assert graph.find("v/_1").attrs["tensor_type"] == FLOAT32


@pytest.mark.parametrize("passes", ["partition", "split"])
def test_the_counting_loop_with_its_add_elsewhere(passes):
    result = staged(counting_loop(add="CPU:1"), passes)
    graph = result.graph
    assert len(result.stages[-1].facts.transfers) == 4
    assert control_loops_of(graph) == [["loop", "CPU:0"], ["loop", "CPU:1"]]
    assert sizes(graph) == [20, 10]
    assert all(node.controls for node in graph.nodes() if "Recv" in node.op)


def test_an_edge_that_skips_iterations_is_never_cut():
    graph = staged(counting_loop(enter="CPU:1", next="CPU:1"), "split").graph
    feeding = [graph[source.node] for source in graph.find("merge").inputs]
    assert [(node.op, devices_of(graph)[node.name]) for node in feeding] == [
        ("Enter", "CPU:0"),
        ("NextIteration", "CPU:0"),
    ]


@pytest.mark.parametrize("lines", [["a Mul"], ["a Neg nowhere"]])
def test_a_missing_input_is_refused(lines):
    assert run_pipeline(sketch(*lines), "partition").failure.code == "missing-input"


def test_an_existing_pair_gets_its_incarnation_and_keeps_its_name():
    pair = {
        "tensor_name": "edge_0_a",
        "send_device": "/cpu:0",
        "recv_device": "/cpu:1",
        "send_device_incarnation": 0,
    }
    graph = staged(sketch("a Const", "s _Send a", "r _Recv", "b Mul r a @/cpu:1", s=pair, r=pair)).graph
    assert (
        graph.find("r").attrs["send_device_incarnation"]
        == graph.find("s").attrs["send_device_incarnation"]
        == 1
    )
    assert Counter(n.attrs["tensor_name"] for n in graph.nodes() if n.op == "_Send") == {
        "edge_0_a": 1,
        "edge_1_a": 1,
    }


def test_each_part_keeps_the_functions_and_traces_that_are_its_own():
    graph_def = message("GraphDef")(versions={"producer": 27})
    for name, device, callee in [("a", "/cpu:0", "f"), ("b", "/cpu:1", "g")]:
        encode(
            FunctionRef(callee), graph_def.node.add(name=name, op="PartitionedCall", device=device).attr["f"]
        )
        graph_def.debug_info.name_to_trace_id[f"{name}@"] = 1
    for name, calls in [("f", []), ("g", ["f"]), ("dg", []), ("unused", [])]:
        graph_def.library.function.add(
            signature={"name": name}, node_def=[{"name": c, "op": c} for c in calls]
        )
    graph_def.library.gradient.add(function_name="g", gradient_func="dg")
    written = [part.to_graph_def() for part in parts_of(staged(read_graph_def(graph_def)).graph)]
    assert [[f.signature.name for f in part.library.function] for part in written] == [
        ["f"],
        ["f", "g", "dg"],
    ]
    assert [len(part.library.gradient) for part in written] == [0, 1]
    assert [list(part.debug_info.name_to_trace_id) for part in written] == [["a@"], ["b@"]]
    assert {part.versions.producer for part in written} == {27}


def test_file_names_are_harmless_and_distinct():
    graph = sketch("a Const @../../x", "b Const @/device:npu:0", "c Const @/device:NPU:0", "d Const")
    assert [part.file_stem for part in parts_of(graph)] == ["_x", "CPU_0", "NPU_0", "npu_0__3"]


def test_a_graph_that_is_not_split_has_no_parts():
    with pytest.raises(PasslensError, match="add -p partition"):
        parts_of(sketch("a Const", "b Neg a @/cpu:1"))


def test_a_transfer_of_unknown_type_is_reported():
    def codes(graph):
        return [problem.code for problem in run_pipeline(graph, "partition").problems]

    assert codes(sketch("a Custom @/cpu:0", "b Other a @/cpu:1")) == ["untyped-transfer"]
    assert codes(sketch("a Custom @/cpu:0", "b Neg a @/cpu:1", b={"T": FLOAT32})) == []
