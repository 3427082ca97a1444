"""Tests as expressions, the list of loops and conditionals, and guards."""

import pytest

import passlens
from passlens.dialects.expressions import expression, guard_text, terms_of
from passlens.dialects.names import variable_name
from passlens.graph import Graph
from passlens.graph.dtypes import BOOL, FLOAT32, INT32, INT64
from passlens.graph.tensors import from_array
from passlens.passes.check import problems_of
from passlens.passes.control import control_structures, guards_of
from passlens.passes.tensorflow.frames import frames_of
from passlens.teaching.compiler import compile_program
from passlens.teaching.samples import load_sample
from support.command import command
from support.needs import load_public
from support.reference import case_path, load_case

NESTED = """
def f(x: int, n: int, p: bool):
    if p:
        while x < n:
            if x % 2 == 0:
                x = x + 1
            else:
                x = x * 3
    return x
"""


def listed(graph):
    return [(each.depth, each.kind, each.test) for each in control_structures(graph)]


@pytest.mark.parametrize(
    ("form", "passes"),
    [("switch", ()), ("switch", "functionalize"), ("switch", "partition"), ("functional", ())],
)
def test_guards_include_all_that_is_around_a_node(form, passes):
    graph = passlens.run_pipeline(compile_program(NESTED, form).graph, passes).graph
    product = next(node for node in graph.all_nodes() if node.op == "Mul")
    assert list(map(str, guards_of(graph, product))) == ["if p", "while x < n", "if not (x % 2 == 0)"]
    assert listed(graph) == [(0, "if", "p"), (1, "loop", "x < n"), (2, "if", "x % 2 == 0")]


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        (INT32, INT64, "x > 0"),
        (INT32, FLOAT32, "x > 0"),
        (FLOAT32, INT32, "int32(x) > 0"),
        (INT32, BOOL, "bool(x) > 0"),
    ],
)
def test_a_cast_is_left_out_only_if_it_keeps_the_value(source, target, expected):
    graph = Graph()
    x = graph.add("x", "Placeholder", attrs={"dtype": source})
    cast = graph.add("Cast", "Cast", [x.out()], attrs={"SrcT": source, "DstT": target})
    zero = graph.add("Const", "Const", attrs={"value": from_array(0, INT32)})
    test = graph.add("Greater", "Greater", [cast.out(), zero.out()]).out()
    assert expression(graph, test) == expected
    assert guard_text(graph, test, 0) == f"not ({expected})"


def test_two_values_never_share_a_name_in_one_test():
    graph = Graph()
    draws = [graph.add("RandomUniform", "RandomUniform").out() for _ in range(2)]
    assert expression(graph, graph.add("Less", "Less", draws).out()) == "random_uniform < random_uniform_1"


def test_a_test_on_a_cycle_ends():
    graph = Graph()
    loop = graph.add("LogicalNot", "LogicalNot")
    graph.update(loop, inputs=[loop.out()])
    assert expression(graph, loop.out()).startswith("not ")


def test_an_edited_fork_does_not_change_what_its_original_says():
    original = load_sample("counting_loop").fork()
    fork = original.fork()
    assert listed(fork) == [(0, "loop", "i < n")]
    fork.update(fork.find("while/Less"), op="Greater")
    assert (listed(original), listed(fork)) == ([(0, "loop", "i < n")], [(0, "loop", "i > n")])


def test_a_problem_spells_its_conditions_as_code():
    graph = compile_program(NESTED.replace("if p:", "if n > 5:")).graph.fork()
    switch = graph.find("cond/Switch_x")
    graph.add("both", "AddV2", [switch.out(0), switch.out(1)], attrs={"T": INT64})
    (message,) = (each.message for each in problems_of(graph) if each.code == "contradictory-conditions")
    assert "live only when `not (n > 5)`" in message


def test_the_tests_of_real_models():
    mtcnn = listed(load_public("mtcnn_frozen.pb.gz"))
    assert [test for _, _, test in mtcnn[1:]] == ["shape(pnet)[0] > 0", "shape(rnet)[0] > 0"]
    assert [kind for _, kind, _ in listed(load_public("silero_vad_16k.onnx.gz"))] == ["if"] * 12
    graph = load_public("rexgym_ppo_walk.meta.gz")
    found = control_structures(graph)
    assert next(each.test for each in found if each.name == "end_episode/cond") == "is_training"
    assert sum(each.kind == "loop" for each in found) == len(frames_of(graph).loops) == 13
    for frame in frames_of(graph).loops:
        steps = [graph[node] for node in frame.nodes if graph[node].op == "NextIteration"]
        assert len({variable_name(graph, node) for node in steps}) == len(steps)


