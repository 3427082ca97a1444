import numpy as np
import pytest

from passlens import Opaque, PasslensError, register_kernel, run
from passlens.graph import dtypes, limits
from passlens.graph.values import Shape
from passlens.runtime.choices import MOST_TRIPS
from passlens.runtime.kernels import KERNELS
from passlens.runtime.values import describe, to_json
from support.needs import TENSORFLOW_MODELS, load_public
from support.running import counting_loop, valued


def test_a_value_is_identified_by_op_attributes_and_inputs_but_not_by_name_or_device():
    lines = (
        "x Placeholder",
        "y Placeholder",
        "a Conv x",
        "b Conv x @/gpu:0",
        "c Conv y",
        "d Pool x",
        "e Conv x",
    )
    values = run(valued(*lines, b={"_class": ("loc:@x",)}, e={"stride": 2})).values
    assert values["a:0"] == values["b:0"]
    assert len(set(values.values())) == 4


def test_an_opaque_value_is_never_shown_as_a_number():
    (value,) = run(valued("x Placeholder", "one Const", "y AddV2 x one", one=1.0)).values.values()
    assert type(value) is Opaque
    assert to_json(value) == {"opaque": value.name}
    assert not any(character.isdigit() for character in describe(value))


def test_weights_that_the_file_lacks_are_opaque():
    values = run(valued("v VariableV2", "a Neg v", "w Const", "b Neg w")).values
    assert [type(value) for value in values.values()] == [Opaque, Opaque]


def test_an_op_without_a_kernel_still_changes_the_variable_that_it_is_given():
    lines = (
        "v VariableV2",
        "c Const",
        "set Assign v c",
        "step ApplyGradientDescent v c c",
        "read Identity v",
    )
    graph = valued(*lines, c=1.0)
    assert run(graph, {}, "read", init="set").values == {"read": 1}
    assert type(run(graph, {}, "step", init="set").variables["v"]) is Opaque


def branches_on(*predicates):
    """For each predicate, a Merge whose second output says which way it went."""
    return [line for p in predicates for line in (f"s_{p} Switch c {p}", f"m_{p} Merge s_{p} s_{p}:1")]


def ways(graph, predicates, **options):
    return tuple(
        int(way) for way in run(graph, {}, [f"m_{p}:1" for p in predicates], **options).values.values()
    )


def test_choices_agree_with_each_other_and_with_logic():
    logic = ("p Placeholder", "q Placeholder", "same Identity p", "not LogicalNot p", "and LogicalAnd p q")
    names = ("p", "q", "same", "not", "and")
    graph = valued("c Const", *logic, *branches_on(*names), c=1)
    seen = {ways(graph, names, seed=seed) for seed in range(40)}
    assert seen == {(p, q, p, 1 - p, p & q) for p in (0, 1) for q in (0, 1)}


def test_a_random_integer_equals_exactly_one_of_its_values():
    tests = [f"is{n} Equal die n{n}" for n in range(3)]
    lines = (*(f"n{n} Const" for n in range(4)), "c Const", "die RandomUniformInt c n0 n3", *tests)
    names = ("is0", "is1", "is2")
    graph = valued(*lines, *branches_on(*names), c=1.0, **{f"n{n}": n for n in range(4)})
    assert {ways(graph, names, seed=seed) for seed in range(20)} == {(1, 0, 0), (0, 1, 0), (0, 0, 1)}


def test_the_user_overrules_the_seed():
    graph = valued("c Const", "x Placeholder", "p Less x c", *branches_on("p"), c=1.0)
    (decision,) = run(graph).decisions
    assert ways(graph, ["p"]) == (decision.branch,)
    assert ways(graph, ["p"], choices={decision.value.name: 1 - decision.branch}) == (1 - decision.branch,)


def test_trips_on_an_opaque_test_are_bounded():
    graph = counting_loop(ten={})
    assert {int(run(graph, {}, "exit", seed=seed).values["exit"]) for seed in range(60)} == set(
        range(MOST_TRIPS + 1)
    )


def test_a_registered_kernel_computes_what_was_opaque(monkeypatch):
    graph = valued("c Const", "y Scale c", c=2.0, y={"by": 4})
    assert type(run(graph).values["y:0"]) is Opaque
    monkeypatch.setitem(KERNELS, "Scale", None)
    register_kernel("Scale")(lambda attrs, x: x * attrs["by"])
    assert run(graph).values == {"y:0": 8}
    register_kernel("Scale")(lambda attrs, x: 1 / 0)
    assert run(graph).failure.message == "`y` (Scale) failed: division by zero."


def test_a_tensor_past_the_limit_is_refused_before_it_is_made():
    graph = valued("n Const", "one Const", "big Fill n one", n=2**31 - 1, one=1.0)
    with pytest.raises(PasslensError, match="--max-tensor-elements"):
        run(graph)


def test_values_that_pile_up_are_refused_at_the_limit_on_memory():
    limits.RUN_BYTES.value = 100_000
    lines = ("n Const", "one Const", *(f"part{at} Fill n one" for at in range(10)))
    with pytest.raises(PasslensError, match="--max-run-bytes"):
        run(valued(*lines, n=5_000, one=1.0))


@pytest.mark.parametrize(
    ("feeds", "fetch", "words"),
    [
        ({"x": 1.5}, "x", "takes int32"),
        ({"x": [2**40, 1]}, "x", "takes int32"),
        ({"x": "one"}, "x", "takes int32"),
        ({"x": [[1], [2, 3]]}, "x", "takes int32"),
        ({"x": [1, 2, 3]}, "x", r"has shape \[2\]"),
        ({"x": [1, 2], "x:0": [1, 2]}, "x", "fed twice"),
        ({"y": 1}, "x", "no node named `y`"),
        ({}, "x:1", "has no output 1"),
    ],
)
def test_unusable_feeds_and_fetches_are_refused(feeds, fetch, words):
    with pytest.raises(PasslensError, match=words):
        run(valued("x Placeholder", x={"dtype": dtypes.INT32, "shape": Shape((2,))}), feeds, fetch)


def test_strings_are_fed_and_returned_as_text():
    graph = valued("x Placeholder", "both Pack x x", x={"dtype": dtypes.STRING})
    assert to_json(run(graph, {"x": "né"}).values["both:0"]) == ["né", "né"]
    assert describe(np.array([1.5, 2], "float32")) == "[1.5, 2.0]"


@pytest.mark.parametrize("name", [name for name in TENSORFLOW_MODELS if "multiple_use" not in name])
def test_real_models_run(name):
    result = run(load_public(name))
    assert result.failure is None and result.values
