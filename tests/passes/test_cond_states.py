import pytest

import passlens
from passlens.graph import TOP, LimitError, limits
from passlens.graph.dtypes import INT32
from passlens.graph.wording import NodeRef, plain, sentence, spell
from passlens.passes.engine.specs import parse_pipeline
from passlens.passes.engine.stage import run_stage
from passlens.passes.tensorflow.cond_states import ALWAYS, DEAD, CondState, cond_states_of
from passlens.runtime import run
from support.awkward_shapes import nested_conds
from support.faults import applied, constant, typed
from support.reference import answered, case_path, each_case, expected, load_case
from support.sketch import names, sketch
from support.wiring import random_wiring

TWO_TESTS = ("p Placeholder", "q Placeholder", "x Placeholder", "sp Switch x p", "sq Switch sp:1 q")


def words(graph, name):
    state = cond_states_of(graph).of[graph.find(name).id]
    return plain(spell(state, lambda node: graph[node].name)).replace("`", "")


@each_case(lambda case: answered(case, "cond_states"))
def test_ancestors_equal_the_recorded_ones(case):
    graph, recorded = load_case(case), expected(case)["cond_states"]
    ancestry = passlens.run_pipeline(graph, "cond-states").stages[0].facts.ancestries[TOP]
    for group in recorded["ancestors"]:
        for name in (name for name in group["nodes"] if recorded["states"][name] != "dead"):
            spelled = [
                f"merge {graph[each.id].name}:0"
                if type(each) is NodeRef
                else f"pred {graph.tensor_name(each.tensor)}"
                for each in ancestry.state(ancestry.before(graph.find(name).id)).members()
            ]
            assert sorted(spelled) == sorted(group["state"]), name


@each_case(lambda case: not case.startswith("bad_"))
def test_a_valid_graph_has_no_problem(case):
    assert cond_states_of(load_case(case)).problems == []


@pytest.mark.parametrize("seed", range(12))
def test_a_node_is_live_just_when_its_state_holds(seed):
    graph, outputs, _, runs = random_wiring(seed, 6)
    states = cond_states_of(graph)

    def holds(state, feeds):
        for (tensor, _, ways), branch in state.conditions:  # Outermost first, so each is live in its turn.
            [value] = run(graph, feeds, [graph.tensor_name(tensor)], init=["init"]).values.values()
            if min(int(value), ways - 1) != branch:
                return False
        return True

    for feeds, output in zip(runs, outputs, strict=False):
        is_live = not run(graph, feeds, [output], init=["init"]).failure
        assert is_live == holds(states.on(graph.tensor(output)), feeds)


def test_equal_conditions_are_one_object_in_whatever_order_they_come():
    graph = sketch(*TWO_TESTS, "a Neg sq", "tq Switch x q", "tp Switch tq p", "b Neg tp:1")
    states = cond_states_of(graph)
    state = states.of[graph.find("a").id]
    assert state is states.of[graph.find("b").id]
    assert words(graph, "b") == "p and not q"
    assert state.parent is states.of[graph.find("sq").id]
    assert state.parent.parent is ALWAYS


def test_a_loop_adds_no_condition_and_inherits_its_own():
    graph = load_case("while_in_cond")
    inside = [node.name for node in graph.nodes() if node.op in ("Enter", "NextIteration", "Exit", "Mul")]
    assert {words(graph, name) for name in inside} == {"p"}
    graph = load_case("while_with_cond")
    assert words(graph, "while/cond/mul") == "while/Equal"
    assert words(graph, "while/cond/Merge") == "unconditional"


def test_conditions_cross_between_partitions():
    graph = applied(load_case("devices_cond_in_loop"), "partition")
    assert words(graph, "while/cond/mul") == "while/Equal"
    assert cond_states_of(graph).problems == []


def test_control_edges_carry_a_branch_but_not_from_a_switch_nor_through_a_merge_or_trigger():
    lines = ("t Neg sp:1", "after Neg x ^t", "free Neg x ^sp", "go ControlTrigger ^t", "m Merge sp t ^sq")
    graph = sketch(*TWO_TESTS, *lines)
    assert [words(graph, name) for name in ("after", "free", "go", "m")] == ["p", *["unconditional"] * 3]


def test_a_merge_of_three_forms_a_decision_tree():
    graph = sketch(*TWO_TESTS, "m Merge sq sp sq:1")
    choice = cond_states_of(graph).merges[graph.find("m").id]
    assert choice.predicate.tensor == graph.tensor("p")
    labels = [[condition.label for condition in path] for path in choice.paths.values()]
    assert labels == [["then", "else"], ["else"], ["then", "then"]]


