import json
import subprocess
import sys

from passlens.cli.main import main
from support.reference import case_path


def check(case, *words):
    return main(["check", str(case_path(case)), *words])


def test_json_names_the_nodes_and_an_error_is_status_1(capsys):
    assert check("bad_missing_enter", "--json") == 1
    [problem] = json.loads(capsys.readouterr().out)["problems"]
    assert list(problem) == ["severity", "code", "message", "nodes"]
    assert (problem["code"], problem["nodes"]) == ("inputs-from-different-frames", ["while/mul", "x"])


def test_a_person_is_told_what_to_do(capsys):
    check("bad_no_loop_cond")
    finding, advice, *_, total = capsys.readouterr().out.splitlines()
    assert finding.startswith("error [no-loop-cond]: ")
    assert ("`repair`" in advice, total) == (True, "Found 1 error.")


def test_a_fetch_can_turn_up_a_warning_which_is_no_failure(capsys):
    assert (check("cond_control_out"), capsys.readouterr().out) == (0, "No problems found.\n")
    assert check("cond_control_out", "--fetch", "out1:0") == 0
    assert "warning [dead-fetch]: `out1`" in capsys.readouterr().out
    assert check("cond_control_out", "--fetch", "nowhere") == 2


def test_an_error_message_ranks_the_list_or_is_explained(capsys):
    check("bad_incompatible_states", "--json", "--error", "dead-fetch")
    answer = json.loads(capsys.readouterr().out)
    assert [p["code"] for p in answer["problems"]] == ["dead-fetch", "contradictory-conditions"]
    assert answer["behind_error"] == 1
    check("cond_simple", "--error", "3 nodes in a cycle")
    assert "It usually means: A cycle that is not a loop" in capsys.readouterr().out


def test_nothing_heavy_is_imported():
    program = f"""
import sys
from passlens.cli.main import main
main(["check", {str(case_path("while_with_cond"))!r}])
print(sorted({{"numpy", "dash", "networkx"}} & sys.modules.keys()))"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).endswith("[]\n")


def test_nor_does_listing_the_passes_import_numpy():
    program = "import sys, passlens.passes.engine.registry as r; r.catalogue(); print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"
