"""Summaries, recomputed values, arrays in files, and the stop at the first NaN."""

import io
import json
import tracemalloc

import numpy as np
import pytest

import passlens
from passlens.graph import PasslensError, dtypes
from passlens.graph.values import Shape
from passlens.runtime.array_files import npz_bytes, read_arrays
from passlens.runtime.inputs import matched_feeds, random_feeds
from passlens.runtime.running import execute
from passlens.runtime.settings import Settings
from passlens.runtime.summaries import change_between, summarise
from passlens.runtime.trace import value_at
from passlens.views.slices import Slicing
from support.command import command
from support.running import counting_loop, firings_of, traced, valued


def placeholder(*dims, dtype=dtypes.FLOAT32):
    return {"dtype": dtype, "shape": Shape(dims)}


def loop_with(*lines, **attrs):
    """Ten trips, in which `i` is the trip's number as a float."""
    lines = ("i Cast body", *lines, "wait Identity add ^last")
    graph = counting_loop(*lines, i={"DstT": dtypes.FLOAT32}, **attrs).fork()
    graph.set_input(graph.find("next"), 0, graph.tensor("wait"))
    return graph


def test_a_summary_counts_what_is_not_finite_and_leaves_it_out():
    summary = summarise(np.array([[0, 1, np.nan], [-np.inf, 5, np.inf]], "float16"))
    assert (summary.minimum, summary.maximum, summary.mean) == (0, 5, 2)
    assert (summary.shape, summary.nans, summary.infinities, summary.zeros) == ((2, 3), 1, 2, 1)
    assert summarise(np.zeros((0, 3))).mean is summarise(np.array([np.nan])).mean is None
    assert summarise(np.array([True, False])).mean == 0.5


def test_a_change_is_counted_and_placed():
    old = np.array([[0, 255], [7, 9]], "uint8")
    assert change_between(old, np.array([[1, 0], [7, 9]], "uint8")) == (2, (0, 1), 255, 0, 255)
    assert change_between(np.array([np.nan, 1]), np.array([np.nan, 1])).changed == 0
    assert change_between(np.array([1.0, 1]), np.array([9, np.nan]))[:2] == (2, (1,))
    assert change_between(old, old.ravel()) is None


def test_slices():
    array = np.arange(2 * 5 * 6 * 3).reshape(2, 5, 6, 3)
    assert str(Slicing.parse("", array.shape)) == "0,:,:,0"
    plane = Slicing.parse("-1, 1:3, :, 2", array.shape).plane(array, 3)
    assert plane.is_thinned and plane.values.tolist() == array[1, 1:3, ::2, 2].tolist()
    for text in ("0,:,:", ":,:,:,0", "2,:,:,0", "-3,:,:,0", "0,4:4,:,0", "0,x,:,0"):
        with pytest.raises(PasslensError):
            Slicing.parse(text, array.shape)


def test_a_trace_keeps_summaries_and_recomputes_the_rest():
    graph = loop_with("x Placeholder", "inside Enter x", "last Mul inside i", inside={"is_constant": True})
    feeds = {"x": np.ones(2**20, "float32")}
    tracemalloc.start()
    result, trace = traced(graph, feeds, ["exit"])
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert result.values == {"exit": 10} and held < 10 * 2**20  # The ten products take 40 MB.
    firing = firings_of(graph, trace, "last")[7]
    assert firing.outputs[0].mean == 7

    def again(observer):
        execute(graph, Settings(feeds, ("exit",)), observer=observer)

    np.testing.assert_array_equal(value_at(again, firing.number, 0), feeds["x"] * 7)


@pytest.mark.parametrize(
    ("op", "words"), [("Log", "infinity in iteration 3"), ("Sqrt", "NaN in iteration 4")]
)
def test_a_run_stops_where_the_first_nan_is_made(op, words):
    graph = loop_with("three Const ^body", "left Sub three i", f"bad {op} left", "last Neg bad", three=3.0)
    assert passlens.run(graph, {}, "exit").values == {"exit": 10}
    failure = passlens.run(graph, {}, "exit", stop_at_nan=True).failure
    assert failure.code == "not-finite" and f"`bad` gave the first {words}" in failure.message


