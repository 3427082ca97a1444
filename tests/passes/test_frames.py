import pytest

from passlens.passes.tensorflow.frames import frames_of
from support.reference import answered, each_case, expected, load_case
from support.sketch import names, sketch


@each_case(lambda case: answered(case, "frames"))
def test_frames_equal_the_recorded_ones(case):
    graph = load_case(case)
    found = frames_of(graph)
    top = [found.roots[""], *(frame for frame in found.loops if not frame.function)]
    listed = {f.name: {"parent": f.parent and f.parent.name, "nodes": names(graph, f.nodes)} for f in top}
    assert listed == expected(case)["frames"]["by_name"]
    assert found.problems == []


@pytest.mark.parametrize(
    ("case", "code", "culprit"),
    [
        ("bad_missing_enter", "inputs-from-different-frames", "while/mul"),
        ("bad_merge_mixes_frames", "inputs-from-different-frames", "second/Merge_1"),
        ("bad_two_loop_conds", "two-loop-conds", "while/LoopCond"),
    ],
)
def test_a_fault_is_blamed_once_on_the_right_node(case, code, culprit):
    graph = load_case(case)
    [problem] = frames_of(graph).problems
    assert (problem.code, graph[problem.nodes[0]].name) == (code, culprit)


@pytest.mark.parametrize(
    ("lines", "code"),
    [
        (["x Const", "nameless Enter x"], "enter-without-frame"),
        (["x Const", "a Enter x", "b Enter a"], "frame-with-two-parents"),
        (["x Const", "out Exit x"], "exit-outside-loop"),
        (["p Neg q", "q Neg p"], "no-frame"),
    ],
)
def test_malformed_frames_are_reported(lines, code):
    graph = sketch(*lines, a={"frame_name": "f"}, b={"frame_name": "f"})
    assert [problem.code for problem in frames_of(graph).problems] == [code]


@pytest.mark.parametrize("case", ["bad_missing_input", "bad_cycle_without_next_iteration"])
def test_every_node_of_a_broken_graph_still_gets_a_frame(case):
    graph = load_case(case)
    assert len(frames_of(graph).of) == graph.size()
