"""Output and exit statuses. Text from a graph is escaped, so that it cannot steer the terminal."""

import json
import sys
from typing import Any, TextIO

from ..graph import Problem
from ..graph.wording import printable

DONE, ANSWER_IS_NO, UNUSABLE = 0, 1, 2


def say(line: str = "", stream: TextIO | None = None) -> None:
    encoding = getattr(stream or sys.stdout, "encoding", None) or "utf-8"
    print(printable(line).encode(encoding, "backslashreplace").decode(encoding), file=stream)


def complain(line: str) -> None:
    say(f"passlens: {line}", sys.stderr)


def say_problem(problem: Problem, stream: TextIO | None = None) -> None:
    say(f"{problem.severity} [{problem.code}]: {problem.message}", stream)


def say_json(value: Any) -> None:
    print(json.dumps(value))
