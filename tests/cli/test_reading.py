"""What every command does with the file that it is given."""

import re
from pathlib import Path

import pytest

from passlens import Graph, save
from passlens.formats.tensorflow.graphdef_writer import to_graph_def
from support.command import command
from support.files import pbtxt
from support.reference import load_case

ODD = "../\x1b]0;\x07\n\x9b图"


@pytest.mark.parametrize(
    "words",
    ["analyze", "apply -o out.pb", "patterns", "render -o out.dot", "run --fetch b", "trace -p loops"],
)
def test_each_command_says_once_what_the_reader_skipped(tmp_path, monkeypatch, words):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "g.pbtxt").write_text(pbtxt("a NoOp", "b NoOp ^a").replace("input:", "inputs:"))
    assert command(*words.split(), "g.pbtxt").err.count("`inputs` (line 2)") == 1


@pytest.mark.parametrize(
    "words",
    [
        "analyze",
        "apply -p functionalize -o out.pb",
        "check",
        "diff plain.pb",
        "patterns --size 2",
        "run --max-run-steps 200",
        "trace -p cond-states",
    ],
)
def test_names_cannot_steer_the_terminal(tmp_path, monkeypatch, words):
    monkeypatch.chdir(tmp_path)
    graph_def = to_graph_def(load_case("bad_no_loop_cond"))
    Path("plain.pb").write_bytes(graph_def.SerializeToString())
    for node in graph_def.node:
        node.name = ODD + node.name
        node.input[:] = [re.sub(r"^\^?", lambda mark: mark[0] + ODD, each) for each in node.input]
        if node.op == "Enter":
            node.attr["frame_name"].s = ODD.encode()
    graph_def.node.add(name=ODD, op=ODD, device=ODD)
    Path("g.pb").write_bytes(graph_def.SerializeToString())
    outcome = command(*words.split(), "g.pb")
    printed = outcome.out + outcome.err
    assert r"../\x1b]0;\x07\n\x9b图" in printed
    assert all(line.isprintable() for line in printed.split("\n"))


def test_a_device_cannot_steer_the_files_of_a_split(tmp_path):
    graph = Graph()
    for number, device in enumerate((ODD, "/job:" + "a" * 300, "/tmp/x", "..")):
        graph.add(f"n{number}", "NoOp", device=device)
    save(graph, tmp_path / "g.pb")
    assert command("apply", tmp_path / "g.pb", "--split", tmp_path / "a" / "parts").status == 0
    assert [path.parent.name for path in (tmp_path / "a").rglob("*.pb")] == ["parts"] * 4
