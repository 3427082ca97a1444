"""From a pasted error message to the findings behind it."""

import re

from ...graph import Graph, Problem
from .catalogue import catalogue

_NAME = re.compile(r"[\w.][\w./>-]*")


def codes_for(message: str) -> list[str]:
    """The codes whose wording, or whose own name, is in a message. The most specific match comes first."""
    text = _normalized(message)
    lengths = {
        code: max((len(wording) for wording in (*entry.wording, code) if _matches(wording, text)), default=0)
        for code, entry in catalogue().items()
    }
    return sorted((code for code in lengths if lengths[code]), key=lambda code: -lengths[code])


def findings_for(message: str, graph: Graph, problems: list[Problem]) -> list[Problem]:
    """The problems that a message can stand for, with those on the nodes that it names first.

    Names only rank, because TensorFlow often names a node downstream of the fault. Text with no known
    wording finds the problems on the nodes that it names, or else those whose message holds it.
    """
    codes = codes_for(message)
    words = {word.rstrip(".") for word in _NAME.findall(message)}
    words |= {word.partition("/")[2] for word in words}  # `import_graph_def` adds a scope.

    def named(problem: Problem) -> int:
        return sum(graph[node].name in words for node in problem.nodes if node in graph)

    if codes:
        matching = (problem for problem in problems if problem.code in codes)
        return sorted(matching, key=lambda problem: (-min(named(problem), 2), codes.index(problem.code)))
    text = _normalized(message)
    return [problem for problem in problems if named(problem) or text in _normalized(problem.message)]


def _normalized(text: str) -> str:
    """Terminals wrap lines, and logs escape quotes and newlines."""
    return " ".join(text.replace("\\n", " ").replace("\\", "").lower().split())


def _matches(wording: str, text: str) -> bool:
    position = 0
    for piece in _normalized(wording).split("…"):
        position = text.find(piece, position)
        if position < 0:
            return False
        position += len(piece)
    return True
