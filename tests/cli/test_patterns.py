import json

import pytest

from passlens.cli.main import main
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
