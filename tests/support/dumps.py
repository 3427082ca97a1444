"""Runs sequences of dumps, and comparisons, as the app does."""

from passlens.passes.dumps.comparing import compare
from passlens.passes.dumps.search import Dumped, where_it_vanishes
from passlens.passes.dumps.sequences import open_sequences
from passlens.passes.engine.stage import run_stage

from .reference import ROOT

APP_FAULTS = ROOT / "tests" / "faults" / "app"


def run_in_turn(graph, specs):
    stages = []
    for spec in specs:
        stages.append(run_stage(stages[-1].after if stages else graph, spec))
        assert not stages[-1].traceback, stages[-1].traceback
    return stages


def dumped(path):
    sequence = open_sequences([path])[0]
    first = sequence.first()
    return Dumped(first, sequence.first_name, run_in_turn(first, sequence.stages), sequence.unread_at_start)


def fate(sequence, name, function=""):
    return where_it_vanishes(sequence, sequence.first.find(name, function).id).message


def compared(old, new):
    return run_in_turn(old, compare(old, new))[-1]
