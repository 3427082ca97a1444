"""Whatever is outside the subset is refused, at its place."""

import random

import pytest

from passlens.graph import LimitError, limits
from passlens.passes.tensorflow.frames import frames_of
from passlens.teaching.compiler import FORMS, ProgramError, compile_program
from support.random_programs import random_program

HEAD = "def f(x: int):\n    "


@pytest.mark.parametrize(
    ("source", "line", "column", "words"),
    [
        ("", 1, 1, "write one function"),
        ("import os\n" + HEAD + "return x", 1, 1, "one `def`"),
        ("def f(x):\n    return x", 1, 7, "give `x` a type"),
        ("def f(out0: int):\n    return 1", 1, 7, "cannot name a Placeholder"),
        ("def f(*x: int):\n    return 1", 1, 8, "plain parameters"),
        ("def f(x: int = 0.5):\n    return x", 1, 16, "plain int"),
        (HEAD + "return (x", 2, 12, "never closed"),
        (HEAD + "return y", 2, 12, "`y` has no value yet"),
        (HEAD + "é = 1; return é + z", 2, 23, "`z` has no value yet"),
        (HEAD + "if x:\n        y = 1\n    return y", 4, 12, "may have no value"),
        (HEAD + "for i in range(x):\n        pass\n    return i", 4, 12, "may have no value"),
        (HEAD + "if x:\n        return 1", 2, 5, "without a `return`"),
        (HEAD + "if x:\n        return 1, 2\n    return 1", 4, 5, "gives 2, not 1"),
        (HEAD + "return x\n    x = 1", 3, 5, "never run"),
        (HEAD + "while True:\n        x += 1", 2, 5, "never ends"),
        (HEAD + "break", 2, 5, "outside a loop"),
        (HEAD + "return [x]", 2, 12, "single ints"),
        (HEAD + "return x & 1", 2, 12, "the operators are"),
        (HEAD + "return len(x)", 2, 12, "the functions are"),
        (HEAD + "return 2 ** 63 + 9223372036854775808", 2, 22, "64 bits"),
        (HEAD + "print(x)\n    return x", 2, 5, "a line must assign"),
        (HEAD + "try:\n        x = 1\n    finally:\n        pass", 2, 5, "`try` is not in the subset"),
        (HEAD + "for i in range(x / 2):\n        pass\n    return x", 2, 20, "needs an int"),
        (HEAD + "for i in range(1, 2, 0):\n        pass\n    return x", 2, 26, "must not be zero"),
        (HEAD + "for i in (1, 2):\n        pass\n    return x", 2, 14, "range"),
        (HEAD + "a, b = x\n    return x", 2, 5, "one value for each name"),
        (HEAD + "with device('the moon'):\n        return x", 2, 17, "the moon"),
        (HEAD + "with open('file'):\n        return x", 2, 10, "`with` takes"),
        (HEAD + "v = Variable(0)\n    v += 0.5\n    return v", 3, 5, "only ints"),
        (HEAD + "if x:\n        v = Variable(0)\n    return x", 3, 13, "outside any branch"),
        (HEAD + "return x, Variable(0)", 2, 15, "NEW_NAME"),
        (HEAD + "x.assign(1)\n    return x", 2, 5, "was not made by"),
        (HEAD + "return " + "-" * 9000 + "x", 1, 1, "nested too deeply"),
        (HEAD + "return x" + "+x" * 9000, 1, 1, "nested too deeply"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_a_fault_has_a_place_and_a_reason(source, line, column, words):
    with pytest.raises(ProgramError, match=words) as caught:
        compile_program(source)
    assert (caught.value.line, caught.value.column) == (line, column)


def test_the_text_is_never_executed(tmp_path):
    witness = tmp_path / "ran"
    with pytest.raises(ProgramError):
        compile_program(f"def f(x: int = open({str(witness)!r}, 'w')):\n    return x")
    assert not witness.exists()


def test_a_long_program_names_the_limit():
    with pytest.raises(LimitError, match="--max-program-characters"):
        compile_program("#" * (limits.PROGRAM_CHARACTERS.value + 1))


def nested_loops(depth, body):
    return (
        "def f(x: int):\n"
        + "".join(f"{' ' * level}while x < 9:\n" for level in range(1, depth))
        + (f"{' ' * depth}{body}\n return x")
    )


def test_a_short_program_cannot_make_a_huge_graph():
    limits.PROGRAM_CHARACTERS.value = 1000
    with pytest.raises(LimitError, match="more than 1,000 nodes"):
        compile_program(nested_loops(30, "return x"))


def test_a_type_widens_through_any_number_of_loops():
    graph = compile_program(nested_loops(20, "x += 0.5")).graph
    assert str(graph.find("out0").attrs["T"]) == "float64"


def test_a_damaged_program_compiles_to_a_sound_graph_or_is_refused():
    generator, compiled = random.Random(0), 0
    extras = [
        "(",
        ")",
        ",",
        "\0",
        "\r",
        "\ud800",
        "1.5",
        "True",
        "Variable(1)",
        "not",
        "*a",
        "return",
        "break",
    ]
    for seed in range(20):
        words = random_program(seed, statements=5, jumps=True, devices=2).source.split(" ")
        for _ in range(30):
            damaged = list(words)
            damaged[generator.randrange(len(words))] = generator.choice(generator.choice([words, extras]))
            try:
                program = compile_program(" ".join(damaged), generator.choice(list(FORMS)))
            except ProgramError as error:
                assert error.line >= 1 and error.column >= 1
            else:
                compiled += 1
                assert not frames_of(program.graph).problems
    assert compiled > 20
