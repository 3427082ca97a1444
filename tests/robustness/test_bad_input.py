"""The first cases of the campaign in `support.campaign`: no traceback, hang or invalid output."""

import signal

import pytest

from support import trials
from support.bad_inputs import KINDS
from support.campaign import is_available, run_case, signature, time_limit
from support.mutations import mutant
from support.needs import HAS_TENSORFLOW

pytestmark = pytest.mark.skipif(not hasattr(signal, "SIGVTALRM"), reason="no processor-time alarm here")

CASES = 120
FEWER_CASES = {"TensorFlow mutant with a checkpoint": 20, "MLIR log": 30, "MLIR dumps": 10, "HLO fields": 60}
MUTANTS = {
    "TensorFlow mutant": (trials.MUTANT, 50),
    "TensorFlow mutant with arrays": (trials.CONVERTING, 10),
    "ONNX mutant": (trials.ONNX, 15),
}
"""The trials, and how many cases each gets."""
LEAST_SHARE_WORKED = 0.2
"""Much damage is harmless, so a pass or an executor that refuses nearly every mutant is itself broken."""


def outcomes(kind, count, folder, trial=None):
    found = [run_case(kind, seed, folder, trial)[1] for seed in range(count)]
    if failures := {signature(each): each for each in found if not isinstance(each, str)}:
        raise BaseExceptionGroup(f"{len(failures)} kinds of failure", list(failures.values()))
    return found


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind not in MUTANTS])
def test_a_damaged_file_gives_a_graph_that_can_be_used_or_one_line(kind, tmp_path):
    if not is_available(kind):
        pytest.skip(f"{KINDS[kind].needs} is not installed")
    assert "worked" in outcomes(kind, FEWER_CASES.get(kind, CASES), tmp_path)


@pytest.mark.parametrize(("kind", "trial"), [(kind, each) for kind in MUTANTS for each in MUTANTS[kind][0]])
def test_a_mutant_gets_a_result_or_a_diagnosis(kind, trial, tmp_path):
    if trial.startswith("prepare") and not HAS_TENSORFLOW:
        pytest.skip("TensorFlow is not installed")
    found = outcomes(kind, MUTANTS[kind][1], tmp_path, trial)
    assert found.count("worked") >= len(found) * LEAST_SHARE_WORKED


@pytest.mark.parametrize(
    ("passes", "seeds"),
    [
        ("repair", [18204, 180988, 199436, 252092]),
        ("functionalize", [26099, 119523, 230707]),
        ("functionalize-cond", [193652]),
        ("lower partition", [110232, 196104]),
    ],
)
def test_mutants_that_wider_runs_found(passes, seeds):
    for seed in seeds:
        with time_limit():
            trials.rewriting(passes)(mutant(seed), None, None)
