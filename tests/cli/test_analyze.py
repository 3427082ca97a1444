from support.command import command
from support.reference import REFERENCE, answered, case_path, each_case, expected


@each_case()
def test_json_equals_what_tensorflow_recorded(case):
    outcome, answers = command("analyze", case_path(case), "--json"), expected(case)
    found = outcome.json
    assert (outcome.status, list(found)) == (0, ["nodes", "scc", "loops", "frames", "cond_states", "control"])
    assert found["nodes"] == len(found["cond_states"]) == answers["nodes"]
    assert found["scc"] == sorted(answers["scc"]["components"])
    assert found["loops"] == sorted(answers["scc"]["cycle_through"].values())
    if answered(case, "frames"):
        assert found["frames"] == answers["frames"]["by_name"]
    if answered(case, "cond_states"):
        recorded = answers["cond_states"]["states"]
        assert {name: found["cond_states"][name] for name in recorded} == recorded


def test_a_person_gets_the_frames_as_a_tree_and_the_conditions_in_words():
    nested = command("analyze", case_path("while_nested")).out
    assert "\n  outer/while_context: " in nested
    assert "\n    outer/inner/while_context: " in nested
    assert "\n  not p: 3 nodes\n" in command("analyze", case_path("cond_simple")).out


def test_a_broken_graph_is_analysed_and_its_fault_named():
    outcome = command("analyze", case_path("bad_incompatible_states"))
    assert outcome.status == 0
    assert "error [contradictory-conditions]: `both` can never run" in outcome.out


def test_a_missing_file_is_one_line():
    outcome = command("analyze", REFERENCE / "nothing.pb")
    assert (outcome.status, outcome.out, len(outcome.err.splitlines())) == (2, "", 1)
