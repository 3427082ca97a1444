import math

import pytest

from passlens.graph import Attrs
from passlens.graph.dtypes import FLOAT32
from passlens.graph.schema import message


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ([[1, 2], [3]], ((1, 2), (3,))),
        ({"k": [1], "j": 2}, {"j": 2, "k": (1,)}),
        ([math.nan], [math.nan]),
        ("é", "é".encode()),
    ],
)
def test_values_of_one_structure_are_equal(a, b):
    assert Attrs({"v": a}) == Attrs({"v": b})


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ([[1, 2], [3]], [[1], [2, 3]]),
        ({"k": 1}, {"k": 2}),
        (1, True),
        (1, 1.0),
        (1, FLOAT32),
        (0.0, -0.0),
        ((), None),
    ],
)
def test_values_that_python_may_call_equal_are_told_apart(a, b):
    assert Attrs({"v": a}) != Attrs({"v": b})


def test_a_float_equals_what_a_file_keeps_of_it():
    assert Attrs(None, message("NodeDef")(attr={"alpha": {"f": 0.1}})) == Attrs({"alpha": 0.1})
