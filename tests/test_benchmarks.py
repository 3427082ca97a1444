"""No test times anything, but the benchmarks must at least load."""

import subprocess
import sys

from support.reference import ROOT


def test_every_benchmark_is_listed_and_imports():
    folder = ROOT / "benchmarks"
    program = "import run; print(*(name for name in run.NAMES if __import__(name).measure))"
    listed = subprocess.check_output([sys.executable, "-c", program], cwd=folder, text=True).split()
    assert set(listed) == {path.stem for path in folder.glob("*.py")} - {"run", "harness"}
