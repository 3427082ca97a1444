"""Tests as code, such as `i < n and i < 100`: the one spelling for titles, guards, problems and `analyze`.

1. Copies, Switches, Enters, transfers and the arguments of a function with one caller are seen through,
   and so are casts that cannot change the outcome, and an If whose choice the guards around settle.
2. Comparisons and logic are always written out. Other values stop at a name that a person chose.
3. The rest is written out as deeply as fits a line, and below that by `names`.
   `terms_of` says what those names stand for.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

from ..graph import TOP, Graph, Node, Output
from ..graph.control import Branch, Loop
from ..graph.dtypes import DType
from ..graph.naming import unused_name
from ..graph.node import ARGUMENT, MISSING, OMITTED
from ..graph.spelling import Operand, Precedence, Spelling, call
from ..graph.values import structure
from ..graph.wording import printable
from . import dialect_of
from .effects import is_stateful
from .literals import attribute_literal, literal, small_value
from .names import (
    counter_name,
    function_name,
    given_name,
    name_of_variable,
    name_on_the_way,
    own_name,
    plain_name,
    value_name,
    weight_name,
)
from .sources import sources_of

UNKNOWN_TEST = "?"
_LONGEST_OPERAND = 48
_LONGEST_IN_MEANING = 28
_ROOM_FOR_A_NAME = 12
_MOST_EXPLAINED = 8
_DEEPEST = 4
_MOST_TERMS = 60
_TELLING_DTYPES = ("dtype", "out_type", "output_type")


class Text(NamedTuple):
    text: str
    precedence: int = Precedence.ATOM

    def within(self, least: int) -> str:
        return f"({self.text})" if self.precedence < least else self.text


class Term(NamedTuple):
    """A name in a test."""

    name: str
    node: int
    meaning: str
    """Such as `= min(width, height)` or `starts as 0, then i + 1`. Empty if the name says enough."""


def expression(graph: Graph, value: Output) -> str:
    """A predicate or an index as code."""
    return _written(graph, value).text


def guard_text(graph: Graph, predicate: Output, branch: int, ways: int | None = None) -> str:
    """What holds in one branch: `p`, `not p`, or, for an index with `ways` branches, `k == 2`."""
    if ways is None:
        test = _written(graph, predicate)
        if not branch and test.precedence == Precedence.NOT:
            return test.text.removeprefix("not ")
        return test.text if branch else f"not {test.within(Precedence.BIT_OR)}"
    index = _written(graph, predicate, is_truth=False).within(Precedence.BIT_OR)
    return f"{index} == {branch}" if branch < ways - 1 else f"{index} not in range({branch})"


def test_of(graph: Graph, node: Node) -> str:
    """The test of a Switch, a LoopCond, or a node that branches or loops."""
    return _test(graph, node, partial(_written, graph))


def heading_of(graph: Graph, node: Node) -> str:
    """`if p`, `match k`, `while i < n` or `for i in range(n)`; nothing for any other node."""
    control = dialect_of(graph).control(graph, node)
    if isinstance(control, Loop):
        return counted_heading(graph, node) or f"while {test_of(graph, node)}"
    if isinstance(control, Branch):
        return f"{'match' if control.is_indexed else 'if'} {test_of(graph, node)}"
    return ""


def counted_heading(graph: Graph, node: Node) -> str:
    """`for i in range(n)` for a loop that only counts its trips, as the listing has it; or nothing."""
    loop = dialect_of(graph).control(graph, node)
    if not (isinstance(loop, Loop) and loop.trip_count):
        return ""
    count, counter = expression(graph, loop.trip_count), counter_name(graph, loop)
    if test_of(graph, node) != f"{counter} < {count}":
        return ""
    number = _constant(graph, loop.trip_count)
    return f"for {'_' if loop.counter is None else counter} in range({count if number is None else number})"


def terms_of(graph: Graph, node: Node) -> list[Term]:
    """What the names in a node's test stand for, and then the names in those meanings."""
    writer = _Writer(graph)
    parts: dict[Text, tuple[Output, bool, Mapping[Output, Output] | None]] = {}

    def note(value: Output, *, is_truth: bool = True, renamed: Mapping[Output, Output] | None = None) -> Text:
        # A loop's first test may read like the later ones. The name is then the variable's.
        text = _written(graph, value, is_truth=is_truth, renamed=renamed)
        parts[text] = value, is_truth, renamed
        return text

    _test(graph, node, note)
    for value, is_truth, renamed in parts.values():
        writer.renamed = renamed
        writer.fitted(value, is_truth, is_root=True)
    writer.renamed, terms = None, {}
    for _ in range(2):
        for value, name in list(writer.names.items())[len(terms) : _MOST_EXPLAINED]:
            is_plain = writer.sources.variable(graph[value.node]) or name.startswith(plain_name(graph, value))
            terms[value] = Term(name, value.node, writer.meaning(value) if is_plain else "")
    return list(terms.values())


