"""How a run's steps and values are worded."""

import numpy as np
import pytest

from passlens.graph.journal import Journal
from passlens.graph.narrator import Recorder
from passlens.graph.replay import Replay
from passlens.runtime.narration import ITERATIONS, Narration
from passlens.runtime.running import execute
from passlens.runtime.settings import Settings
from passlens.runtime.values import brief, describe
from passlens.teaching.compiler import compile_program


def narrated(source):
    program, recorder = compile_program(source), Recorder(Journal())
    trace = Narration(recorder)
    execute(program.graph, Settings(program.feeds), observer=trace, narrator=recorder)
    return trace, Replay(program.graph, recorder.journal)


def sentences(source):
    _, replay = narrated(source)
    return ["".join(text for text, _ in replay.sentence(step + 1)) for step in range(len(replay))]


def test_a_live_switch_is_never_called_dead():
    told = sentences(
        "def f(x: int = 3, p: bool = True, q: bool = True):\n"
        "    if not p:\n        if q:\n            x = -x\n        else:\n            x = abs(x)\n"
        "    return x"
    )
    assert (
        "cond/cond/Switch_x is dead because cond/Switch_x’s true output is, so it computes nothing." in told
    )
    assert "cond/cond/Neg is dead because cond/cond/Switch_x:1 is, so it computes nothing." in told


@pytest.mark.parametrize("cap", [1, 2, 3])
def test_the_busiest_step_is_the_first_with_the_most_iterations_open(cap):
    loop = f"with parallel_iterations({cap}):\n        for i in range(8): x = {'-' * 9}x"
    trace, replay = narrated(f"def f(x: int = 1):\n    {loop}\n    return x")
    counts = []
    for step in range(len(replay) + 1):
        replay.seek(step)
        counts.append(sum(bool(tag) for _, tag in replay.tables[ITERATIONS]))
    assert (trace.most_open, trace.busiest_step) == (cap, counts.index(max(counts)))


@pytest.mark.parametrize("number", [2.0, -0.0, 0.1 + 0.2, 1234567.0, 1e16, 1e-5, float("inf"), float("nan")])
def test_a_float_prints_as_in_python(number):
    assert describe(np.float64(number)) == describe(np.array(number)) == repr(number)


def test_a_narrow_float_has_its_own_digits_and_a_label_admits_to_rounding():
    assert describe(np.array([0.1, 2, 1e10], np.float32)) == "[0.1, 2.0, 10000000000.0]"
    assert [brief(np.float64(each)) for each in (2, 0.125, 1 / 3)] == ["2.0", "0.125", "≈0.3333"]
