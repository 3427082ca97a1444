"""Pasted messages, advice that was tried, and the findings that need no message."""

import pytest

import passlens
from passlens.graph.dtypes import BOOL, FLOAT32, INT32
from passlens.graph.values import Shape
from passlens.passes.check import problems_of
from passlens.passes.check.diagnosis import Question, diagnose
from passlens.passes.check.remedies import advise
from passlens.passes.outstanding import outstanding
from support.command import command
from support.execution import assert_runs_as_recorded
from support.faults import FAULTS, applied, constant, doubling_loop, errors_of, typed
from support.needs import needs_tensorflow
from support.real_tensorflow import AS_DEPLOYED, run_in_tensorflow
from support.reference import ROOT, case_path, each_case, expected, load_case

REPORTS = ROOT / "tests" / "faults" / "reports"


def report(name):
    return passlens.load(REPORTS / name / "graph.pbtxt")


def summary(graph, problems=None):
    return [(p.code, graph[p.nodes[0]].name) for p in (problems_of(graph) if problems is None else problems)]


def diagnosed(graph, message):
    return diagnose(graph, Question(message).findings(graph), message)


def remedies(graph):
    return [remedy.passes for remedy in advise(graph, problems_of(graph)[0], Question()).remedies]


@pytest.mark.parametrize("message", ["Segmentation fault", "3 nodes in a cycle", "Connection refused", "x"])
@pytest.mark.parametrize("name", ["missing Enter", "frozen update", "dangling input"])
def test_no_message_hides_a_finding(name, message):
    graph = FAULTS[name].graph
    assert diagnosed(graph, message).findings == problems_of(graph) != []


def test_the_command_lists_the_findings_after_an_unknown_message():
    out = command("check", case_path("bad_no_loop_cond"), "--error", "Connection refused").out
    assert out.startswith("That message is not one that passlens knows.")
    assert "error [no-loop-cond]" in out


@needs_tensorflow
def test_a_default_session_s_message_finds_the_missing_loop_cond():
    graph = load_case("bad_no_loop_cond")
    said = run_in_tensorflow(graph, {"n:0": 1, "x:0": 1}, ["out0:0"], **AS_DEPLOYED)["error"]["message"]
    assert [problem.code for problem in diagnosed(graph, said).behind] == ["no-loop-cond"], said


FLAG = "drop/keras_learning_phase"
RANDOM = "cond/dropout/random_uniform/RandomUniform"


@pytest.mark.parametrize(
    ("message", "code", "culprit"),
    [
        ("The graph has Control Flow V1 ops. TFLite converter doesn't support", "training-flag", FLAG),
        (f"from the provided inputs [x]. Missing the following inputs: [{FLAG}]", "needs-pinning", FLAG),
        ("You must feed a value for placeholder tensor 'import/x' with dtype float", "needs-feed", "x"),
        (
            "Unsupported Ops in the model before optimization\nSelectV2, Other",
            "target-lacks-op",
            "cond/dropout/SelectV2",
        ),
        ("TypeError: Unknown op 'RandomUniform'. File an issue at", "target-lacks-op", RANDOM),
        (
            "NotImplementedError: Conversion for TF op 'RandomUniform' not implemented.",
            "target-lacks-op",
            RANDOM,
        ),
        (
            "NotImplementedError: Conversion for TF op 'Switch' not implemented.",
            "takes-no-control-flow",
            FLAG,
        ),
        (
            'error: (-2:Unspecified error) Can\'t create layer "cond/Switch" of type "Switch"',
            "takes-no-control-flow",
            FLAG,
        ),
        ("in function 'void cv::dnn::removePhaseSwitches(GraphDef&)'", "takes-no-control-flow", FLAG),
        ("ValueError: true graph and false graph are intersected", "target-needs-functional", "cond/Switch"),
    ],
)
def test_another_tool_s_message_leads_to_this_graph_s_nodes(message, code, culprit):
    graph = report("flag_not_named")
    assert (code, culprit) in summary(graph, diagnosed(graph, message).behind)[:2]


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("cycle", "Optimization loop failed: The graph couldn't be sorted in topological order."),
        ("cycle", "ValueError: Graph is not a DAG!"),
        ("dangling input", "model_pruner failed: Non-existent input gone for node out"),
        ("dangling input", "(-2:Unspecified error) Input layer not found: gone in function 'connect'"),
        (
            "missing Enter",
            "Invalid graph: Frame ids for node y does not match frame ids for it's fanout twice",
        ),
    ],
)
def test_grappler_s_and_the_importers_words_for_a_fault_are_known(fault, message):
    assert diagnosed(FAULTS[fault].graph, message).behind[0].code == FAULTS[fault].code


