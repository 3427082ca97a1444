"""What users wrote and stored with a release goes on working. A release's folder never changes."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import passlens
from passlens.components.shell.application import Application
from passlens.components.shell.workspace import Workspace
from passlens.dialects import dialect_of
from passlens.graph.control import Loop
from passlens.teaching.course.library import open_library

FIRST = Path(__file__).parent / "8fb02cd"


def test_a_program_that_uses_the_whole_api_runs(tmp_path):
    shutil.copytree(FIRST, tmp_path / "copy")
    done = subprocess.run(
        [sys.executable, "program.py"], cwd=tmp_path / "copy", capture_output=True, text=True
    )
    assert done.stdout.endswith("all done\n"), done.stderr


@pytest.mark.parametrize("name", ["functional.json", "functional.dot"])
def test_a_stored_graph_opens_whole(name):
    graph = passlens.load(FIRST / name)
    assert not graph.info.problems and not passlens.diff(graph, passlens.load(FIRST / "functional.pbtxt"))
    assert passlens.run(graph, {"x": 3, "double": True}, ["out0:0"]).values["out0:0"] == 20


def test_a_stored_onnx_graph_keeps_its_loop():
    graph = passlens.load(FIRST / "onnx_loop.json")
    loop = dialect_of(graph).control(graph, graph.find("loop"))
    assert isinstance(loop, Loop) and (len(loop.carried), len(loop.captured), len(loop.stacked)) == (1, 1, 1)


def test_stored_unknown_fields_come_back(tmp_path):
    passlens.save(passlens.load(FIRST / "unknown_fields.pbtxt"), tmp_path / "again.pb")
    assert (tmp_path / "again.pb").read_bytes() == (FIRST / "unknown_fields.pb").read_bytes()


def test_a_stored_lesson_opens():
    lesson = open_library([FIRST / "lessons"]).lessons["stored-lesson"]
    assert lesson.title == "Frames and iterations" and len(lesson.pages) > 2


@pytest.mark.parametrize(
    ("link", "panes"),
    [
        ({"graph": "sample:tour", "passes": "loops functionalize", "stage": "end", "sel": "3-7,12"}, 2),
        (
            {
                "graph": "sample:tour",
                "passes": "partition",
                "stage": "split",
                "group": "device",
                "single": "1",
            },
            1,
        ),
        ({"graph": "sample:tour", "passes": "none", "only": "near:3", "unfold": "1", "simple": "1"}, 1),
        ({"graph": "sample:tour", "mode": "run", "feed": '{"x":3}', "fetch": "out0:0", "seed": "1"}, 1),
    ],
)
def test_a_stored_link_is_drawn(link, panes):
    client = Application(Workspace()).flask.test_client()
    assert len(client.post("/api/page", json=link).json["panes"]) == panes
