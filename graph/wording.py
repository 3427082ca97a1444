"""Turns the arguments of a step, and the cells of a table, into text with links to nodes.

A Node, Output or Edge is spelled by name. So is `NodeRef(id)`, for code that holds only an id. A tuple,
list or set is listed. Any other object is spelled by its method `words()`, which returns a template and
its arguments, or else by `str`.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from difflib import get_close_matches
from typing import Any, NamedTuple

from .node import CONTROL, Edge, Node, Output, make

MOST_LISTED = 6

NameOf = Callable[[int], str]


class NodeRef(NamedTuple):
    id: int


class Fragment(NamedTuple):
    """A piece of a sentence. If `node` is set, the text is that node's name."""

    text: str
    node: int | None = None


def refs(ids: Iterable[int]) -> tuple[NodeRef, ...]:
    return tuple([make(NodeRef, (node_id,)) for node_id in ids])


def sentence(template: str, args: Iterable[Any], name_of: NameOf) -> list[Fragment]:
    """Fill each `{}` of `template`. Nothing else in it is special, and arguments are never re-read."""
    first, *rest = template.split("{}")
    fragments, values = [Fragment(first)], iter(args)
    for text in rest:
        fragments += [*spell(next(values, "{}"), name_of), Fragment(text)]
    return [fragment for fragment in fragments if fragment.text]


def spell(value: Any, name_of: NameOf) -> list[Fragment]:
    match value:
        case Node():
            return [Fragment(value.name, value.id)]
        case NodeRef(node) | Output(node, 0):
            return [Fragment(name_of(node), node)]
        case Output(node, port):
            return [Fragment(f"^{name_of(node)}" if port == CONTROL else f"{name_of(node)}:{port}", node)]
        case Edge():
            return sentence("{} → {}", (value.source, NodeRef(value.dst)), name_of)
        case _ if hasattr(value, "words"):
            template, *args = value.words()
            return sentence(template, args, name_of)
        case tuple() | list() | set() | frozenset():
            return _listing(_in_order(value), name_of)
        case _:
            return [Fragment(str(value))]


def _in_order(values: Any) -> list[Any]:
    return sorted(values, key=repr) if isinstance(values, set | frozenset) else list(values)


def _listing(items: list[Any], name_of: NameOf) -> list[Fragment]:
    if len(items) > MOST_LISTED:
        items = [*items[: MOST_LISTED - 1], f"{len(items) - MOST_LISTED + 1:,} more"]
    if len(items) < 2:
        return spell(items[0] if items else "none", name_of)
    return sentence(", ".join(["{}"] * (len(items) - 1)) + " and {}", items, name_of)


def plain(fragments: Iterable[Fragment]) -> str:
    """One string, with node names in backticks."""
    return "".join(text if node is None else f"`{text}`" for text, node in fragments)


def mentions(value: Any) -> Iterator[int | Edge]:
    """The node ids and edges in `value`, in order, with repeats."""
    match value:
        case Node():
            yield value.id
        case NodeRef(node) | Output(node, _):
            yield node
        case Edge():
            yield from (value.src, value.dst, value)
        case _ if hasattr(value, "words"):
            yield from mentions(value.words()[1:])
        case tuple() | list() | set() | frozenset():
            for item in _in_order(value):
                yield from mentions(item)


def counted(count: int, noun: str, plural: str = "") -> str:
    """`1 node`, `2 nodes`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(items: Sequence[str], total: int | None = None, *, most: int = MOST_LISTED) -> str:
    """The first few of `items`, which are the first of `total`."""
    shown = items[:most]
    more = (total or len(items)) - len(shown)
    return ", ".join(shown) + (f" and {more:,} more" if more else "")


def printable(text: str) -> str:
    """`text` with control characters and undecodable bytes escaped, so that it is one harmless line."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def suggestion(name: str, known: Collection[str], all_are: str) -> str:
    """For a name that is not known: the nearest, or else `all_are` and the whole list."""
    close = get_close_matches(name, known, n=1)
    return f"did you mean `{close[0]}`?" if close else f"{all_are} {', '.join(known)}"