def test_a_dead_result_with_no_fetch_and_no_suspect_asks_for_the_fetch():
    out = command("check", case_path("while_simple"), "--error", "Retval[0] does not have value").out
    assert "--fetch" in out


@pytest.mark.parametrize("name", FAULTS)
def test_every_remedy_clears_its_finding_and_no_other_pass_is_named(name):
    graph = FAULTS[name].graph.fork(fetches=(FAULTS[name].fetch,))
    problem = problems_of(graph)[0]
    advice = advise(graph, problem, Question())
    for remedy in advice.remedies:
        after = passlens.run_pipeline(graph, remedy.passes).graph
        assert summary(graph)[0] not in summary(after)
    assert (("repair",) in remedies(graph)) == ("`repair`" in advice.text), advice


def test_repair_is_offered_only_where_it_helps():
    assert remedies(FAULTS["missing Enter"].graph) == [("repair",)]
    assert remedies(FAULTS["missing Exit"].graph) == []
    flagged = passlens.load(ROOT / "tests" / "faults" / "app" / "bn_res.pb")
    assert remedies(flagged) == [("pin{tensor=phase_train:0 value=false}",)]
    assert remedies(report("frozen_unguarded_update")) == [("repair",)]


def test_a_warning_holds_until_a_later_pass_deals_with_it():
    def warnings(graph, *passes):
        result = passlens.run_pipeline(graph, passes)
        return [
            p.code for stage in result.stages for p in outstanding(result, stage) if p.severity == "warning"
        ]

    frozen, racing = report("stale_warning_after_fix"), report("merge_unguarded_tensor")
    assert warnings(frozen, "repair", "pin{tensor=flag:0 value=false}") == []
    assert warnings(frozen, "repair", "pin{tensor=flag:0 value=true}") == ["frozen-reference"]
    assert warnings(racing, "functionalize", "prune{outputs=Greater}") == []
    assert warnings(racing, "functionalize", "prune{outputs=cond/Merge}") == ["conditional-left"]
    two = typed("a Neg gone", "b Neg gone")
    assert warnings(two, "repair", "prune{outputs=b}") == ["dangling-input"]


def test_prune_refuses_an_output_in_a_loop_and_names_the_exit():
    failure = passlens.run_pipeline(doubling_loop(), "prune{outputs=twice}").failure
    assert (failure.code, "`out`" in failure.message) == ("fetch-inside-loop", True)


@pytest.mark.parametrize("extra", [(), ("seen Neg twice",)])
def test_a_graph_that_was_cut_inside_a_loop_says_so(extra):
    [problem] = problems_of(doubling_loop(*extra, drop=["out"]))
    assert (problem.severity, problem.code) == ("warning", "fetch-inside-loop")


BRANCHES = ("p Placeholder", "x Placeholder", "s Switch x p", "then Neg s:1", "else Abs s")


def test_an_output_in_a_branch_is_told_from_a_leftover():
    after = typed(*BRANCHES, "m Merge else then", "y Identity then")
    assert summary(after) == [("dead-fetch", "y")]
    assert summary(typed(*BRANCHES, "spare Identity then", "m Merge else then")) == []
    assert summary(typed(*BRANCHES, "m Merge else then", "y Neg m", "spare Identity then")) == []


def test_an_update_with_an_unread_result_is_unguarded_without_a_fetch_too():
    assert summary(report("unguarded_resource_update")) == [("unguarded-effect", "AssignAddVariableOp")]
    both = report("unguarded_resource_update").fork(fetches=("y:0", "ReadVariableOp:0"))
    assert summary(both) == []


