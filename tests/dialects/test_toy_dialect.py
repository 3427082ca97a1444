"""A dialect that one file adds is drawn, listed, compared and pruned with no other change."""

import runpy

import pytest

import passlens
from passlens import dialects
from passlens.formats import registry
from support.command import command
from support.reference import ROOT

SOURCE = ROOT / "docs/examples/toy_dialect.py"
PROGRAM = """toy
x = input
three = const 3
one = const 1
unused = mul x x
y = repeat three x : double
z = choose one y : negate square
output z
def double v
spare = mul v v
w = add v v
output w
def negate a
b = neg a
output b
def square a
b = mul a a
output b
"""


@pytest.fixture
def toy(tmp_path, monkeypatch):
    monkeypatch.setattr(dialects, "_registered", dialects.all_dialects())
    monkeypatch.setattr(registry, "_formats", registry.all_formats())
    runpy.run_path(str(SOURCE))
    (tmp_path / "sum.toy").write_text(PROGRAM)
    return tmp_path / "sum.toy"


def test_it_is_short():
    assert len(SOURCE.read_text().splitlines()) < 150


def test_it_is_drawn_with_its_loop(toy):
    assert command("render", toy, "-o", toy.with_suffix(".svg")).status == 0
    svg = toy.with_suffix(".svg").read_text()
    assert all(f">{text}<" in svg for text in ("unused", "w", "for _ in range(3)"))


def test_it_is_listed(toy):
    control = command("analyze", toy, "--json").json["control"]
    assert [(each["kind"], each["name"], each["depth"]) for each in control] == [
        ("loop", "y", 0),
        ("if", "z", 0),
    ]
    assert command("render", toy, "-o", toy.with_suffix(".txt")).status == 0
    lines = toy.with_suffix(".txt").read_text().splitlines()
    loop = next(at for at, line in enumerate(lines) if line.strip().startswith("for "))
    assert "range(3)" in lines[loop] and any("add(" in line for line in lines[loop + 1 : loop + 4])


def test_it_is_compared(toy):
    renamed, changed = (
        passlens.load(PROGRAM.replace(old, new).encode())
        for old, new in (("double", "twice"), ("add", "sub"))
    )
    assert not passlens.diff(passlens.load(toy), renamed)
    [change] = passlens.diff(passlens.load(toy), changed).changed
    assert (change.new.function, change.details) == ("double", [("op", "add", "sub")])


def test_it_is_pruned(toy):
    graph = passlens.load(toy)
    result = passlens.run_pipeline(graph, "prune")
    assert not result.problems
    assert [node.name for node in result.graph.nodes()] == ["x", "three", "y", "z_out", "b"]
    assert [node.name for node in result.graph.nodes("double")] == ["v", "w", "w_out"]
    assert (result.graph.find("b").op, list(result.graph.functions)) == ("mul", ["double"])
    assert passlens.verify(graph, result.graph, fetches=["z_out"]).proved


def test_a_pass_that_does_not_apply_says_so(toy):
    result = passlens.run_pipeline(passlens.load(toy), "frames lower")
    assert [(problem.severity, problem.message) for problem in result.problems] == [
        ("note", "frames does not apply to Toy graphs: it needs control flow made of Switch and Merge."),
        ("error", "lower does not apply to Toy graphs."),
    ]
