from support.command import command
from support.reference import case_path, expected


def run(case, *words):
    return command("run", case_path(case), *words)


def test_json_gives_the_recorded_values_after_the_init_nodes():
    answers = expected("variable_resource_in_loop")
    recorded = answers["runs"][-1]
    words = [f"--feed={name}={value}" for name, value in recorded["feeds"].items()]
    words += [f"--fetch={name}" for name in answers["fetches"]] + [
        f"--init={name}" for name in answers["init"]
    ]
    outcome = run("variable_resource_in_loop", *words, "--seed", 7, "--json")
    assert (outcome.status, outcome.json) == (0, {"values": recorded["values"]})


def test_a_person_gets_one_line_for_each_sink():
    assert run("cond_assert", "--feed", "p=true", "--feed", "x=3").out.splitlines()[0] == "out0:0 = 4.0"


def test_a_failed_run_is_status_1_and_says_why():
    outcome = run("cond_control_out", "--feed", "p=false", "--feed", "x=3", "--fetch", "out1", "--json")
    assert (outcome.status, outcome.json["values"], outcome.json["error"]["code"]) == (1, {}, "dead-fetch")
    assert "`p` is false, so the Switch `switch` left its true output dead" in outcome.err


def test_passes_run_first_and_a_deadlock_is_explained():
    outcome = run("devices_loop_two", "--feed", "n=3", "--feed", "x=2", "-p", "partition{control_loops=off}")
    assert outcome.status == 1 and "Deadlock: CPU:0 waits" in outcome.err


def test_the_limit_on_firings_has_a_flag():
    outcome = run("while_simple", "--feed", "n=1000", "--max-run-steps", 200)
    assert outcome.status == 1 and "‘while/while_context’" in outcome.err


def test_opaque_values_and_chosen_branches_are_marked_as_such():
    answer = run("cond_simple", "--fetch", "out0", "--json").json
    assert list(answer["values"]["out0"]) == ["opaque"] and len(answer["choices"]) == 1


def test_unusable_arguments_are_status_2_and_one_line():
    for words in (["--fetch", "absent"], ["--feed", "x=[1,"], ["--feed", 'x="text"'], ["--init", "absent"]):
        outcome = run("cond_simple", *words)
        assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1), words


def test_a_pass_that_refuses_is_status_1():
    pin = "pin{tensor=p value=true}"
    outcome = command("run", case_path("cond_simple"), "-p", pin, "--fetch", "cond/Switch:0")
    assert (outcome.status, "never taken" in outcome.err) == (1, True)
