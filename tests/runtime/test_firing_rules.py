import gc
import tracemalloc

import pytest

import passlens
from passlens import run
from passlens.graph import dtypes, limits
from passlens.graph.values import FunctionRef
from passlens.runtime.values import DEAD
from passlens.teaching.compiler import compile_program
from support.running import channel, counting_loop, firings_of, traced, valued

BRANCH = ("x Const", "p Placeholder", "switch Switch x p", "no Identity switch", "yes Identity switch:1")
NESTED_LOOPS = """
def f(n: int):
    x = 0
    for i in range(n):
        for j in range(2):
            with device("CPU:1"):
                x += 1
    return x
"""


def value(graph, fetch, **feeds):
    result = run(graph, feeds, fetch)
    return result.failure.code if result.failure else result.values[fetch]


def test_a_switch_leaves_one_output_dead_and_its_control_output_live():
    graph = valued(*BRANCH, "after Const ^switch", "inside Const ^yes", x=1.0, after=2, inside=3)
    assert [value(graph, name, p=False) for name in ("no", "yes", "after", "inside")] == [
        1,
        "dead-fetch",
        2,
        "dead-fetch",
    ]


def test_a_dead_target_is_no_error():
    assert run(valued(*BRANCH, x=1.0), {"p": False}, "^yes").values == {"^yes": None}


def test_a_predicate_must_be_a_scalar():
    assert value(valued(*BRANCH, x=1.0), "no", p=[True, False]) == "kernel-error"


@pytest.mark.parametrize(("index", "port"), [(0, 0), (1, 1), (2, 2), (3, 2), (-1, 2)])
def test_switch_n_takes_its_last_output_when_out_of_range(index, port):
    lines = ("x Const", "i Placeholder", "s _SwitchN x i", "m Merge s:0 s:1 s:2")
    assert value(valued(*lines, x=1.0, s={"num_outs": 3}), "m:1", i=index) == port


def test_a_merge_awaits_control_inputs_but_ignores_their_deadness():
    graph = valued(*BRANCH, "late Identity yes", "merge Merge no yes ^late", x=1.0)
    result, trace = traced(graph, {"p": False}, ["merge"])
    assert result.values == {"merge": 1}
    assert firings_of(graph, trace, "merge")[0].number > firings_of(graph, trace, "late")[0].number


def test_two_live_inputs_give_the_lowest_present_and_a_warning():
    result = run(valued("b Const", "a Const", "merge Merge a b", a=1, b=2), {}, ["merge", "merge:1"])
    assert result.values == {"merge": 1, "merge:1": 0}
    assert [warning.code for warning in result.warnings] == ["two-live-inputs"]


def test_a_control_trigger_is_live_after_a_dead_input():
    graph = valued(*BRANCH, "trigger ControlTrigger ^yes", "c Const ^trigger", x=1.0, c=5)
    assert value(graph, "c", p=False) == 5


def test_ten_trips_are_eleven_iterations_and_one_token_leaves():
    graph = counting_loop("out Identity exit")
    result, trace = traced(graph, {}, ["out"])
    assert result.values == {"out": 10}
    assert [firing.dead for firing in firings_of(graph, trace, "add")] == [False] * 10 + [True]
    assert [firing.outputs for firing in firings_of(graph, trace, "out")] == [(10,)]


@pytest.mark.parametrize(("p", "expected"), [(True, 10), (False, 7)])
def test_a_loop_in_an_untaken_branch_ends_with_a_dead_exit(p, expected):
    around = ("p Placeholder", "x Const", "guard Switch x p", "out Merge guard exit")
    assert value(counting_loop(*around, start="start Identity guard:1", x=7), "out", p=p) == expected


@pytest.mark.parametrize("window", [1, 2, 10])
def test_parallel_iterations_caps_the_open_iterations_and_keeps_the_values(window):
    slow = [f"slow{n} Identity {f'slow{n - 1}' if n else 'body'}" for n in range(120)]
    graph = counting_loop(*slow, enter={"parallel_iterations": window})
    result, trace = traced(graph, {}, ["exit", "^slow119"])
    starts, ends = ([each.number for each in firings_of(graph, trace, name)] for name in ("merge", "slow119"))
    assert result.values["exit"] == 10
    assert max(sum(a <= now <= b for a, b in zip(starts, ends, strict=True)) for now in starts) == window


def test_a_constant_enter_reaches_every_iteration_and_another_only_the_first():
    for is_constant, count in ((True, 11), (False, 1)):
        lines = ("k Const", "k_in Enter k", "reader Identity k_in")
        graph = counting_loop(*lines, k=1, k_in={"is_constant": is_constant})
        _, trace = traced(graph, {}, ["exit", "^reader"])
        assert len(firings_of(graph, trace, "reader")) == count


def test_fetching_from_inside_a_loop_fails_on_the_second_value():
    assert value(counting_loop(), "add") == "fetch-in-loop"


