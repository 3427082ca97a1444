"""Work and memory grow with the input and the output, however wide or deep the control flow is."""

import sys
import tracemalloc
from functools import partial

import pytest

import passlens
from passlens.cli.analyze import as_json, describe
from passlens.passes.control import control_structures
from passlens.views.listing import listing_of
from support.faults import applied, errors_of
from support.large_control_flow import (
    nested_ifs,
    nested_loops,
    nested_switches,
    shared_sum,
    wide_case,
    wide_loops_in_a_row,
    wide_split,
)

SCALE = 4
LINEAR = 1.1 * SCALE

JOBS = {
    "analyze": describe,
    "analyze --json": as_json,
    "check": errors_of,
    "listing": listing_of,
    **{name: partial(applied, passes=name) for name in ("loops", "lower", "functionalize", "partition")},
}


def lines_run(job, graph):
    count, outer = 0, sys.gettrace()

    def trace(frame, event, arg):
        nonlocal count
        count += 1
        return trace

    sys.settrace(trace)
    try:
        job(graph)
    finally:
        sys.settrace(outer)
    return count


def peak_bytes(job, graph):
    tracemalloc.start()
    try:
        job(graph)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def growth(measure, job, shape, size):
    job(shape(2))  # Imports and caches are no part of it.
    return measure(job, shape(SCALE * size)) / measure(job, shape(size))


def functional(shape):
    return lambda size: applied(shape(size), "functionalize")


@pytest.mark.parametrize(
    ("job", "shape"),
    [
        *((job, shape) for shape in (shared_sum, nested_loops) for job in JOBS if job != "lower"),
        *((job, shape) for shape in (wide_case, nested_ifs) for job in ("lower", "check", "listing")),
        *((job, nested_switches) for job in ("check", "functionalize")),
        *((job, wide_split) for job in ("partition", "listing")),
        ("lower", functional(wide_loops_in_a_row)),
    ],
)
def test_work_is_linear(job, shape):
    assert growth(lines_run, JOBS[job], shape, 40) < LINEAR


def test_nested_conditionals_cost_the_nodes_times_the_depth_and_no_more():
    assert growth(lines_run, control_structures, nested_switches, 25) < SCALE * SCALE


def test_lowering_nested_conditionals_takes_linear_memory():
    # Names grow with the depth until they are cut short, so the smaller size has to be past that.
    assert growth(peak_bytes, JOBS["lower"], nested_ifs, 100) < 1.25 * SCALE


@pytest.mark.parametrize(
    "shape", [wide_case, nested_ifs, nested_switches, shared_sum, nested_loops, wide_split]
)
def test_the_shapes_are_sound(shape):
    assert not [
        problem for problem in passlens.run_pipeline(shape(3), "check").problems if problem.severity != "note"
    ]