def test_a_copy_of_the_variable_is_a_safe_predicate():
    graph = report("predicate_written_in_branch")
    read = graph.find("first/read")
    graph.update(read, op="LogicalAnd", inputs=read.inputs * 2, attrs={})
    assert "predicate-overwritten" not in dict(summary(graph))


def test_a_predicate_must_be_a_scalar():
    graph = typed(*BRANCHES, "m Merge else then", p={"shape": Shape((2,))})
    assert summary(graph) == [("shape-mismatch", "p")]


@pytest.mark.parametrize(
    ("attrs", "said"),
    [
        ({"T": BOOL}, "is bool, but Neg takes only"),
        ({"T": 1}, "the kind type"),
        ({"T": FLOAT32.ref}, "no reference"),
    ],
)
def test_a_bad_attribute_is_named_with_what_the_op_takes(attrs, said):
    assert said in problems_of(typed("x Const", "y Neg x", y=attrs))[0].message


def test_a_function_that_does_not_fit_its_caller_is_found():
    graph = load_case("tf2_stateless_if")
    function = next(each for each in graph.functions.values() if "true" in each.name)
    graph.put_function(function.name, function._replace(results=()))
    assert [problem.code for problem in problems_of(graph)] == ["function-misfit"]


@pytest.mark.parametrize(("limit", "is_one_test"), [(1, True), (2, False)])
def test_two_tests_are_one_only_if_they_compute_the_same(limit, is_one_test):
    graph = typed(
        *("x Placeholder", "a Const", "b Const", "t Greater x a", "u Greater x b", "s Switch x t"),
        *("f Switch s u", "g Switch s:1 u", "m Merge f g:1"),
        b=constant(limit),
    )
    assert summary(graph) == ([] if is_one_test else [("dead-fetch", "m"), ("merge-can-be-dead", "m")])


def test_two_random_tests_are_never_one():
    draw = {"T": INT32}
    graph = typed(
        *(
            "x Placeholder",
            "n Const",
            "a RandomUniform n",
            "b RandomUniform n",
            "t Greater x a",
            "u Greater x b",
        ),
        *("s Switch x t", "f Switch s u", "g Switch s:1 u", "m Merge f g:1"),
        n=constant([], INT32),
        a=draw,
        b=draw,
    )
    assert ("merge-can-be-dead", "m") in summary(graph)


@pytest.mark.parametrize("reader", ["y Neg update", "y Neg v ^update"])
def test_a_frozen_update_that_an_output_would_notice_is_left(reader):
    graph = typed("v Const", "x Placeholder", "update AssignSub v x", reader)
    assert passlens.run_pipeline(graph, "repair").graph is graph


def stripped_of_identities(graph, keep):
    """As a careless tool leaves it: data edges are rewired, and control inputs still name the nodes."""
    for node in graph.nodes():
        if (
            node.op == "Identity"
            and node.name not in keep
            and graph[graph[node].inputs[0].node].op == "Switch"
        ):
            node = graph[node]
            if node.controls:
                continue
            graph.redirect({node.out(): node.inputs[0]})
            if graph.has_consumers(node):
                graph.update(node, op="<missing>", inputs=(), attrs={})
            else:
                graph.remove(node)
    return graph


@each_case(lambda case: case.startswith(("while_", "cond_")))
def test_lost_pivots_come_back_rightly_or_are_reported(case):
    keep = {tensor.partition(":")[0] for tensor in expected(case)["fetches"]}
    broken = stripped_of_identities(load_case(case), keep)
    mended = passlens.run_pipeline(broken, "repair").graph
    if case in ("while_simple", "while_nested", "while_with_cond", "cond_simple", "cond_nested"):
        assert errors_of(broken)
        assert errors_of(mended) == []
    if not errors_of(mended):
        assert_runs_as_recorded(applied(mended, ""), case)


def test_no_problems_comes_with_what_was_not_checked():
    done = command("check", case_path("while_simple"))
    assert (done.out, "--target tensorflow" in done.err) == ("No problems found.\n", True)
    assert Question(target="tensorflow").caveats(load_case("while_simple")) == []