def test_a_constant_infinity_is_deliberate_until_it_becomes_a_nan():
    graph = valued(
        "mask Const", "one Const", "masked AddV2 one mask", "bad Sub masked mask", mask=-np.inf, one=1.0
    )
    assert passlens.run(graph, {}, "masked", stop_at_nan=True).failure is None
    assert "`bad` gave the first NaN" in passlens.run(graph, {}, "bad", stop_at_nan=True).failure.message
    fed = passlens.run(graph, {"one": [1, np.nan]}, "masked", stop_at_nan=True)
    assert fed.failure.message == "`one` is fed the first NaN: 1 of 2 elements, starting at [1]."


def test_random_feeds_fit_and_repeat():
    graph = valued(
        "a Placeholder", "s Placeholder", a=placeholder(-1, 5), s=placeholder(3, dtype=dtypes.STRING)
    )
    feeds = random_feeds(graph, 1)
    assert passlens.run(graph, feeds).failure is None and feeds["a"].shape == (2, 5)
    assert (feeds["a"] == random_feeds(graph, 1)["a"]).all() and (
        feeds["a"] != random_feeds(graph, 2)["a"]
    ).all()


def test_a_lone_array_goes_to_the_input_that_it_fits():
    graph = valued("a Placeholder", "b Placeholder", a=placeholder(-1, 5), b=placeholder(5))
    assert list(matched_feeds(graph, {"photo": np.ones((2, 5))})) == ["a"]
    with pytest.raises(PasslensError, match="the inputs are `a` and `b`"):
        matched_feeds(graph, {"photo": np.ones(3)})


def npy_header(shape):
    stream = io.BytesIO()
    np.lib.format.write_array_header_1_0(stream, {"descr": "<f4", "fortran_order": False, "shape": shape})
    return stream.getvalue()


def test_bad_array_files_are_refused(tmp_path):
    np.save(tmp_path / "pickled.npy", np.array([{}], object))
    contents = {"empty": b"", "text": b"hello", "cut": npz_bytes({"x": np.ones(99)})[:200]}
    for name, content in (contents | {"short": npy_header((9,)), "huge": npy_header((2**40,))}).items():
        (tmp_path / name).write_bytes(content)
    causes = {"pickled.npy": "pickled", "huge": "--max-tensor-elements", "absent": "cannot read"}
    for name in (*causes, *contents, "short"):
        with pytest.raises(PasslensError, match=causes.get(name, "damaged")):
            read_arrays(tmp_path / name)


@pytest.fixture
def logarithm(tmp_path):
    passlens.save(
        valued("file Placeholder", "y Log file", "z Mine y", file=placeholder(-1)), tmp_path / "g.pb"
    )
    (tmp_path / "in.npz").write_bytes(npz_bytes({"file:0": [1.0, 0, -1]}))
    return ("run", tmp_path / "g.pb", "--feeds", tmp_path / "in.npz")


def test_arrays_go_in_and_out(logarithm, tmp_path):
    ran = command(*logarithm, "--fetch", "y", "--out", tmp_path / "out.npz", "--strict-json")
    assert json.loads(ran.out, parse_constant=pytest.fail) == {"values": {"y": [0, "-Infinity", "NaN"]}}
    np.testing.assert_array_equal(
        np.load(tmp_path / "out.npz")["y"], np.array([0, -np.inf, np.nan], "float32")
    )
    assert command(*logarithm, "--fetch", "y", "--stop-at-nan").status == 1


def test_no_input_is_overwritten_and_no_opaque_value_is_written(logarithm, tmp_path):
    assert "--force" in command(*logarithm, "--out", tmp_path / "in.npz").err
    ran = command(*logarithm, "--out", tmp_path / "out.npz")
    assert ran.status == 1 and "`z:0` is not written" in ran.err and not (tmp_path / "out.npz").exists()
