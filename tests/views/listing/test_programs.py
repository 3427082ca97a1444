"""The listing of a program is a Python program too. It must nest, test and compute as its source does."""

import ast
import os
import re
from collections import defaultdict

import pytest

import passlens
from passlens.passes.control import control_structures
from passlens.teaching.compiler import FORMS, compile_program
from passlens.teaching.samples import SAMPLES
from passlens.views.listing import listing_of
from support.random_programs import random_program

SOURCES = {name: sample.source for name, sample in SAMPLES.items() if sample.source}
SOURCES["tests_of_every_kind"] = """
def f(x: int, y: int, p: bool):
    if p:
        x, y = -x, -y
    else:
        while x > y and not p:
            x -= 1
    while x < 9 or (x - (y - 1)) * 2 == 4:
        if not (p or x % 2 == 0):
            x += 2
        else:
            x += 1
    if p:
        x = x * y
    else:
        x = -x
    return x
"""


def skeleton(statements, depth=0):
    """(depth, kind, test) of each loop and conditional. A `for` counts up to its limit."""
    for each in statements:
        if isinstance(each, ast.For):
            yield depth, "loop", f"{each.target.id} < {ast.unparse(each.iter.args[0])}"
        elif isinstance(each, ast.If | ast.While):
            yield depth, "if" if isinstance(each, ast.If) else "loop", ast.unparse(each.test)
        inner = depth + isinstance(each, ast.For | ast.If | ast.While)
        yield from skeleton([*getattr(each, "body", ()), *getattr(each, "orelse", ())], inner)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", SOURCES)
def test_it_nests_and_tests_as_the_source_does(name, form):
    graph, expected = (
        compile_program(SOURCES[name], form).graph,
        list(skeleton(ast.parse(SOURCES[name]).body)),
    )
    assert list(skeleton(ast.parse(listing_of(graph).text()).body)) == expected
    found = [(each.depth, each.kind, ast.unparse(ast.parse(each.test))) for each in control_structures(graph)]
    assert found == expected


class Variable:
    value = None

    def assign(self, value):
        self.value = value

    def assign_add(self, value):
        self.value += value

    def assign_sub(self, value):
        self.value -= value


def run_listing(graph, feeds):
    """The text was made here, from a program that was made here."""
    text = re.sub(r"\bvar_(\w+)(\.)?", _as_variable, listing_of(graph).text())
    names = {"variables": defaultdict(Variable), "int64": int, "assert_": _check, "no_op": lambda: None}
    exec(text, names)
    return names["main"](**{name.removesuffix(":0"): value for name, value in feeds.items()})


def _as_variable(found):
    return f"variables['{found[1]}']." + ("" if found[2] else "value")


def _check(holds, *_, **__):
    assert holds


@pytest.mark.parametrize(
    ("form", "passes"),
    [
        ("switch", ""),
        ("switch", "functionalize"),
        ("switch", "partition"),
        ("functional", ""),
        ("functional", "lower"),
    ],
)
@pytest.mark.parametrize("seed", range(int(os.environ.get("PASSLENS_LISTING_SEEDS", 12))))
def test_it_computes_what_the_source_does(seed, form, passes):
    program = random_program(seed, statements=12, devices=2, jumps=seed % 2 == 1, form=form)
    result = passlens.run_pipeline(program.graph.fork(fetches=tuple(program.fetches)), passes or ())
    assert not result.failure
    for feeds in program.runs:
        assert run_listing(result.graph, feeds) == tuple(program.python_results(feeds).values())