def test_an_endless_loop_stops_at_the_limit_and_names_its_frame():
    limits.RUN_STEPS.value = 500
    failure = run(counting_loop(one=0), {}, "exit").failure
    assert failure.code == "step-limit"
    assert "‘loop’" in failure.message and "--max-run-steps" in failure.message


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        (("c Const", "out Exit c"), "is in no loop"),
        (("c Const", "a AddV2 c out", "out Identity a"), "on a cycle"),
        (("out Identity nowhere",), "`nowhere` is used as an input"),
        (("c Const", "a Enter c", "out Enter a"), "but another Enter does so"),
        (("c Const", "a Enter c", "out AddV2 a c"), "different frames"),
        (("c Const", "out Switch c"), "takes 2"),
        (("c Const", "out Identity c:1"), "has no output 1"),
    ],
)
def test_a_malformed_graph_is_refused_with_its_cause(lines, words):
    failure = run(valued(*lines, c=1), {}, "out").failure
    assert failure.code == "invalid-graph" and words in failure.message


def test_a_fault_in_a_part_that_is_pruned_away_does_no_harm():
    assert value(valued("c Const", "bad Identity nowhere", c=1), "c") == 1


def test_a_feed_replaces_one_output_and_what_only_it_needed():
    graph = valued("bad Identity nowhere", "out Neg bad", bad={"T": dtypes.INT32})
    assert value(graph, "out", bad=4) == -4


def across_devices(*lines, **attrs):
    pair = ("send _Send switch @/cpu:0", "recv _Recv @/cpu:1", "after Const ^recv @/cpu:1")
    return valued(
        *BRANCH, *pair, *lines, **{"x": 1.0, "after": 2, "send": channel("t"), "recv": channel("t")} | attrs
    )


def test_a_dead_message_kills_the_data_output_of_a_recv_but_not_its_control_output():
    graph = across_devices()
    assert [value(graph, "recv", p=False), value(graph, "recv", p=True)] == [1, "dead-fetch"]
    assert value(graph, "after", p=True) == 2


def test_a_recv_without_a_send_is_a_deadlock():
    result = run(across_devices(recv=channel("other")), {"p": True}, ["recv", "^send"])
    assert result.failure.code == "deadlock" and "no such Send" in result.failure.message
    assert [message.tensor for message in result.waiting] == ["other"]
    assert [message.value for message in result.unreceived] == [DEAD]


def test_a_message_of_the_wrong_type_is_an_error():
    types = {
        "send": channel("t") | {"T": dtypes.FLOAT32},
        "recv": channel("t") | {"tensor_type": dtypes.INT32},
    }
    assert value(across_devices(**types), "recv", p=False) == "invalid-graph"


def test_the_caller_can_choose_the_order_of_delivery():
    lines = ("a Const", "b Const", "sa _Send a", "sb _Send b", "ra _Recv @/cpu:1", "rb _Recv @/cpu:1")
    pairs = {end + name: channel(name) for end in "sr" for name in "ab"}
    graph = valued(*lines, "first Merge ra rb @/cpu:1", a=1, b=2, **pairs)
    assert run(graph, {}, "first", deliver=lambda waiting: 0).values == {"first": 1}
    assert run(graph, {}, "first", deliver=lambda waiting: len(waiting) - 1).values == {"first": 2}


def test_a_seed_gives_one_order_and_seeds_differ():
    graph = counting_loop()
    orders = [
        [each.node.name for each in traced(graph, {}, ["exit"], seed=seed)[1].firings] for seed in (5, 5, 6)
    ]
    assert orders[0] == orders[1] != orders[2]


def test_endless_recursion_is_refused_at_the_limit_on_nesting():
    graph = compile_program("def f(p: bool):\n  x = 1\n  if p:\n    x = 2\n  return x", "functional").graph
    (choice,) = (node for node in graph.nodes() if node.op.endswith("If"))
    name = choice.attrs["then_branch"].name
    function = graph.functions[name]
    arguments = [graph[each].out() for each in function.arguments]
    again = graph.add("again", "PartitionedCall", arguments, attrs={"f": FunctionRef(name)}, function=name)
    graph.set_input(function.results[0], 0, again.out())
    with pytest.raises(passlens.PasslensError, match="--max-nesting"):
        run(graph, {"p": True})


@pytest.mark.parametrize("passes", ["", "partition", "functionalize"])
def test_memory_does_not_grow_with_the_trips(passes):
    graph = passlens.run_pipeline(compile_program(NESTED_LOOPS).graph, passes).graph

    def peak(trips):
        gc.collect()
        tracemalloc.start()
        assert run(graph, {"n": trips}, "out0").values == {"out0": 2 * trips}
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    peak(1)
    assert peak(330) - peak(30) < 300 * 64  # Less than one small object a trip.


def test_a_long_chain_needs_no_recursion():
    lines = [f"n{at + 1} AddV2 n{at} n0" for at in range(4096)]
    assert value(valued("n0 Const", *lines, n0=1.0), "n4096") == 4097
