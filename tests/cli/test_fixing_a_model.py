"""Follows docs/fixing-a-model.md. In its output, `...` stands for the rest of a line."""

import re
import shlex
import shutil
import sys

import pytest

import passlens
from passlens.cli.main import main
from support.needs import needs_tensorflow
from support.real_tensorflow import imported, run_in_tensorflow
from support.reference import ROOT

PAGE = (ROOT / "docs" / "fixing-a-model.md").read_text()
SESSION = "".join(re.findall(r"```console\n(.*?)```", PAGE, re.DOTALL))


@pytest.fixture
def transcript(tmp_path, monkeypatch, capsys):
    """For each command: its status, the lines that the page shows, and those that it printed."""
    shutil.copy(ROOT / "docs" / "examples" / "frozen.pbtxt", tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.stderr", sys.stdout)
    commands = [part.splitlines() for part in SESSION.split("$ passlens ")[1:]]
    return [
        (main(shlex.split(words)), shown, capsys.readouterr().out.splitlines()) for words, *shown in commands
    ]


def test_each_command_prints_what_the_page_shows(transcript):
    assert [status for status, _, _ in transcript] == [1, 1, 0, 0, 0, 0]
    for _, shown, printed in transcript:
        for wanted, line in zip(shown, printed, strict=True):
            assert line.startswith(wanted.removesuffix("...")) if wanted.endswith("...") else line == wanted


@needs_tensorflow
def test_tensorflow_gives_the_page_s_error_before_and_its_value_after(transcript):
    with pytest.raises(ValueError, match="float_ref") as refusal:
        imported(passlens.load("frozen.pbtxt"))
    assert f"ValueError: {refusal.value}" in PAGE
    assert run_in_tensorflow(passlens.load("fixed.pb"), {"x:0": 2}, ["score:0"]) == {
        "values": {"score:0": 192}
    }
