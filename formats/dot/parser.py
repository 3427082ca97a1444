"""The DOT language.

Graphviz's own parser returns edges by node, and here the order in which they are written is the order of
an op's operands. It also prints its errors instead of returning them.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import pairwise, product
from typing import NamedTuple

from ...graph import limits
from ..faults import Unreadable, excerpt, line_at, syntax_error

_TOKEN = re.compile(
    r"""(?:[\s\ufeff\x1a]++|(?://|\#)[^\r\n]*+|/\*.*?\*/)*+
    (?: "(?P<quoted>(?:[^"\\]++|\\.)*+)"
      | (?P<word>(?:[^\W\d]|[^\x00-\x7f\s])(?:\w|[^\x00-\x7f\s])*+|-?(?:\.\d++|\d++(?:\.\d*+)?)[\w.]*+)
      | (?P<mark>->|--|[{}\[\]=;,:+<])
      | (?P<other>.|\Z) )""",
    re.VERBOSE | re.DOTALL,
)
_ANGLE = re.compile("[<>]")
_ESCAPE = re.compile(r'\\(\r?\n|["\\n]|x[01][0-9a-f])')
_ESCAPED = {'"': '"', "\\": "\\", "n": "\n"} | {f"x{code:02x}": chr(code) for code in range(32)}
_KINDS = ("graph", "node", "edge")
_KEYWORDS = {"strict", "graph", "digraph", "subgraph", "node", "edge"}
_DEEPEST = 200  # The parser recurses.
_ID, _END = "id", "end"

Attributes = dict[str, str]
_End = tuple[str, str]
"""A node and a port."""


@dataclass
class Dot:
    is_directed: bool = True
    attributes: Attributes = field(default_factory=dict)
    nodes: dict[str, Attributes] = field(default_factory=dict)
    edges: list[tuple[str, str, Attributes]] = field(default_factory=list)
    has_more_graphs: bool = False


class _Subgraph:
    """A name opens the same subgraph again, with the nodes and defaults that it had."""

    def __init__(self) -> None:
        self.members: dict[_End, None] = {}
        self.children: dict[str, _Subgraph] = {}
        self.own_defaults: dict[str, Attributes] = {kind: {} for kind in _KINDS}
        self.defaults = self.own_defaults
        """With those that it inherits."""

    def set_defaults(self, kind: str, attributes: Attributes) -> None:
        self.own_defaults[kind].update(attributes)
        self.defaults[kind].update(attributes)


class _Token(NamedTuple):
    kind: str
    """_ID, _END, a keyword or a mark."""
    text: str
    position: int


def parse_dot(text: str) -> Dot:
    return _Parser(text).graph()


def _tokens(text: str) -> Iterator[_Token]:
    position = 0
    while match := _TOKEN.match(text, position):
        group, position = str(match.lastgroup), match.end()
        value, start = match[group], match.start(group)
        if group == "quoted":
            yield _Token(_ID, _unescaped(value), start)
        elif group == "word":
            yield _Token(value.lower() if value.lower() in _KEYWORDS else _ID, value, start)
        elif value == "<":
            position = _end_of_html(text, start)
            yield _Token(_ID, text[start + 1 : position - 1], start)
        else:
            yield _Token(value or _END, value, start)


def _unescaped(text: str) -> str:
    if "\\" not in (plain := text.replace('\\"', '"')):  # Most strings have no other escape.
        return plain
    return _ESCAPE.sub(lambda escape: _ESCAPED.get(escape[1], ""), text)


def _end_of_html(text: str, start: int) -> int:
    depth = 0
    for angle in _ANGLE.finditer(text, start):
        depth += 1 if angle[0] == "<" else -1
        if not depth:
            return angle.end()
    raise syntax_error(line_at(text, start), "this `<` is never closed")


class _Parser:
    def __init__(self, text: str) -> None:
        self.text, self.tokens, self.dot = text, _tokens(text), Dot()
        self.next = next(self.tokens)
        self.is_strict = False
        self.named_edges: dict[tuple[str, str, str], Attributes] = {}
        self.open = [_Subgraph()]

    def graph(self) -> Dot:
        self.is_strict = self.accept("strict")
        self.dot.is_directed = self.expect("digraph", "graph").kind == "digraph"
        if self.next.kind == _ID:
            self.identifier()
        self.block()
        self.dot.attributes = self.open[0].defaults["graph"]
        self.accept(";")
        self.dot.has_more_graphs = self.expect(_END, "strict", "digraph", "graph").kind != _END
        return self.dot

    def block(self) -> None:
        self.expect("{")
        while not self.accept("}"):
            if self.next.kind in _KINDS:
                self.open[-1].set_defaults(self.take().kind, self.attributes())
            elif not self.accept(";"):
                self.statement()

    def statement(self) -> None:
        first = self.identifier() if self.next.kind == _ID else None
        if first is not None and self.accept("="):
            self.open[-1].set_defaults("graph", {first: self.identifier()})
            return
        groups = [self.ends(first)]
        while self.accept("->") or self.accept("--"):
            groups.append(self.ends())
        attributes = self.attributes()
        if len(groups) == 1 and first is not None:
            for name, _ in groups[0]:
                self.dot.nodes[name].update(attributes)
        for tails, heads in pairwise(groups):
            # `{a b} -> {c d}` multiplies, so a small file can describe a great many edges.
            limits.NODES.check(len(self.dot.edges) + len(tails) * len(heads), "the number of edges")
            for (tail, tail_port), (head, head_port) in product(tails, heads):
                ports = {"tailport": tail_port, "headport": head_port}
                self.edge(tail, head, {key: port for key, port in ports.items() if port} | attributes)

    def ends(self, first: str | None = None) -> Collection[_End]:
        """A subgraph, or nodes with commas between them."""
        if first is None and self.next.kind in ("subgraph", "{"):
            return self.subgraph().members
        found = []
        while not found or self.accept(","):
            name, ports = self.identifier() if found or first is None else first, []
            while self.accept(":"):
                ports.append(self.identifier())
            self.node(name)
            found.append((name, ":".join(ports)))
        return found

    def subgraph(self) -> _Subgraph:
        if len(self.open) > _DEEPEST:
            raise self.error(f"subgraphs are nested more than {_DEEPEST} deep")
        outer, inner = self.open[-1], _Subgraph()
        if self.accept("subgraph") and self.next.kind == _ID:
            inner = outer.children.setdefault(self.identifier(), inner)
        inner.defaults = {kind: outer.defaults[kind] | inner.own_defaults[kind] for kind in _KINDS}
        self.open.append(inner)
        self.block()
        return self.open.pop()

    def node(self, name: str) -> None:
        if name not in self.dot.nodes:
            limits.NODES.check(len(self.dot.nodes) + 1, "the graph")
            self.dot.nodes[name] = dict(self.open[-1].defaults["node"])
        for subgraph in self.open[1:]:
            subgraph.members[name, ""] = None

    def edge(self, tail: str, head: str, attributes: Attributes) -> None:
        """Its `key` tells an edge from others between the same nodes. A strict graph has no others."""
        key, new = "" if self.is_strict else attributes.get("key"), dict(self.open[-1].defaults["edge"])
        edge = new if key is None else self.named_edges.setdefault((tail, head, key), new)
        edge.update(attributes)
        if edge is new:
            self.dot.edges.append((tail, head, edge))

    def attributes(self) -> Attributes:
        found = {}
        while self.accept("["):
            while not self.accept("]"):
                if not (self.accept(",") or self.accept(";")):
                    key = self.identifier()
                    found[key] = self.identifier() if self.accept("=") else "true"
        return found

    def identifier(self) -> str:
        text = self.expect(_ID).text
        while self.accept("+"):
            text += self.expect(_ID).text
        return text

    def take(self) -> _Token:
        token, self.next = self.next, next(self.tokens)
        return token

    def accept(self, kind: str) -> bool:
        return self.next.kind == kind and bool(self.take())

    def expect(self, *kinds: str) -> _Token:
        if self.next.kind in kinds:
            return self.take()
        if self.next.kind == _END:
            raise self.error("the file is cut off, or a bracket is missing")
        wanted = {_ID: "a name", _END: "the end of the file"}.get(kinds[0], f"`{kinds[0]}`")
        raise self.error(
            f"expected {wanted}, not `{excerpt(self.text[self.next.position :][:80].splitlines()[0])}`"
        )

    def error(self, cause: str) -> Unreadable:
        return syntax_error(line_at(self.text, self.next.position), cause)
