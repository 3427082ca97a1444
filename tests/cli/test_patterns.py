import json

import pytest

from passlens.cli.main import main
from support.command import command
from support.dumps import APP_FAULTS
from support.reference import case_path

FILE = str(case_path("while_nested"))


def test_json_lists_every_occurrence_by_name(capsys):
    assert main(["patterns", FILE, "--size", "2", "--json"]) == 0
    answer = json.loads(capsys.readouterr().out)
    counts = [pattern["count"] for pattern in answer["patterns"]]
    assert answer["complete"] and answer["total"] == sum(counts) and counts == sorted(counts, reverse=True)
    [exits] = [p for p in answer["patterns"] if p["signature"] == "0:Exit[i0:o0:1],1:Switch,"]
    assert len(exits["occurrences"]) == exits["count"] == 4
    assert ["outer/Exit", "outer/Switch"] in exits["occurrences"]


def test_a_cut_off_is_stated(capsys):
    assert main(["patterns", FILE, "--budget", "200"]) == 0
    assert "cut off" in capsys.readouterr().out.splitlines()[-1]
    main(["patterns", FILE, "--budget", "200", "--json"])
    assert json.loads(capsys.readouterr().out)["complete"] is False


@pytest.mark.parametrize("size", ["0", "65"])
def test_an_impossible_size_is_refused(size, capsys):
    assert main(["patterns", FILE, "--size", size]) == 2
    assert "1 to 64" in capsys.readouterr().err


def test_blocks_come_first_unless_a_size_is_asked_for():
    model = APP_FAULTS / "res6.pb"
    assert "5 nodes × 6" in command("patterns", model).out.splitlines()[1]
    answer = command("patterns", model, "--json").json
    [block] = answer.pop("blocks")
    assert [{name.split("/")[0] for name in each} for each in block["occurrences"]] == [
        {f"block{n}"} for n in range(6)
    ]
    assert answer.pop("blocks_complete")
    assert answer == command("patterns", model, "--size", 3, "--json").json
