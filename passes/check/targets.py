"""What the tool that reads a graph next is known to refuse in it, or to get wrong."""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from ...dialects import dialect_of
from ...dialects.ports import existing_output
from ...graph import Graph, PasslensError, Problem
from ..engine.registry import import_builtin_passes
from . import SEVERITIES, problems_of
from .matching import codes_for


class Target(NamedTuple):
    title: str
    checks: Mapping[str, Callable[[Graph], Iterable[Problem]]]
    """For each dialect that it reads."""
    marks: tuple[str, ...] = ()
    """Text by which its error messages are known."""
    codes: tuple[str, ...] = ()
    """The codes whose wording is its alone."""
    completes: str = ""
    """For the graph's own framework: what it checks that plain `check` does not."""


_registered: dict[str, Target] = {}
_further_checks: dict[str, dict[str, Callable[[Graph], Iterable[Problem]]]] = {}


def register_target(name: str, target: Target) -> None:
    _registered[name] = target


def register_target_check(name: str, dialect: str, find: Callable[[Graph], Iterable[Problem]]) -> None:
    """For a further dialect that a target reads."""
    _further_checks.setdefault(name, {})[dialect] = find


def all_targets() -> dict[str, Target]:
    import_builtin_passes()
    return {
        name: target._replace(checks={**target.checks, **_further_checks.get(name, {})})
        for name, target in _registered.items()
    }


def target_behind(message: str, graph: Graph) -> str | None:
    """The target that wrote an error message, if it reads this graph."""
    if not message:
        return None
    readers = {name: each for name, each in all_targets().items() if graph.info.dialect in each.checks}
    codes = set(codes_for(message))
    marked = (name for name, each in readers.items() if any(mark in message for mark in each.marks))
    worded = (name for name, each in readers.items() if not codes.isdisjoint(each.codes))
    return next(marked, None) or next(worded, None)


def unchecked(graph: Graph, target: str | None = None) -> dict[str, str]:
    """What a check for `target` leaves out, each with the target that covers it."""
    others = ((name, each) for name, each in all_targets().items() if name != target)
    return {
        each.completes: name for name, each in others if each.completes and graph.info.dialect in each.checks
    }


def target_problems(graph: Graph, target: str) -> list[Problem]:
    """Errors are what it refuses or is known to get wrong; warnings what it may."""
    targets = all_targets()
    if target not in targets:
        raise PasslensError(f"there is no target `{target}`; the targets are {', '.join(targets)}")
    find = targets[target].checks.get(graph.info.dialect)
    if find is None:
        raise PasslensError(f"{dialect_of(graph).title} graphs cannot be checked for {targets[target].title}")
    return by_severity(find(graph))


def check(graph: Graph, *, target: str | None = None, fetches: Iterable[str] = ()) -> list[Problem]:
    """What is wrong with a graph, errors first. With a `target`, also what that tool would refuse."""
    graph = with_fetches(graph, fetches)
    return by_severity([*problems_of(graph), *(target_problems(graph, target) if target else ())])


def with_fetches(graph: Graph, fetches: Iterable[str]) -> Graph:
    wanted = (fetches,) if isinstance(fetches, str) else tuple(fetches)
    for tensor in wanted:
        existing_output(graph, tensor)
    return graph.fork(fetches=wanted) if wanted else graph


def by_severity(problems: Iterable[Problem]) -> list[Problem]:
    return sorted(problems, key=lambda problem: SEVERITIES.index(problem.severity))