def test_a_case_is_one_conditional_in_both_forms():
    graph = load_case("tf2_case")
    assert [kind for _, kind, _ in listed(graph)] == ["if"]
    lowered = passlens.run_pipeline(graph, "lower").graph
    assert listed(lowered) == listed(graph)
    for form in (graph, lowered):
        assert [each.heading.split()[0] for each in control_structures(form)] == ["match"]


def test_analyze_lists_what_is_in_functions_and_claims_no_absence():
    outcome = command("analyze", case_path("tf2_case"))
    assert "Loops and conditionals: 0 loops, 1 conditional\n  match " in outcome.out
    assert "none" not in outcome.out
    (found,) = command("analyze", case_path("tf2_case"), "--json").json["control"]
    assert (list(found), found["kind"], found["depth"]) == (["kind", "name", "test", "depth"], "if", 0)


def test_a_step_spells_a_condition_as_code():
    sentences = [step.text for step in passlens.trace(load_sample("branch_in_loop"), "cond-states")]
    assert any("is live only when n % 2 == 0" in text for text in sentences)


@pytest.mark.parametrize(
    "name",
    ["mtcnn_frozen.pb.gz", "rexgym_ppo_walk.meta.gz", "impala_agent.pbtxt.gz", "tfnet_lstm_crf_ner.meta.gz"],
)
def test_functionalize_changes_the_spelling_of_no_test(name):
    before = load_public(name)
    after = passlens.run_pipeline(before, "functionalize").graph
    assert {each.test for each in control_structures(after)} == {
        each.test for each in control_structures(before)
    }


@pytest.mark.parametrize("form", ["switch", "functional"])
def test_the_names_in_a_test_are_explained(form):
    source = "def f(n: int):\n    x = n + 5\n    while x < n * n:\n        x = x * 2\n    return x\n"
    graph = compile_program(source, form).graph
    (loop,) = control_structures(graph)
    terms = {name: meaning for name, _, meaning in terms_of(graph, graph[loop.anchor])}
    assert terms == {"x": "starts as n + 5, then x * 2", "n": ""}


@pytest.mark.parametrize(("guard", "expected"), [("p", "x > 0"), ("not p", "x < 5"), ("q", "result")])
def test_an_earlier_if_is_seen_through_only_under_its_own_test(guard, expected):
    lead = "if p:\n        y = y + 1\n    else:" if guard == "not p" else f"if {guard}:"
    source = f"""
def f(x: int, p: bool, q: bool):
    if p:
        go = x > 0
    else:
        go = x < 5
    y = x
    {lead}
        if go:
            y = y * 2
    return y
"""
    graph = compile_program(source, "functional").graph.fork()
    for node in graph.all_nodes():  # A name that a person chose would stand for the value.
        if "go" in node.name:
            graph.update(node, name=f"result_{node.id}")
    assert [each.test for each in control_structures(graph) if each.depth] == [expected]


def onnx_headings(tmp_path, text):
    pytest.importorskip("onnx")
    path = tmp_path / "model.onnxtxt"
    path.write_text(f'<ir_version: 8, opset_import: ["" : 17]>\n{text}')
    return [each.heading for each in control_structures(passlens.load(path))]


@pytest.mark.parametrize(("tested", "expected"), [("x_out", "while x < n"), ("x_in", "while previous_x < n")])
def test_a_condition_says_whether_it_reads_a_variable_before_its_update(tmp_path, tested, expected):
    model = f"""
    main (int64 start, int64 n) => (int64 y) {{
        always = Constant <value = bool {{1}}> ()
        y = Loop ("", always, start) <
            body = body (int64 trip, bool go, int64 x_in) => (bool more, int64 x_out) {{
            x_out = Add (x_in, n)
            more = Less ({tested}, n)
        }}>
    }}"""
    assert onnx_headings(tmp_path, model) == [expected]


def test_the_counters_of_nested_loops_have_different_names(tmp_path):
    model = """
    main (int64 start, int64 n) => (int64 y) {
        y = Loop (n, "", start) <body = outer (int64 arg0, bool go, int64 x_in) => (bool more, int64 x_out) {
            more = Identity (go)
            x_out = Loop (arg0, "", x_in) <
                body = inner (int64 arg1, bool on, int64 z_in) => (bool again, int64 z) {
                again = Identity (on)
                z = Add (z_in, arg1)
            }>
        }>
    }"""
    assert onnx_headings(tmp_path, model) == ["for i in range(n)", "for j in range(i)"]


def test_a_variable_that_is_named_like_its_start_is_explained_as_the_variable():
    graph = load_sample("onnx_loop")
    (loop,) = control_structures(graph)
    terms = {name: meaning for name, _, meaning in terms_of(graph, graph[loop.anchor])}
    assert (loop.test, terms) == ("x < limit", {"x": "starts as the earlier x, then x + x", "limit": ""})
