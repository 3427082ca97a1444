"""From a pasted error message to the findings behind it."""

import re

from ...graph import Graph, Node, Problem
from . import problems_of
from .catalogue import catalogue

_NAME = re.compile(r"[\w.][\w./>-]*")
_QUOTED = re.compile(r"""(?:['"`\[]|\bnode )([\w.][\w./>-]*)""")


def codes_for(message: str) -> list[str]:
    """The codes whose wording is in a message, or that it names as we do. The most specific comes first."""
    text = _normalized(message)
    lengths = {
        code: max((len(each) for each in (*entry.wording, f"[{code}]") if _matches(each, text)), default=0)
        for code, entry in catalogue().items()
    }
    known = sorted((code for code in lengths if lengths[code]), key=lambda code: -lengths[code])
    return [text] if text in lengths else known


def words_of(message: str) -> list[str]:
    """Whatever may be a node's name."""
    words = [word.rstrip(".") for word in _NAME.findall(message.replace("\\n", " "))]
    return list(
        dict.fromkeys([*words, *(word.partition("/")[2] for word in words)])
    )  # Importing adds a scope.


def nodes_in(graph: Graph, message: str) -> list[Node]:
    """The top-level nodes that a message names in quotes or braces, as TensorFlow does."""
    quoted = " ".join(_QUOTED.findall(message))
    return [node for word in words_of(quoted) if (node := graph.find(word))]


def findings_for(message: str, graph: Graph, problems: list[Problem]) -> list[Problem]:
    """The problems that a message can stand for, with those on the nodes that it names first.

    Names only rank, because TensorFlow often names a node downstream of the fault. Text with no known
    wording finds the problems on the nodes that it names, or else those whose message holds it.
    """
    codes, words = codes_for(message), set(words_of(message))
    faults = set(problems_of(graph))

    def named(problem: Problem) -> int:
        return sum(graph[node].name in words for node in problem.nodes if node in graph)

    def rank(problem: Problem) -> tuple[bool, int, bool, int]:
        """A fault of the graph comes before what a converter makes of it."""
        is_note, names = problem.severity == "note", min(named(problem), 2)
        return is_note, -names, problem not in faults, codes.index(problem.code)

    if matching := sorted((problem for problem in problems if problem.code in codes), key=rank):
        return matching
    if codes:  # Known words for another fault: only a finding on a node that it names outright is a lead.
        quoted = {node.id for node in nodes_in(graph, message)}
        return [problem for problem in problems if not quoted.isdisjoint(problem.nodes)]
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
