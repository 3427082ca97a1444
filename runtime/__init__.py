"""Runs graphs by moving tagged tokens, and compares two graphs by running both."""

from .kernels import register_kernel
from .running import RunResult, run
from .values import Opaque
from .verification.verdict import Verdict

__all__ = ["Opaque", "RunResult", "Verdict", "register_kernel", "run"]
