"""Mutated graphs through every pass, view and the executor: no traceback, hang or invalid output.

PASSLENS_MUTANTS=FIRST:END chooses the seeds. Each seed is one graph and one of the trials, in turn.
"""

import os
import signal
import xml.etree.ElementTree as xml
from contextlib import contextmanager

import pytest

import passlens
from passlens.formats.tensorflow.graphdef_reader import read_graph_def
from passlens.formats.tensorflow.graphdef_writer import to_graph_def
from passlens.graph.replay import Replay
from passlens.passes.check import problems_of
from passlens.passes.engine.specs import parse_pipeline
from passlens.passes.engine.stage import run_stage
from passlens.views.debugger.moments import moment
from passlens.views.debugger.timeline import Timeline
from passlens.views.drawing.picture import ViewOptions, draw_recording, draw_stage
from passlens.views.export.svg import to_svg
from passlens.views.listing import listing_of
from support.mutations import mutant

FIRST, END = map(int, os.environ.get("PASSLENS_MUTANTS", "0:900").split(":"))
HANG_SECONDS = 30
LEAST_SHARE_WORKED = 0.2
"""Much damage is harmless, so a pass or an executor that refuses nearly every mutant is itself broken."""


@contextmanager
def time_limit():
    """Counts processor time, so a busy machine is no hang."""

    def give_up(*_):
        raise TimeoutError("it hangs")

    if not hasattr(signal, "SIGVTALRM"):
        pytest.skip("this system has no processor-time alarm")
    signal.signal(signal.SIGVTALRM, give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, HANG_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def errors(graph):
    return [problem for problem in problems_of(graph) if problem.severity == "error"]


def rewriting(passes):
    def trial(graph, seed):
        result = passlens.run_pipeline(graph, passes)
        assert not result.stages[-1].traceback, result.stages[-1].traceback
        assert not result.failure or result.failure.code != "invalid-edit", result.failure
        if result.graph is not graph and not result.failure:
            reloaded = read_graph_def(to_graph_def(result.graph))
            assert errors(graph) or not errors(reloaded), errors(reloaded)
        return not result.failure

    return trial


def running(graph, seed):
    """A run gives values or a failure, and the same again. Only a graph with an error may be refused."""
    try:
        result, again = (passlens.run(graph, seed=seed, max_steps=2000) for _ in range(2))
    except passlens.PasslensError as error:
        assert errors(graph) or "nothing to fetch" in str(error), error
        return False
    assert bool(result.values) != bool(result.failure)
    assert (repr(result.values), result.failure) == (repr(again.values), again.failure)
    assert not result.failure or all(node in graph for node in result.failure.nodes)
    return not result.failure


def comparing(graph, seed):
    assert not passlens.diff(graph, read_graph_def(to_graph_def(graph)))
    listing_of(graph).text()
    return True


def drawing(graph, seed):
    specs = parse_pipeline(
        "loops frames cond-states transfer-control-edges partition functionalize lower repair"
    )
    stage = run_stage(graph, specs[seed // len(TRIALS) % len(specs)], record=True)
    options = ViewOptions(grouping=(None, "device", "scope")[seed % 7 % 3], simplify=seed % 5 == 0)
    xml.fromstring(to_svg([("after", draw_stage(stage, "after", options, problems_of(stage.after)))]))
    timeline = Timeline(Replay(graph, stage.journal))
    moment(timeline, seed % (len(timeline.replay) + 1), draw_recording(stage, options))
    return True


PIPELINES = [
    "loops frames cond-states check",
    "patterns{size=3}",
    "transfer-control-edges",
    "functionalize",
    "functionalize-cond",
    "functionalize lower",
    "partition",
    "partition{control_loops=leaderless}",
    "lower partition",
    "pin",
    "pin{tensor=p value=true}",
    "prune{outputs=out0}",
    "repair",
]
TRIALS = {
    **{passes: rewriting(passes) for passes in PIPELINES},
    "run": running,
    "diff": comparing,
    "draw": drawing,
}


@pytest.mark.parametrize(
    "seed", [18204, 26099, 110232, 119523, 180988, 193652, 196104, 199436, 230707, 252092]
)
def test_mutants_that_wider_runs_found(seed):
    with time_limit():
        list(TRIALS.values())[seed % len(TRIALS)](mutant(seed), seed)


@pytest.mark.parametrize("name", TRIALS)
def test_a_mutant_gets_a_result_or_a_diagnosis(name):
    failures, worked = {}, []
    for seed in range(FIRST, END):
        if seed % len(TRIALS) == list(TRIALS).index(name):
            try:
                with time_limit():
                    worked.append(TRIALS[name](mutant(seed), seed))
            except Exception as error:
                failures.setdefault(repr(error)[-160:], (seed, error))
    for seed, error in failures.values():
        error.add_note(f"seed {seed}")
    if failures:
        raise ExceptionGroup(f"{len(failures)} kinds of failure", [error for _, error in failures.values()])
    assert sum(worked) >= len(worked) * LEAST_SHARE_WORKED, f"only {sum(worked)} of {len(worked)} worked"
