import pytest

import passlens
from passlens.graph.dtypes import FLOAT32
from passlens.passes.check import problems_of
from support.faults import FAULTS, doubling_loop, errors_of, transfer, typed
from support.needs import TENSORFLOW_MODELS, load_public
from support.reference import each_case, expected, load_case
from support.sketch import names

BAD_CASES = {
    "bad_cycle_without_next_iteration": ("illegal-cycle", ["a", "b"]),
    "bad_incompatible_states": ("contradictory-conditions", ["both", "switch"]),
    "bad_merge_mixes_frames": ("inputs-from-different-frames", ["second/Merge_1", "first/NextIteration_1"]),
    "bad_merge_of_two_predicates": ("merge-of-live-inputs", ["merge"]),
    "bad_merge_without_switch": ("merge-of-live-inputs", ["merge"]),
    "bad_missing_enter": ("inputs-from-different-frames", ["while/mul", "x"]),
    "bad_missing_input": ("dangling-input", ["cond/add", "nowhere"]),
    "bad_no_loop_cond": ("no-loop-cond", ["while/Switch", "while/Switch_1"]),
    "bad_switch_without_merge": ("dead-fetch", ["out0"]),
    "bad_two_loop_conds": ("two-loop-conds", ["while/LoopCond", "while/LoopCond_1"]),
}
OTHER_MODELS = ["tfx_taxi_eval.tfevents.gz", "faceboxes.tfjs.json", "silero_vad_16k.onnx.gz"]
UPDATE = ("v VariableV2", "x Const", "p Placeholder", "update AssignAdd v x", "gate Switch p p")


def summary(graph):
    return [(problem.code, graph[problem.nodes[0]].name) for problem in problems_of(graph)]


@each_case(lambda case: case.startswith("bad_"))
def test_a_bad_case_is_blamed_first_on_the_right_nodes(case):
    graph, (code, culprits) = load_case(case), BAD_CASES[case]
    first = problems_of(graph)[0]
    assert (first.code, [graph[node].name for node in first.nodes[: len(culprits)]]) == (code, culprits)


@each_case(lambda case: not case.startswith("bad_"))
def test_a_valid_case_has_no_error_before_or_after_partitioning(case):
    graph = load_case(case).fork(fetches=tuple(expected(case)["fetches"]))
    assert errors_of(graph) == []
    assert errors_of(passlens.run_pipeline(graph, "partition").graph) == []


@pytest.mark.parametrize("model", [*TENSORFLOW_MODELS, *OTHER_MODELS])
def test_public_models_have_no_error_unless_tensorflow_cannot_run_them(model):
    errors = {problem.code for problem in problems_of(load_public(model)) if problem.severity == "error"}
    is_broken = model == "tf_multiple_use_next_iteration.pbtxt"
    assert errors == ({"inputs-from-different-frames"} if is_broken else set())


@pytest.mark.parametrize("name", FAULTS)
def test_each_fault_is_found_first_and_once(name):
    fault = FAULTS[name]
    found = summary(fault.graph.fork(fetches=(fault.fetch,)))
    assert found[0] == (fault.code, fault.culprit)
    assert [code for code, _ in found].count(fault.code) == 1


@pytest.mark.parametrize(
    ("name", "source", "lacks"),
    [
        ("missing Enter", "y", "needs an Enter"),
        ("missing anchor", "two", "lacks the control edge"),
        ("missing Exit", "twice", "needs an Exit"),
        ("missing variable's Enter", "x", "first value"),
    ],
)
def test_a_crossing_names_its_edge_and_what_it_lacks(name, source, lacks):
    graph = FAULTS[name].graph
    [problem] = problems_of(graph)
    assert [(graph[edge.src].name, graph[edge.dst].name) for edge in problem.path] == [
        (source, FAULTS[name].culprit)
    ]
    assert lacks in problem.message


def test_the_cycle_shown_is_a_shortest_one():
    graph = typed("a Neg e", "b Neg a", "c AddV2 b d", "d Neg c", "e Neg d", "x Const")
    cycle = problems_of(graph)[0]
    assert (cycle.code, names(graph, cycle.nodes), len(cycle.path)) == ("illegal-cycle", ["c", "d"], 2)


def test_a_cycle_within_a_legal_loop_is_still_illegal():
    assert summary(doubling_loop()) == []
    assert summary(doubling_loop("two Const ^body ^twice")) == [("illegal-cycle", "two")]


def test_a_long_ring_needs_no_recursion():
    graph = typed(*(f"n{i} Neg n{(i - 1) % 3000}" for i in range(3000)))
    assert len(problems_of(graph)[0].path) == 3000


@pytest.mark.parametrize(
    "branch",
    [
        ["then Identity gate:1 ^update", "else Identity gate"],
        ["value Switch update p", "then Neg value:1", "pivot Identity gate", "else Const ^pivot"],
        [
            "read Identity v ^update",
            "value Switch read p",
            "then Neg value:1",
            "pivot Identity gate",
            "else Const ^pivot",
        ],
    ],
)
def test_an_update_made_outside_the_one_branch_that_uses_it_is_unguarded(branch):
    graph = typed(*UPDATE, *branch, "out Merge else then")
    [problem] = [problem for problem in problems_of(graph) if problem.code == "unguarded-effect"]
    assert (graph[problem.path[0].src].name, graph[problem.path[-1].dst].name) == ("update", "then")


@pytest.mark.parametrize(
    "branch",
    [
        ["then Identity gate:1 ^update", "else Identity gate ^update"],
        ["then Identity gate:1 ^update", "else Identity gate", "after NoOp ^update"],
        ["q Identity p ^update", "late Switch x q", "then Neg late:1", "else Identity gate"],
    ],
)
def test_an_update_that_both_sides_need_is_not(branch):
    assert "unguarded-effect" not in dict(summary(typed(*UPDATE, *branch, "out Merge else then")))


def test_transfers_are_unpaired_only_if_both_devices_are_here():
    send, recv = transfer(recv_device="/cpu:1"), transfer(recv_device="/cpu:1", tensor_type=FLOAT32)
    paired = typed("x Const", "send _Send x", "recv _Recv", send=send, recv=recv)
    renamed = typed("x Const", "send _Send x", "recv _Recv", send=send, recv=recv | {"tensor_name": "u"})
    assert problems_of(paired) == []
    assert [(p.severity, renamed[p.nodes[0]].name) for p in problems_of(renamed)] == [
        ("error", "recv"),
        ("warning", "send"),
    ]
    assert [p.severity for p in problems_of(typed("recv _Recv", recv=recv))] == ["note"]


def test_faults_inside_functions_are_found():
    graph = load_case("tf2_stateless_if")
    victim = next(node for node in graph.all_nodes() if node.function and len(node.inputs) == 2)
    graph.update(victim, inputs=victim.inputs[:1])
    assert [(problem.code, problem.nodes[0]) for problem in problems_of(graph)] == [
        ("wrong-input-count", victim.id)
    ]


def test_a_next_value_that_needs_the_end_of_its_loop_is_contradictory():
    graph = doubling_loop("odd Mul body switch", "next NextIteration odd")
    assert summary(graph) == [("contradictory-conditions", "odd")]
