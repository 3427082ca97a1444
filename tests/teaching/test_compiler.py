"""Compiled programs must give what Python gives."""

import itertools
import os
from contextlib import nullcontext
from textwrap import dedent

import pytest

from passlens.passes.check import problems_of
from passlens.runtime import run
from passlens.teaching.compiler import FORMS, compile_program
from passlens.teaching.random_programs import random_program
from support.needs import needs_tensorflow
from support.real_tensorflow import run_in_tensorflow

RANDOM_PROGRAMS = int(os.environ.get("PASSLENS_RANDOM_PROGRAMS", "40"))
INTS = [(7, 2), (-7, 2), (7, -2), (0, 3), (5, 0), (4, 4)]

# Each is the body of `def f(a: int, b: int)`, tried on all of INTS.
BODIES = {
    "division": "return a // b, a % b, a / b",
    "float division": "return a // 0.1, a % 0.3, (a + 0.5) // -2, a * 0.1",
    "powers": "return a ** 2, 2 ** abs(b), 2 ** -1, 1.5 ** b",
    "large numbers": "return a * 4_000_000_000 + b, 0.1 + 0.2",
    "built-in functions": "return abs(a), min(a, b, 1), max(a, 0.5), int(a / 4), float(b), bool(a), +a, -b",
    "bools as numbers": "return (a > b) + (a > 0), -(a == b), (a > 0) == (b > 0), (a > 0) < (b > 0)",
    "and stops early": "return b != 0 and a // b > 1, b == 0 or a % b == 0",
    "and gives an operand": "return a and b, a or b, b or 0.5, a > 0 and b, not a, a and b and 3",
    "chains": "return 0 < b < a, 0 != b <= a // b, a == b == 4",
    "conditional expression": "return a // b if b else -1, 1 if a > b else 0.5",
    "elif": "if a > b:\n    a = 1\nelif a < 0:\n    a = 2.5\nelif b:\n    b += 1\nreturn a, b",
    "swap": "for i in range(a):\n    a, b = b, a + b\nreturn a, b",
    "range with a step": "s = 0\nfor i in range(a, -3, -2):\n    s += i\nreturn s",
    "range with any step": "s = 0\nfor i in range(1, a, b):\n    s = s * 2 + i\nreturn s",
    "range is read once": "s = 0\nfor i in range(a):\n    a += 1\n    i += 5\n    s += i\nreturn s",
    "the counter stays": "i = -9\nfor i in range(a):\n    pass\nreturn i",
    "a loop that must run": "for i in range(3):\n    last = a * i\nreturn last, i",
    "types widen in a loop": "s = t = 0\nfor i in range(a):\n    t = s\n    s = s + i / 2\nreturn s, t",
    "invariants only": "x = y = 0\nfor i in range(3):\n    x = a + b\n    y = a\nreturn x, y",
    "invariant branch": "x = 0\nfor i in range(2):\n    if a:\n        x = a\n    else:\n        x = b\nreturn x",
    "a loop with no variable": "while a > 100:\n    pass\nreturn a",
    "break": "while True:\n    a += 1\n    y = a\n    if a > b:\n        break\nreturn y",
    "continue": "for i in range(6):\n    if i % 2:\n        if a > 0:\n            continue\n    b += i\nreturn b",
    "break skips the test": "while 6 // (b + 3):\n    b -= 1\n    if b == -3:\n        break\nreturn b",
    "early return": "if b == 0:\n    return 0\nif a > 0:\n    if b > 2:\n        return 0.5\n    b = 1\nreturn a // b",
    "return from two loops": (
        "for i in range(4):\n    for j in range(i):\n        if i * j > a:\n            return i, j\nreturn 0, b"
    ),
    "variable": "v = Variable(a)\nold = v\nfor i in range(b):\n    if v > 5:\n        v -= 3\n    v = v * 2\nreturn old, v",
    "variable in a condition": "v = Variable(0.5)\nwhile v < a:\n    v += 2\nv = -v\nreturn v",
    "asserts": "for i in range(a):\n    if i > 4:\n        assert b > 0, 'b'\nassert a != b\nreturn a",
    "devices": "with device('cpu:1'):\n    while a > 0:\n        with device('/cpu:2'):\n            a -= 2\nreturn a",
    "awkward names": "out0 = é = _x = a\nwhile é < b:\n    é += 1\n    if é: _x, out0 = é, _x\nreturn out0, _x",
}


def source_of(name):
    return "def f(a: int, b: int):\n" + "".join(f"    {line}\n" for line in BODIES[name].splitlines())