def test_the_last_output_of_switch_n_is_the_default():
    graph = sketch("k Const", "s _SwitchN k k", "a Neg s:1", "b Neg s:2", "m Merge s a b", s={"num_outs": 3})
    assert [words(graph, name) for name in "abm"] == ["k = 1", "k = any other", "unconditional"]


def test_a_switch_that_is_already_decided_has_a_dead_side():
    graph = load_case("cond_redundant_switch")
    states = cond_states_of(graph)
    assert states.of[graph.find("never").id] is DEAD
    assert words(graph, "merge_again") == "p"
    assert names(graph, filter(states.is_redundant, states.of)) == ["merge_again", "switch_again"]


@pytest.mark.parametrize(
    ("line", "code", "state", "path"),
    [
        ("m AddV2 a sp", "contradictory-conditions", "dead", ["a", "sp", "sp", "sq"]),
        ("m Merge a x", "merge-of-live-inputs", "unconditional", ["a", "sp", "sq", "x"]),
        ("m Merge a sp", "merge-can-be-dead", "m is live", ["a", "sp", "sp", "sq"]),
    ],
)
def test_a_fault_shows_the_paths_from_the_switches(line, code, state, path):
    graph = sketch(*TWO_TESTS, "a Neg sq", line, "out Neg m")
    [problem] = cond_states_of(graph).problems
    assert (problem.code, graph[problem.nodes[0]].name) == (code, "m")
    assert names(graph, (edge.src for edge in problem.path)) == path
    assert words(graph, "out") == state


@pytest.mark.parametrize(("limit", "codes"), [(2, []), (3, ["merge-of-live-inputs"])])
def test_a_random_selector_is_understood_only_if_it_covers_the_range(limit, codes):
    numbers = {name: constant(value, INT32) for name, value in (("zero", 0), ("one", 1), ("limit", limit))}
    graph = typed(
        *("x Const", "zero Const", "one Const", "limit Const", "k RandomUniformInt x zero limit"),
        *("is0 Equal k zero", "is1 Equal k one", "s0 Switch x is0", "s1 Switch x is1", "m Merge s0:1 s1:1"),
        **numbers,
    )
    assert [problem.code for problem in cond_states_of(graph).problems] == codes


def test_two_reads_of_a_variable_are_two_predicates():
    graph = sketch("v VariableV2", "r Identity v", "s Identity v", "a Switch v r", "b Switch v s")
    assert len(set(cond_states_of(graph).switches.values())) == 2


@pytest.mark.parametrize(
    ("case", "sizes"), [("cond_same_predicate", [2]), ("cond_same_predicate_chained", [1, 1])]
)
def test_merges_cluster_unless_one_feeds_the_other(case, sizes):
    found = passlens.run_pipeline(load_case(case), "cond-states").stages[0].facts
    assert list(map(len, found.clusters)) == sizes


def test_a_join_is_narrated_with_both_operands():
    graph = sketch("p Const", "y Const", "s Switch y p", "add Neg s:1", "mul Mul add y")
    journal = run_stage(graph, parse_pipeline("cond-states")[0], record=True).journal
    [step] = [step for step in journal.steps if step.kind == "join"]
    text = plain(sentence(step.template, step.args, lambda node: graph[node].name))
    assert text == "`add` is live only when `p` and `y` is unconditional, so `mul` is live only when `p`."
    join = {edit.key: edit.new for edit in journal.edits[: step.position] if edit.store == "Last join"}
    assert (join["right"], join["result"]) == (ALWAYS, join["left"])


def test_cached_states_outlive_a_rewrite_of_a_fork():
    graph = passlens.load(case_path("while_with_cond"))
    applied(graph, "functionalize")
    assert len(passlens.run_pipeline(graph, "cond-states").stages[0].facts.clusters) == 1


def test_nesting_is_limited():
    limits.NESTING.value = 5
    with pytest.raises(LimitError, match="--max-nesting"):
        cond_states_of(nested_conds(40))


@pytest.mark.parametrize(
    ("ports", "code", "pair"),
    [
        (range(1999), "merge-can-be-dead", (0, 1)),
        ([*range(2000), 1998], "merge-of-live-inputs", (1998, 2000)),
    ],
)
def test_the_inputs_of_a_wide_merge_are_not_compared_in_pairs(ports, code, pair, monkeypatch):
    compared, conflict = [], CondState.conflict
    monkeypatch.setattr(CondState, "conflict", lambda a, b: compared.append(a) or conflict(a, b))
    merge = "m Merge " + " ".join(f"s:{port}" for port in ports)
    graph = sketch("k Placeholder", "s _SwitchN k k", merge, s={"num_outs": 2000})
    [problem] = cond_states_of(graph).problems
    assert (problem.code, tuple(edge.dst_port for edge in problem.path)) == (code, pair)
    assert len(compared) < len(ports)
