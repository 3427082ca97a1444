"""How a reader says what is wrong with a file."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice

from ..graph import Graph, GraphInfo, LoadError, Problem, limits
from ..graph.wording import printable

_LONGEST_EXCERPT = 40


class Unreadable(Exception):
    """The rest of a sentence that starts with the file's name, such as `is empty`."""


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turn what goes wrong while reading the file `name` into a LoadError of one line."""
    try:
        yield
    except Unreadable as fault:
        raise LoadError(printable(f"{name} {fault}")) from None
    except OSError as error:
        raise LoadError(printable(f"cannot read {name}: {error.strerror or error}")) from error


def syntax_error(line: int, cause: str) -> Unreadable:
    return Unreadable(f"has an error on line {line}: {cause}")


def line_at(text: str | bytes, position: int) -> int:
    before = text[:position].encode() if isinstance(text, str) else text[:position]
    return 1 + (before.count(b"\n") or before.count(b"\r"))


def excerpt(value: object) -> str:
    text = value[:200].decode(errors="replace") if isinstance(value, bytes) else str(value)
    text = " ".join(text[:200].split())
    return printable(text if len(text) <= _LONGEST_EXCERPT else text[:_LONGEST_EXCERPT] + "…")


def with_problems(info: GraphInfo, *problems: Problem) -> GraphInfo:
    return replace(info, problems=(*info.problems, *problems))


def remark(graph: Graph, *problems: Problem) -> Graph:
    """Add remarks on its file to a graph that has just been read."""
    graph.info = with_problems(graph.info, *problems)
    return graph


def check_line_count(node_line: re.Pattern[bytes], text: bytes) -> None:
    """Refuses a text with too many lines that each hold a node, before a foreign parser is given it."""
    most = limits.NODES.value
    if text.count(b"\n") >= most:
        limits.NODES.check(sum(1 for _ in islice(node_line.finditer(text), most + 1)), "the graph")


def decoded(text: bytes) -> str:
    try:
        return text.decode()
    except UnicodeDecodeError as error:
        raise syntax_error(line_at(text, error.start), "the text is not UTF-8; save it as UTF-8") from None