def in_python(source, a, b):
    """The results, or None if it raises."""
    namespace = {"device": nullcontext, "Variable": lambda initial: initial}
    exec(source, namespace)
    try:
        results = namespace["f"](a, b)
    except (ZeroDivisionError, AssertionError, ValueError):
        return None
    return list(results) if isinstance(results, tuple) else [results]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", BODIES)
def test_gives_pythons_results(name, form):
    program = compile_program(source_of(name), form)
    assert not [problem for problem in problems_of(program.graph) if problem.severity == "error"]
    assert program.lines.keys() == program.graph.by_id.keys()
    for seed, (a, b) in enumerate(INTS):
        result = run(program.graph, {"a": a, "b": b}, program.fetches, seed=seed, max_steps=50_000)
        assert not result.failure or result.failure.code in ("kernel-error", "assertion-failed")
        got = None if result.failure else [value.item() for value in result.values.values()]
        assert got == in_python(program.source, a, b), (a, b)


@needs_tensorflow
@pytest.mark.parametrize("name", BODIES)
def test_tensorflow_gives_pythons_results(name):
    for form, (a, b) in itertools.product(FORMS, (INTS[2], INTS[4])):
        program = compile_program(source_of(name), form)
        values = run_in_tensorflow(program.graph, {"a:0": a, "b:0": b}, program.fetches).get("values")
        assert (values and [value.item() for value in values.values()]) == in_python(program.source, a, b)


@pytest.mark.parametrize("form", FORMS)
def test_random_programs_give_pythons_results(form):
    for seed in range(RANDOM_PROGRAMS):
        program = random_program(seed, devices=1 + seed % 3, jumps=seed % 2 == 1, form=form)
        for feeds in program.runs:
            result = run(program.graph, feeds, program.fetches, seed=seed)
            assert result.values == program.python_results(feeds), program.source


@needs_tensorflow
@pytest.mark.parametrize("form", FORMS)
def test_random_programs_give_pythons_results_in_tensorflow(form):
    for seed in range(RANDOM_PROGRAMS // 4):
        program = random_program(seed, devices=1 + seed % 3, jumps=seed % 2 == 1, form=form)
        got = run_in_tensorflow(program.graph, program.feeds, program.fetches)
        assert got == {"values": program.python_results(program.feeds)}, program.source


def test_a_seed_decides_a_random_program():
    assert random_program(3).source == random_program(3).source != random_program(4).source


def test_a_counting_loop_is_wired_as_tensorflow_wires_it():
    program = compile_program("def f():\n    i = 0\n    while i < 10:\n        i += 1\n    return i")
    graph = program.graph
    assert [
        (node.op, program.lines[node.id], *(graph[src].op for src in node.producers()))
        for node in graph.nodes()
    ] == [
        ("Const", 2),
        ("Enter", 3, "Const"),
        ("Merge", 3, "Enter", "NextIteration"),
        ("Const", 3, "Merge"),
        ("Less", 3, "Merge", "Const"),
        ("LoopCond", 3, "Less"),
        ("Switch", 3, "Merge", "LoopCond"),
        ("Identity", 3, "Switch"),
        ("Const", 4, "Identity"),
        ("AddV2", 4, "Identity", "Const"),
        ("NextIteration", 3, "AddV2"),
        ("Exit", 3, "Switch"),
        ("Identity", 5, "Exit"),
    ]


def test_only_live_names_are_merged_and_a_tail_return_needs_no_flag():
    source = "def f(x: int, p: bool):\n    if p:\n        t = -x\n        return t\n    return x"
    assert [node.op for node in compile_program(source).graph.nodes()][2:] == [
        "Switch",
        "Neg",
        "Merge",
        "Identity",
    ]


def test_defaults_methods_and_with_blocks():
    program = compile_program(
        dedent("""
        def f(n: int = 2, x: float = -1, p: bool = True):
            "A docstring."
            v = tf.Variable(1)
            with device("GPU:0"), parallel_iterations(2):
                for i in range(n):
                    v.assign_add(10)
            v.assign_sub(1)
            return v
        """)
    )
    assert program.feeds == {"n:0": 2, "x:0": -1.0, "p:0": True}
    assert run(program.graph, program.feeds).values == {"out0:0": 20}
    enter = program.graph.find("while/Enter_i")
    assert (enter.device, enter.attrs["parallel_iterations"]) == ("/device:GPU:0", 2)
    assert program.graph.find("while/AssignAdd_v").device == ""
