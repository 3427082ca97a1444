"""Output and exit statuses. Text from a graph is escaped, so that it cannot steer the terminal."""

import json
import sys
from collections.abc import Iterable
from typing import Any, TextIO

from ..graph import Problem
from ..graph.wording import printable

DONE, ANSWER_IS_NO, UNUSABLE = 0, 1, 2
_MOST_ALIKE = 10


def say(line: str = "", stream: TextIO | None = None) -> None:
    encoding = getattr(stream or sys.stdout, "encoding", None) or "utf-8"
    print(printable(line).encode(encoding, "backslashreplace").decode(encoding), file=stream)


def complain(line: str) -> None:
    say(f"passlens: {line}", sys.stderr)


def say_problem(problem: Problem, stream: TextIO | None = None) -> None:
    say(f"{problem.severity} [{problem.code}]: {problem.message}", stream)


def say_problems_in(name: str, problems: Iterable[Problem]) -> None:
    """On standard error, where a command reads several files and so must say which."""
    for problem in problems:
        say_problem(problem._replace(message=f"{name}: {problem.message}"), sys.stderr)


def say_evidence(summary: str, evidence: Iterable[tuple[str, str]]) -> None:
    say(summary)
    for topic, finding in evidence:
        say(f"  {topic}: {finding}")


def say_problems(problems: Iterable[Problem]) -> None:
    """On standard error: the first few of each code, since a large model can have thousands alike."""
    by_code: dict[str, list[Problem]] = {}
    for problem in problems:
        by_code.setdefault(problem.code, []).append(problem)
    sys.stdout.flush()
    for code, alike in by_code.items():
        for problem in alike[:_MOST_ALIKE]:
            say_problem(problem, sys.stderr)
        if rest := len(alike[_MOST_ALIKE:]):
            say(f"... and {rest:,} more [{code}]; `passlens trace` lists them all", sys.stderr)


def status_after(failure: Problem) -> int:
    """A pass that was given a bad option has not answered no."""
    return UNUSABLE if failure.code == "unusable-input" else ANSWER_IS_NO


def say_json(value: Any) -> None:
    print(json.dumps(value))
