import pytest

from passlens import run_pipeline
from passlens.graph.dtypes import FLOAT32, RESOURCE
from passlens.passes.tensorflow.partition.moves import with_moves
from support.partitions import devices_of, staged
from support.reference import load_case
from support.sketch import sketch


def tied(*names):
    return {"_class": tuple(f"loc:@{name}" for name in names)}


def test_names_are_written_in_full():
    graph = staged(sketch("a Const", "b Const @/gpu:*", "c Const @/task:1/job:ps"), "place").graph
    assert [node.device for node in graph.nodes()] == [
        "/job:localhost/replica:0/task:0/device:CPU:0",
        "/job:localhost/replica:0/task:0/device:GPU:0",
        "/job:ps/replica:0/task:1/device:CPU:0",
    ]


def test_the_default_device_fills_what_is_open():
    graph = staged(sketch("a Const", "b Const @/cpu:1"), "place{default=job:w/GPU:1}").graph
    assert devices_of(graph) == {"a": "job:w/GPU:1", "b": "job:w/CPU:1"}


def test_groups_join_transitively_and_combine_their_requests():
    lines = ["a Const @/job:w", "b Const", "c Const @/gpu:1", "d Const", "e Const @/cpu:2", "f Const"]
    attrs = {"b": tied("a"), "c": tied("b"), "d": {"_class": ("a",)}, "e": tied("gone"), "f": tied("gone")}
    placed = devices_of(staged(sketch(*lines, **attrs), "place").graph)
    assert placed == {**dict.fromkeys("abc", "job:w/GPU:1"), "d": "CPU:0", "e": "CPU:2", "f": "CPU:2"}


def test_in_a_conflict_the_anchor_prevails_unless_strict():
    graph = sketch("b Const @/cpu:2", "a Const @/cpu:1", b=tied("a"))
    result = staged(graph, "place")
    assert devices_of(result.graph) == {"a": "CPU:1", "b": "CPU:1"}
    assert [(p.severity, p.code) for p in result.problems] == [("note", "colocation-conflict")]
    assert run_pipeline(graph, "place{strict=true}").failure.code == "colocation-conflict"


def test_references_and_resources_tie_but_values_read_from_them_do_not():
    lines = [
        *("v VariableV2 @/cpu:1", "x Const", "set Assign v x", "read Identity v"),
        *("h VarHandleOp @/cpu:2", "pass Identity h", "get ReadVariableOp pass", "use Neg get"),
    ]
    floats = {name: {"T": FLOAT32, "dtype": FLOAT32} for name in ("v", "set", "read", "get")}
    placed = devices_of(staged(sketch(*lines, **floats, **{"pass": {"T": RESOURCE}}), "place").graph)
    assert {name: device for name, device in placed.items() if device != "CPU:0"} == {
        **dict.fromkeys(["v", "set"], "CPU:1"),
        **dict.fromkeys(["h", "pass", "get"], "CPU:2"),
    }


def test_follow_applies_tensorflows_preferences():
    lines = ["c Const", "a Neg c @/cpu:1", "s Shape a", "i Identity a", "b Neg i @/cpu:1", "lone Const"]
    graph = sketch(*lines)
    assert devices_of(staged(graph, "place").graph)["c"] == "CPU:0"
    placed = devices_of(staged(graph, "place{follow=true}").graph)
    assert placed == {**dict.fromkeys("casib", "CPU:1"), "lone": "CPU:0"}


def test_a_move_takes_the_group_along_and_says_so():
    graph = sketch("a Const @/cpu:1", "b Neg a", "c Neg b", b=tied("a"))
    result = staged(graph, "place{move=b@GPU:0}")
    assert devices_of(result.graph) == {"a": "GPU:0", "b": "GPU:0", "c": "CPU:0"}
    assert (
        result.problems[0].message == "Moving `b` to GPU:0 takes `a` along, because `_class` ties `b` to `a`."
    )
    last_wins = staged(graph, "place{move=b@GPU:0,a,c@CPU:2}").graph
    assert set(devices_of(last_wins).values()) == {"CPU:2"}


def test_the_option_can_be_built_for_any_names():
    graph = sketch("a,b@c Const", "名:x% Const", "plain Const")
    option = with_moves(with_moves("", graph, [0, 1, 2], "CPU:1"), graph, [0], "job:w/GPU:0")
    assert option == "%E5%90%8D%3Ax%25,plain@CPU:1,a%2Cb%40c@job:w/GPU:0"
    assert list(devices_of(staged(graph, f"place{{move={option}}}").graph).values()) == [
        "job:w/GPU:0",
        "CPU:1",
        "CPU:1",
    ]


@pytest.mark.parametrize(
    ("device", "spec", "cause"),
    [
        ("@gpu", "place", "not a device name"),
        ("", "place{move=b@CPU:1}", "`b`, which is not in the graph"),
        ("", "place{move=a}", "no device for `a`"),
        ("", "place{move=a@fast}", "`fast` is not a device"),
    ],
)
def test_mistakes_are_named(device, spec, cause):
    assert cause in run_pipeline(sketch(f"a Const {device}"), spec).failure.message


def test_a_body_that_runs_with_its_caller_is_not_edited():
    [stage] = staged(load_case("tf2_stateless_while"), "place{default=CPU:1}").stages
    assert {new.function for _, new in stage.changes.changed.values()} == {""}


def test_colocate_settles_a_chain_from_its_source():
    placed = devices_of(staged(load_case("devices_switch_chain"), "colocate").graph)
    assert placed["outer"] == placed["inner"] == "CPU:0"


def test_colocate_leaves_an_enter_that_takes_a_reference_and_drops_a_broken_tie():
    lines = ["v VariableV2", "r RefEnter v", "e Enter v", "user Mul r e @/cpu:1"]
    graph = staged(sketch(*lines, e=tied("v")), "colocate").graph
    assert (devices_of(graph)["r"], devices_of(graph)["e"]) == ("CPU:0", "CPU:1")
    assert "_class" not in graph.find("e").attrs
