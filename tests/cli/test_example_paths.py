"""The manual's commands work outside a clone."""

from pathlib import Path

import pytest

from support.command import command
from support.files import PBTXT

TOUR = "sample_graphs/tour.pbtxt"


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "words", [f"check {TOUR}", f"diff {TOUR} {TOUR}", "analyze docs/examples/frozen.pbtxt"]
)
def test_an_example_is_found_in_the_package(words):
    assert command(*words.split()).status == 0


def test_the_users_own_file_comes_first():
    Path("sample_graphs").mkdir()
    Path(TOUR).write_text(PBTXT)
    assert command("analyze", TOUR, "--json").json["nodes"] == 2


@pytest.mark.parametrize("path", ["sample_graphs/absent.pbtxt", "tests/faults/app/sum.pbtxt"])
def test_any_other_file_is_missing_under_the_name_given(path):
    assert command("check", path).err.startswith(f"passlens: cannot read {path}")
