"""The reference cases, with TensorFlow's recorded answers. tests/reference/README.md explains the keys."""

import json
from functools import cache
from pathlib import Path

import pytest

import passlens

ROOT = Path(__file__).parent.parent.parent
REFERENCE = ROOT / "tests" / "reference"
SCALE = ROOT / "benchmarks" / "graphs"
CASES = sorted(folder.name for folder in (REFERENCE / "cases").iterdir())


@cache
def expected(case):
    return json.loads((REFERENCE / "cases" / case / "expected.json").read_text())


def case_path(case):
    return REFERENCE / "cases" / case / expected(case)["graph"]


@cache
def _loaded(case):
    return passlens.load(case_path(case))


def load_case(case):
    return _loaded(case).fork()


def answered(case, section):
    """Whether TensorFlow gave an answer, not an error, for this section."""
    return section in expected(case) and "error" not in expected(case)[section]


def each_case(keep=lambda case: True):
    """Parametrize a test's `case` over the cases that `keep` accepts."""
    return pytest.mark.parametrize("case", [case for case in CASES if keep(case)])
