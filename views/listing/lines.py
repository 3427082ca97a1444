"""The lines of a listing. Their text is put together when it is first asked for."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple

from ...dialects.expressions import UNKNOWN_TEST, expression, test_of
from ...dialects.lazy import cached_lazy
from ...dialects.types import types_of
from ...graph import Graph, Node
from ...graph.spelling import Precedence
from ...graph.types import UNKNOWN_TYPE
from ...graph.wording import printable
from .inlining import inline
from .naming import assign_names
from .statements import Statement, Use, Value
from .translation import translate
from .writer import listed, truth

INDENT = "    "
_MOST_AWAITED = 3
_WIDEST_PARAMETERS = 50
_SERIALS = re.compile(r"(_\d+)+\b")
_KEYWORD = re.compile(
    r" ?(def|if|else|while|for|in|match|case|return|break|pass|not|and|or|\.\.\.) ?",
)


class Token(NamedTuple):
    text: str
    kind: str = ""
    """`keyword`, `variable`, `constant`, `weight` or `op`; or nothing."""
    node: int | None = None
    value: Value | None = None
    """For a variable."""


@dataclass(eq=False, slots=True)
class Line:
    depth: int
    statement: Statement
    parts: list[str | Use]
    nodes: list[int]
    """Each node of the graph is on exactly one line."""
    defines: list[Value] = field(default_factory=list)
    is_heading: bool = False
    _code: str = ""

    @property
    def code(self) -> str:
        self._code = self._code or "".join(token.text for token in self.tokens())
        return self._code

    def tokens(self) -> list[Token]:
        statement = self.statement
        node = (
            statement.nodes[0]
            if statement.spelling or (statement.kind == "effect" and statement.nodes)
            else None
        )
        return list(_tokens(self.parts, node, statement.kind in ("heading", "loop", "test"), True))


def _tokens(parts: list[str | Use], node: int | None, is_test: bool, is_truth: bool) -> Iterator[Token]:
    """The recursion is bounded by the width of a line."""
    for part in parts:
        if isinstance(part, str):
            yield Token(part, "keyword" if _KEYWORD.fullmatch(part) else "op" * (node is not None), node)
            continue
        value, only_truth = part.value, is_truth and part.is_truth
        while is_test and value.is_inlined and (inner := _uncast(value, only_truth)):
            value = inner
        source, home = value.output and value.output.node, value.home
        if value.fixed:
            text = value.fixed.text
            is_literal = not text[0].isalpha() or text in ("True", "False", "None", "inf", "nan")
            yield Token(value.fixed.within(part.least), "constant" if is_literal else "weight", source)
        elif value.is_inlined and home:
            is_loose = (home.spelling.precedence if home.spelling else Precedence.ATOM) < part.least
            yield from [Token("(")] * is_loose
            yield from _tokens(home.parts, source, is_test, only_truth)
            yield from [Token(")")] * is_loose
        else:
            yield Token(value.name or value.stem, "variable", source, value)


def _uncast(value: Value, is_truth: bool) -> Value | None:
    """The operand of a cast that a test leaves out."""
    spelling = value.home and value.home.spelling
    if value.home and spelling and (spelling.keeps_value or (spelling.keeps_truth and is_truth)):
        return next(part.value for part in value.home.parts if isinstance(part, Use))
    return None


def listing_of(graph: Graph) -> "Listing":
    """Cached until the graph changes."""
    return cached_lazy(graph, Listing)


class Listing:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.lines: list[Line] = []
        self.comparison: tuple[Listing, Any] | None = None
        """The last that `diff` made with an earlier listing."""
        for statements in translate(graph):
            reserved = _names_in_use(statements)
            statements = inline(statements)
            assign_names(statements, reserved)
            self.lines += _tidied(list(_lines(statements)))

    @cached_property
    def line_of(self) -> dict[int, int]:
        """By node, the position of its line."""
        return {node: at for at, line in enumerate(self.lines) for node in line.nodes}

    def end_of(self, at: int) -> int:
        """The position after the last line under this one."""
        lines, end = self.lines, at + 1
        while end < len(lines) and lines[end].depth > lines[at].depth:
            end += 1
        return end

    def types(self, line: Line) -> str:
        """Of what the line assigns."""
        types = types_of(self.graph)
        found = [(value, types.of(value.output)) for value in line.defines if value.output]
        known = [
            (value, printable(str(each)).removesuffix("[*]")) for value, each in found if each != UNKNOWN_TYPE
        ]
        is_clear = len(line.defines) == 1 and not line.is_heading
        return ", ".join(text if is_clear else f"{value.name}: {text}" for value, text in known)

    def remark(self, line: Line) -> str:
        statement, graph = line.statement, self.graph
        remarks = list(dict.fromkeys(statement.remarks))
        text = self._test(line)
        if text and _SERIALS.sub("", text) not in _SERIALS.sub("", line.code):
            remarks.insert(0, text)
        if statement.after:
            names = ["/".join(graph[node].name.split("/")[-2:]) for node in statement.after[:_MOST_AWAITED]]
            more = len(statement.after) - len(names)
            remarks.append(printable(f"after {', '.join(names)}") + (f" and {more:,} more" if more else ""))
        return " · ".join([*remarks, *([f"on {printable(statement.device)}"] if statement.device else ())])

    def title(self, heading: Line) -> str:
        """A heading that can be read without the lines before it."""
        keyword, test = str(heading.parts[0]), self._test(heading)
        if keyword == "def ":
            return f"def {heading.parts[1]}"
        return f"{keyword}{test}:" if test else heading.code

    def _test(self, line: Line) -> str:
        """As it is spelled outside the listing, where its variables are not at hand."""
        if not (test := line.statement.test) or line.parts[0] == "for ":
            return ""
        text = test_of(self.graph, test) if isinstance(test, Node) else expression(self.graph, test)
        return "" if text == UNKNOWN_TEST else text

    def span_of(self, function: str) -> range:
        """The lines of the `def` in which a function is written."""
        first = self.line_of.get(next((node.id for node in self.graph.nodes(function)), -1), 0)
        while self.lines[first].depth:
            first -= 1
        return range(first, self.end_of(first))

    def text(self, function: str | None = None, *, with_types: bool = True) -> str:
        rows = []
        for line in map(self.lines.__getitem__, self.span_of(function)) if function else self.lines:
            comment = " · ".join(filter(None, (self.types(line) if with_types else "", self.remark(line))))
            rows += ["", ""] if rows and not line.depth else []
            rows.append(f"{INDENT * line.depth}{line.code}{f'  # {comment}' if comment else ''}")
        return "\n".join(rows) + "\n"


def _names_in_use(statements: list[Statement]) -> set[str]:
    """Those of the functions and the weights, which no variable may hide."""
    parts = [part for statement in statements for part in statement.parts]
    called = {part[:-1] for part in parts if isinstance(part, str) and part.endswith("(")}
    return called | {part.value.fixed.text for part in parts if isinstance(part, Use) and part.value.fixed}


def _lines(statements: list[Statement]) -> Iterator[Line]:
    parameters = [each for each in statements if each.kind == "parameters"]
    yield from _signature(statements[0], parameters)
    rest = [each for each in statements[1 + len(parameters) :] if each.kind != "end"]
    open_loop: Line | None = None
    for _, group in groupby(rest, lambda each: each.moment):
        first, *others = group
        if first.kind == "move":
            yield from _in_sequence([first, *others])
        elif first.kind == "test" and open_loop:
            test = next(part.value for part in first.parts if isinstance(part, Use))
            open_loop.parts = ["while ", truth(test), ":"]
            open_loop.statement.wait_for(first.after)
            open_loop.nodes += first.nodes
            open_loop.statement.remarks += first.remarks
        else:
            line = _line(first)
            yield line
            open_loop = line if first.parts[:1] == ["while "] else None
            continue
        open_loop = None


def _signature(heading: Statement, parameters: list[Statement]) -> Iterator[Line]:
    values = [value for each in parameters for value in each.targets if value]
    if len(values) < 2 or sum(len(value.name) + 2 for value in values) <= _WIDEST_PARAMETERS:
        nodes = [*(node for each in parameters for node in each.nodes), *heading.nodes]
        yield Line(0, heading, [*heading.parts, *listed(values), "):"], nodes, values, is_heading=True)
        return
    yield Line(0, heading, heading.parts, heading.nodes, is_heading=True)
    for each, value in zip(parameters, values, strict=True):
        yield Line(2, each, [Use(value), "):" if value is values[-1] else ","], each.nodes, [value])


def _line(statement: Statement) -> Line:
    targets = [part for each in statement.targets for part in (", ", Use(each) if each else "_")][1:]
    parts = [*targets, " = ", *statement.parts] if targets else statement.parts
    defines = [each for each in statement.targets if each]
    return Line(
        statement.depth, statement, parts, statement.nodes, defines, statement.kind in ("heading", "loop")
    )


def _in_sequence(moves: list[Statement]) -> Iterator[Line]:
    """Moves that happen at once, each before what overwrites its operands. Those on a cycle share a line."""
    target = {move: move.targets[0].name for move in moves if move.targets[0]}
    reads = {move: {value.name for value in move.reads()} - {target[move]} for move in moves}
    readers = Counter(name for names in reads.values() for name in names)
    writer = {name: move for move, name in target.items()}
    ready = [move for move in moves if not readers[target[move]]]
    for move in ready:
        yield _line(move)
        for name in sorted(reads.pop(move)):
            readers[name] -= 1
            if not readers[name] and name in writer:
                ready.append(writer[name])
    if cyclic := list(reads):
        targets = [each for move in cyclic for each in move.targets if each]
        sources = [part for move in cyclic for part in (", ", *move.parts)][1:]
        nodes = [node for move in cyclic for node in move.nodes]
        yield Line(cyclic[0].depth, cyclic[0], [*listed(targets), " = ", *sources], nodes, targets)


def _tidied(lines: list[Line]) -> list[Line]:
    """Without `x = x` or an empty `else`, and with `pass` under any other empty heading."""
    kept: list[Line] = []
    for line in [*lines, None]:
        if line and line.statement.kind == "move" and _is_idle(line):
            kept[-1].nodes += line.nodes
            continue
        last = kept[-1] if kept else None
        is_last_empty = last and _opens(last) and (line is None or line.depth <= _body_depth(last) - 1)
        if last and is_last_empty and last.parts[0] == "else":
            kept.pop()
            opening = next(each for each in reversed(kept) if each.depth <= last.depth)
            opening.nodes += last.nodes
        elif last and is_last_empty:
            blank = Statement("plain", _body_depth(last), 0, 0, ["pass"])
            kept.append(_line(blank))
        kept += [line] if line else []
    return kept


def _opens(line: Line) -> bool:
    return line.parts[-1] in (":", "):")


def _body_depth(heading: Line) -> int:
    return 1 if heading.statement.kind == "parameters" else heading.depth + 1


def _is_idle(move: Line) -> bool:
    target, _, source, *more = move.parts
    if more or not (isinstance(target, Use) and isinstance(source, Use)):
        return False
    return not source.value.is_inlined and target.value.name == source.value.name