def course_of(graph: Graph, holder: Node) -> str:
    """How a loop variable starts and goes on, as in `starts as 0, then i + 1`."""
    return _Writer(graph).meaning(holder.out())


def _test(graph: Graph, node: Node, write: Callable[..., Text]) -> str:
    dialect = dialect_of(graph)
    control, traits = dialect.control(graph, node), dialect.traits(node)
    if isinstance(control, Loop):
        return _loop_test(graph, control, write)
    if isinstance(control, Branch):
        tested, is_index = control.selector, control.is_indexed
    else:
        tested, is_index = next(iter(node.inputs[traits.switch :]), None), traits.multiway
    return write(tested, is_truth=not is_index).text if tested else UNKNOWN_TEST


def _loop_test(graph: Graph, loop: Loop, write: Callable[..., Text]) -> str:
    """A condition that the body computes is written in terms of the variables that the next trip gets.

    If it reads a variable before its update, that is `previous_x`.
    """
    sources, tests = sources_of(graph), []
    if loop.test is not None:
        verdict = sources.result(loop.test, 0)
        tests.append(write(verdict) if verdict else Text(UNKNOWN_TEST))
    if loop.trip_count and not is_unlimited(graph, loop.trip_count):
        limit = write(loop.trip_count, is_truth=False).within(Precedence.BIT_OR)
        tests.append(Text(f"{counter_name(graph, loop)} < {limit}"))
    for scanned in loop.scanned[:1]:
        whole = write(scanned.value, is_truth=False).text
        length = f"shape({whole})[{scanned.axis}]" if scanned.axis else f"len({whole})"
        tests.append(Text(f"{counter_name(graph, loop)} < {length}"))
    if loop.condition and loop.condition.initial:
        if not is_true(graph, loop.condition.initial):
            tests.append(write(loop.condition.initial))
        flag = sources.carried(loop, loop.condition)
        if flag and flag.following and not sources.is_invariant(flag):
            variables = filter(None, (sources.carried(loop, each) for each in loop.carried))
            renamed = {
                sources.origin(each.following): each.holder.out()
                for each in variables
                if each.following and graph[sources.origin(each.following).node].inputs
            }
            tests.append(write(flag.following, renamed=renamed))
    kept = list(dict.fromkeys(test for test in tests if test.text != "True")) or [Text("True")]
    return kept[0].text if len(kept) == 1 else " and ".join(test.within(Precedence.AND) for test in kept)


def is_unlimited(graph: Graph, trip_count: Output) -> bool:
    """Exporters write the largest integer for a loop that has no trip count."""
    count = _constant(graph, trip_count)
    return isinstance(count, int) and count >= 2**63 - 1


def is_true(graph: Graph, value: Output) -> bool:
    return _constant(graph, value) is True


def _constant(graph: Graph, value: Output) -> object:
    return small_value(dialect_of(graph).constant_value(graph[sources_of(graph).origin(value).node]))


def spelling_of(graph: Graph, node: Node) -> Spelling:
    """The dialect's, or else a call with those attributes that are neither defaults nor types."""
    dialect = dialect_of(graph)
    if spelling := dialect.spelling(graph, node):
        return spelling
    defaults, keywords = dialect.default_attrs(graph, node), []
    for name in node.attrs:
        if name.startswith("_") or name == "N":
            continue
        value = node.attrs[name]
        is_type = isinstance(value[0] if isinstance(value, tuple) and value else value, DType)
        if is_type and (node.inputs or name not in _TELLING_DTYPES):
            continue
        if value != () and (name not in defaults or structure(defaults[name]) != structure(value)):
            keywords.append(f"{printable(name)}={attribute_literal(value)}")
    return call(function_name(node.op), len(node.inputs), *keywords)


