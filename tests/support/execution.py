"""Execution as the oracle for rewrites."""

import numpy as np

from passlens import runtime, verify
from passlens.graph import SILENT
from passlens.runtime.verification.subject import Request
from passlens.runtime.verification.testing import compare_by_running
from passlens.runtime.verification.tolerances import Tolerances

from .reference import expected


def assert_runs_as_recorded(graph, case, seeds=(0, 1)):
    """Our executor gives, on `graph`, what TensorFlow gave on the case, or fails where it failed."""
    answers = expected(case)
    for recorded in answers["runs"]:
        for seed in seeds:
            got = runtime.run(graph, recorded["feeds"], answers["fetches"], init=answers["init"], seed=seed)
            context = f"feeds {recorded['feeds']}, seed {seed}"
            if "error" in recorded:
                assert got.failure, f"{context}: gave {got.values}"
                assert got.failure.code in _codes_for(recorded["error"]["message"]), got.failure
                continue
            assert not got.failure, f"{context}: {got.failure.message}"
            for tensor, value in recorded["values"].items():
                assert np.shape(got.values[tensor]) == np.shape(value), context
                np.testing.assert_allclose(got.values[tensor], value, rtol=1e-5, atol=1e-6, err_msg=context)


def _codes_for(message):
    if "assertion failed" in message:
        return ["assertion-failed"]
    # With no Switch left, only an assertion can fail where a fetch was dead.
    return ["dead-fetch", "assertion-failed"] if "does not have value" in message else ["invalid-graph"]


def by_running(before, after, fetches=(), runs=8, narrator=SILENT):
    """The verdict of runs alone, with no check and no proof."""
    request = Request(fetches or before.info.wanted(), {}, None, runs, 0, Tolerances(), narrator)
    return compare_by_running(before, after, request)


def assert_same_results(before, after, **options):
    verdict = verify(before, after, **options)
    assert verdict.outcome == "same", verdict.summary
    return verdict
