"""Finds the stage that matters in a long sequence: the first with an error, or the one that loses a node.

The stages come as an iterable, so that none is read after the answer is known. No answer blames a stage for
what an unreadable one before it may have done, or calls a sequence sound that could not all be read.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ...dialects import dialect_of
from ...graph import Graph, Node, Problem
from ...graph.control import Call
from ...graph.wording import listed
from ..check import problems_of
from ..check.catalogue import entry_for
from ..engine.stage import Stage
from .origins import inlined_nodes
from .sequences import UNREADABLE, Unread, either, is_unreadable, shared_with


class Dumped(NamedTuple):
    """A sequence as far as it is needed."""

    first: Graph
    first_name: str
    stages: Iterable[Stage]
    unread: Sequence[Unread] = ()
    """Before the first graph."""


class Answer(NamedTuple):
    message: str
    """With names in backticks."""
    number: int | None = None
    """The stage to look at, where 0 is the first graph."""
    nodes: tuple[int, ...] = ()


class FirstError(NamedTuple):
    number: int
    name: str
    problem: Problem

    @property
    def is_unreadable(self) -> bool:
        return self.problem.code == UNREADABLE


def errors_by_stage(dumped: Dumped) -> Iterator[FirstError]:
    """Each stage that fails, up to the first in whose graph `check` finds an error."""
    for each in dumped.unread:
        yield FirstError(0, each.name, each.problem)
    if error := _error_in(dumped.first):
        yield FirstError(0, dumped.first_name, error)
        return
    for number, stage in enumerate(dumped.stages, 1):
        if stage.failure:
            yield FirstError(number, stage.name, stage.failure)
        elif stage.after is not stage.before and (error := _error_in(stage.after)):
            yield FirstError(number, stage.name, error)
            return


def _error_in(graph: Graph) -> Problem | None:
    return next((problem for problem in problems_of(graph) if problem.severity == "error"), None)


def first_error(dumped: Dumped) -> Answer:
    graphs = [(dumped.first_name, dumped.first)]

    def noted(stages: Iterable[Stage]) -> Iterator[Stage]:
        for stage in stages:
            graphs.append((stage.name, stage.after))
            yield stage

    found = list(errors_by_stage(dumped._replace(stages=noted(dumped.stages))))
    if not found:
        return Answer(f"`check` finds no error at any stage.{_passed_over(graphs)}")
    first = found[0]
    if first.is_unreadable:
        return Answer(
            f"`{first.name}` fails first. {first.problem.message} {later_error(found)}", first.number
        )
    message = f"`check` first fails at `{first.name}`.{_passed_over(graphs)}"
    return Answer(message, first.number, first.problem.nodes)


def later_error(found: Sequence[FirstError]) -> str:
    """What is known of the other stages, when the first that fails is unreadable."""
    if found[-1].is_unreadable:
        return "`check` finds no error in the dumps that can be read."
    return f"Of the dumps that can be read, `{found[-1].name}` is the first with an error."


def _passed_over(graphs: list[tuple[str, Graph]]) -> str:
    for name, graph in graphs:
        for entry in (entry_for(problem.code) for problem in problems_of(graph)):
            if entry.is_tolerated:
                return f" Passed over at `{name}`, since the compiler tolerates it: {entry.title}."
    return ""


def where_it_vanishes(dumped: Dumped, node_id: int) -> Answer:
    """A node lives on in its copies, such as those that inlining makes."""
    living = {node_id: dumped.first[node_id]} if node_id in dumped.first else {}
    name = living[node_id].name if living else ""
    last_read, last_number, unread = dumped.first_name, 0, []
    for number, stage in enumerate(dumped.stages, 1):
        if stage.failure:
            unread.append((number, stage))
            continue
        if made := stage.changes.added.get(node_id):
            living, name = {node_id: made}, made.name
        heirs = [node for node in stage.changes.added.values() if not living.keys().isdisjoint(node.origins)]
        copies = [node for node in heirs if any(_is_copy(node, living.get(each)) for each in node.origins)]
        copies += [stage.after[each] for each, old in _inlined(stage).items() if old.id in living]
        if (node := living.get(node_id)) and _was_inlined(stage, node):
            return Answer(_how_it_was_inlined(stage, node), number, (node_id,))
        before = living
        living = {
            each: stage.after[each] for each in (*before, *(n.id for n in copies)) if each in stage.after
        }
        if before and not living:
            return Answer(_how_it_went(stage, name, list(before.values()), heirs), number, tuple(before))
        unread = [each for each in unread if each[1].name not in shared_with(stage)]
        if not unread:
            last_read, last_number = stage.name, number
    if not living:
        return Answer("This node is in none of the stages that can be read.")
    known_as = "" if node_id in living else f", as {_named(list(living.values()))}"
    if unread:
        number, stage = unread[0]
        cause = "cannot be read" if is_unreadable(stage) else "failed"
        text = f"`{name}` is there up to `{last_read}`{known_as}. `{stage.name}` {cause}, "
        return Answer(f"{text}so what became of it is not known.", number, tuple(living))
    message = f"`{name}` is still there after the last stage{known_as}."
    return Answer(message, last_number, tuple(living)) if known_as else Answer(message)


def _is_copy(node: Node, original: Node | None) -> bool:
    return original is not None and node.op == original.op


def _inlined(stage: Stage) -> dict[int, Node]:
    changed = list(stage.changes.changed.values()) if stage.before.functions else []
    return inlined_nodes(stage.before, stage.after, changed, stage.changes.removed)


def _inlined_functions(stage: Stage) -> set[str]:
    """Those from which the stage has copied or moved a node into another body."""
    before, changes = stage.before.by_id, stage.changes
    copied = ((before.get(each), node) for node in changes.added.values() for each in node.origins)
    return {old.function for old in _inlined(stage).values()} | {
        old.function
        for old, new in (*copied, *changes.changed.values())
        if old and old.function != new.function
    }


def _was_inlined(stage: Stage, node: Node) -> bool:
    """Whether the nodes of its functions have taken its place. Another op may keep its name."""
    if shared_with(stage) or (node.id in stage.after and stage.after[node.id].op == node.op):
        return False
    control = dialect_of(stage.before).control(stage.before, node)
    return control is not None and not _inlined_functions(stage).isdisjoint(control.functions)


def _how_it_was_inlined(stage: Stage, node: Node) -> str:
    is_call = isinstance(dialect_of(stage.before).control(stage.before, node), Call)
    what = "is inlined" if is_call else "is replaced by the nodes of its functions"
    left = f" A `{stage.after[node.id].op}` keeps its name." if node.id in stage.after else ""
    return f"`{node.name}` {what} at `{stage.name}`.{left}"


def _how_it_went(stage: Stage, name: str, last: list[Node], heirs: list[Node]) -> str:
    subject = f"`{name}`" if last[0].name == name else f"`{name}`, by then {_named(last)},"
    if unread := shared_with(stage):
        return (
            f"{subject} is not in `{stage.name}`, but which stage removed it is not known: "
            f"it may have been {either(unread)}, which cannot be read."
        )
    if heirs:
        return f"{subject} is replaced at `{stage.name}`, by {_named(heirs)}."
    function = last[0].function
    if not function or function in stage.after.functions:
        return f"{subject} vanishes at `{stage.name}`."
    if function in _inlined_functions(stage):
        unfound = "" if last[0].is_implicit else " No copy of it was found there."
        return f"{subject} is in `{function}`, which is inlined at `{stage.name}`.{unfound}"
    return f"{subject} vanishes at `{stage.name}`, with its function `{function}`."


def _named(nodes: list[Node]) -> str:
    return listed([f"`{node.name}`" for node in nodes])