def fixed_text(graph: Graph, node: Node) -> Text | None:
    """For a value that needs no variable: a small constant, a weight, or an input that is not there."""
    if node.op in (OMITTED, MISSING):
        return Text("None" if node.op == OMITTED else f"missing({literal(node.name)})")
    dialect = dialect_of(graph)
    traits = dialect.traits(node)
    if traits.constant and (value := small_value(dialect.constant_value(node))) is not None:
        text = literal(value)
        return Text(text, Precedence.SIGN if text.startswith("-") else Precedence.ATOM)
    return Text(weight_name(graph, node)) if traits.weight else None


def _written(
    graph: Graph, value: Output, *, is_truth: bool = True, renamed: Mapping[Output, Output] | None = None
) -> Text:
    if renamed is not None:
        return _Writer(graph, renamed).fitted(value, is_truth, is_root=True)
    known = graph.cached(_texts)
    if (value, is_truth) not in known:
        known[value, is_truth] = _Writer(graph).fitted(value, is_truth, is_root=True)
    return known[value, is_truth]


def _texts(_: Graph) -> dict[tuple[Output, bool], Text]:
    return {}


class _Writer:
    """The recursion is bounded by `_MOST_TERMS`."""

    def __init__(self, graph: Graph, renamed: Mapping[Output, Output] | None = None) -> None:
        self.graph, self.sources = graph, sources_of(graph)
        self.renamed = renamed
        """For a condition that a loop's body computes: the variable that each of its results becomes."""
        self.names: dict[Output, str] = {}
        self.taken: dict[str, int] = {}
        self.longest, self.terms = _LONGEST_OPERAND, 0
        self.function = TOP
        """Where the test is."""
        self.telling = self.blank = 0
        """How often it has written a name that says what a value holds, and one that only says its op."""

    def checkpoint(self) -> Callable[[], None]:
        """Gives what returns to this point."""
        names, taken, counts = dict(self.names), dict(self.taken), (self.terms, self.telling, self.blank)

        def undo() -> None:
            self.names, self.taken = dict(names), dict(taken)
            self.terms, self.telling, self.blank = counts

        return undo

    def fitted(self, value: Output, is_truth: bool, *, is_root: bool = False) -> Text:
        """An operand of a comparison or of logic, as deeply as it stays short; deeper, to reach a name."""
        undo, longer = self.checkpoint(), None
        if is_root:
            self.function = self.graph[value.node].function
        for depth in range(_DEEPEST, -1, -1):
            text = self.write(value, 0, depth, is_truth, is_root)
            if not depth or len(text.text) <= self.longest or text.precedence <= Precedence.COMPARISON:
                if longer and longer[0] > self.telling:
                    longer[1]()
                    return longer[2]
                return text
            if len(text.text) <= self.longest + _ROOM_FOR_A_NAME:
                longer = self.telling, self.checkpoint(), text
            undo()
        raise AssertionError("depth 0 always fits")

    def write(self, value: Output, level: int, deepest: int, is_truth: bool, is_root: bool = False) -> Text:
        graph, sources = self.graph, self.sources
        origin = sources.inside_calls(value) if is_truth or is_root else sources.origin(value)
        is_updated = not is_root and origin in (self.renamed or ())
        origin = self.renamed[origin] if self.renamed and is_updated else origin
        node, self.terms = graph[origin.node], self.terms + 1
        if (variable := sources.variable(node)) or (node.op == ARGUMENT and sources.is_counter(node)):
            stem = name_of_variable(graph, variable) if variable else value_name(graph, value)
            is_stale = self.renamed is not None and not is_updated and node.function == self.function
            return Text("previous_" * is_stale + self.named(origin, stem).text)
        chosen, traits = name_on_the_way(graph, value), sources.dialect.traits(node)
        if (fixed := fixed_text(graph, node)) and not (chosen and traits.constant and (is_truth or is_root)):
            return fixed
        if not chosen and self.terms < _MOST_TERMS and (given := sources.as_chosen(origin, self.function)):
            return self.write(given, level, deepest, is_truth, is_root)
        is_opaque = traits.steers or traits.input or node.id in sources.controls or origin.port
        if node.inputs and not (is_opaque or is_stateful_op(graph, node)) and self.terms < _MOST_TERMS:
            spelling = spelling_of(graph, node)
            if not chosen and (spelling.keeps_value or (spelling.keeps_truth and is_truth)):
                return self.write(node.inputs[0], level, deepest, is_truth, is_root)
            if spelling.precedence <= Precedence.COMPARISON and is_truth:
                return _applied(spelling, lambda part: self.fitted(node.inputs[part.slot], part.is_truth))
            if (element := _element(graph, node, spelling)) and not chosen:
                return element
            is_named = chosen or (level > 1 and given_name(graph, origin))
            is_unary = sum(isinstance(part, Operand) for part in spelling.parts) == 1
            is_shown = (deepest and level <= deepest + 1) if is_unary else level < deepest
            if traits.reads_weight or (is_shown and not is_named):
                # Deep in a test, `transpose(reshape, concat)` says no more than `transpose`.
                is_optional = level > 1 and not is_unary and spelling.precedence == Precedence.ATOM
                undo, blank, inner = is_optional and self.checkpoint(), self.blank, level + 1
                text = _applied(
                    spelling, lambda part: self.write(node.inputs[part.slot], inner, deepest, False)
                )
                if not undo or self.blank == blank:
                    return text
                undo()
        name = chosen or own_name(graph, origin)
        return self.named(origin, name, is_blank=name == plain_name(graph, origin))

    def named(self, origin: Output, stem: str, *, is_blank: bool = False) -> Text:
        self.blank, self.telling = self.blank + is_blank, self.telling + (not is_blank)
        if origin not in self.names:
            self.names[origin] = unused_name(stem, self.taken)
        return Text(self.names[origin])

    def meaning(self, origin: Output) -> str:
        """One level more than its name; nothing for an input, or for the result of a branch or a call."""
        node, self.longest, self.terms = self.graph[origin.node], _LONGEST_IN_MEANING, 0
        traits = self.sources.dialect.traits(node)
        if variable := self.sources.variable(node):
            name = name_of_variable(self.graph, variable)
            self.named(origin, name)
            undo, first = self.checkpoint(), self.spelled_out(variable.initial)
            if first == f"{name}_1" and variable.initial and value_name(self.graph, variable.initial) == name:
                first = f"the earlier {name}"  # The listing has one variable for both.
                undo()
            return f"starts as {first}, then {self.spelled_out(variable.following)}"
        if traits.constant and (fixed := fixed_text(self.graph, node)):
            return f"= {fixed.text}"
        if not node.inputs or traits.steers or traits.input or node.id in self.sources.controls:
            return ""
        text = _applied(
            spelling_of(self.graph, node), lambda part: self.fitted(node.inputs[part.slot], False)
        )
        return f"is output {origin.port} of {text.text}" if origin.port else f"= {text.text}"

    def spelled_out(self, value: Output | None) -> str:
        """The next value of `x` is often called `x` too, which would say nothing."""
        if value is None:
            return UNKNOWN_TEST
        origin = self.sources.origin(value)
        is_known = origin in self.names or self.sources.variable(self.graph[origin.node]) or origin.port
        meaning = "" if is_known else self.meaning(origin)
        return meaning.removeprefix("= ") or self.fitted(value, False).text


def _element(graph: Graph, node: Node, spelling: Spelling) -> Text | None:
    """`[8, 25][0]` is 8. Frameworks write so the size of a tensor whose shape they know."""
    index = spelling.parts[2] if len(spelling.parts) == 4 and spelling.parts[1] == "[" else None
    if isinstance(index, str) and index.isdecimal():
        items = _constant(graph, node.inputs[0])
        if isinstance(items, list) and int(index) < len(items):
            return Text(literal(items[int(index)]), Precedence.SIGN)
    return None


def _applied(spelling: Spelling, operand: Callable[[Operand], Text]) -> Text:
    parts = [
        operand(part).within(part.least) if isinstance(part, Operand) else part for part in spelling.parts
    ]
    return Text("".join(parts), spelling.precedence)


def is_stateful_op(graph: Graph, node: Node) -> bool:
    """Two draws of a random number are two values, so they must not read alike."""
    dialect = dialect_of(graph)
    return (
        is_stateful(graph, node)
        and dialect.effect(graph, node).is_known
        and not dialect.traits(node).reads_weight
    )
