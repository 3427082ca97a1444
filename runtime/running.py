"""One run, from the user's names and values to its result."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..dialects import dialect_of
from ..graph import CONTROL, SILENT, Graph, Narrator, Output, PasslensError, Problem
from ..graph.collector import collector_paused
from ..graph.dialect import Feature
from .borrowing import restores_variables
from .choices import Decision
from .executor import Executor
from .faults import Fault
from .feeds import resolve_feeds, resolve_fetches
from .kernels import LARGEST
from .observer import Observer
from .plan import top_plan
from .pruning import default_fetches
from .rendezvous import Delivery, Message
from .rules import compute, rules_for
from .scheduler import Scheduler, seeded
from .settings import Settings
from .stalls import stall_of
from .state import Effect, State
from .values import DEAD, Value, dereferenced, plain_value


@dataclass(eq=False)
class RunResult:
    values: dict[str, Value] = field(default_factory=dict)
    """By fetch, as it was spelled. A target's is None. Empty if the run failed."""
    failure: Problem | None = None
    variables: dict[str, Value] = field(default_factory=dict)
    """The last value of each variable that was written."""
    firings: int = 0
    warnings: list[Problem] = field(default_factory=list)
    advice: str = field(default="", repr=False)
    """What to install so that opaque values become numbers; empty if nothing would help."""
    decisions: list[Decision] = field(default_factory=list, repr=False)
    messages: Counter[tuple[str, str]] = field(default_factory=Counter, repr=False)
    unreceived: list[Message] = field(default_factory=list, repr=False)
    waiting: list[Message] = field(default_factory=list, repr=False)
    effects: list[Effect] = field(default_factory=list, repr=False)
    covered: set[tuple[Any, int]] = field(default_factory=set, repr=False)
    detours: dict[tuple[Any, int], dict[str, int]] = field(default_factory=dict, repr=False)


def run(
    graph: Graph,
    feeds: Mapping[str, Any] | None = None,
    fetches: str | Iterable[str] = (),
    *,
    init: str | Iterable[str] = (),
    seed: int = 0,
    choices: Mapping[str, int] | None = None,
    max_steps: int | None = None,
    deliver: Delivery | None = None,
    stop_at_nan: bool = False,
) -> RunResult:
    """Run the `init` nodes first, then compute `fetches`: by default the outputs or sinks.

    `seed` orders the ready nodes and decides opaque predicates, except those that `choices` names.
    Unusable arguments raise PasslensError. A run that fails does not raise: see the result's `failure`.
    """
    given = (feeds or {}, names(fetches), names(init), seed, choices or {}, max_steps, deliver)
    result = execute(graph, Settings(*given, borrows=True, stops_at_nan=stop_at_nan))
    result.values = {name: plain_value(value) for name, value in result.values.items()}
    return result


def names(given: str | Iterable[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(dict.fromkeys(given))


def execute(
    graph: Graph,
    settings: Settings,
    *,
    scheduler: Scheduler | None = None,
    observer: Observer | None = None,
    narrator: Narrator = SILENT,
) -> RunResult:
    if Feature.EXECUTION not in dialect_of(graph).features:
        raise PasslensError(f"{dialect_of(graph).title} graphs cannot be run")
    fetches = settings.fetches or default_fetches(graph, settings.borrows and restores_variables(graph))
    if not fetches:
        raise PasslensError("there is nothing to fetch: every node of the graph is read by another")
    fed, fetched = resolve_feeds(graph, settings.feeds), resolve_fetches(graph, fetches)
    initializers = [Output(graph.tensor(name).node, CONTROL) for name in settings.init]
    state = State(graph, settings)
    executor = Executor(state, scheduler or seeded(settings.seed), observer)
    result = RunResult()
    restore = LARGEST.set(settings.probe and settings.probe.largest)
    try:
        with np.errstate(all="ignore"), collector_paused():
            if initializers:
                _evaluate(executor, fed, initializers, narrator)
            result.values = dict(zip(fetches, _evaluate(executor, fed, fetched, narrator), strict=True))
    except Fault as fault:
        result.failure = fault.problem
    finally:
        LARGEST.reset(restore)
    _summarise(executor, result)
    return result


def _evaluate(
    executor: Executor, fed: Mapping[Output, Value], fetched: Sequence[Output], narrator: Narrator
) -> list[Value]:
    graph = executor.state.graph
    executor.rendezvous.in_flight.clear()
    top = executor.activate(top_plan(graph, list(fed), fetched), list(fed.values()), (), None)
    executor.drain(rules_for(graph), compute, narrator)
    if top.roots:
        raise stall_of(executor)
    for tensor, value in zip(fetched, top.results, strict=True):
        if tensor.port != CONTROL and (value is None or value is DEAD) and not executor.state.probe:
            name, node = graph.tensor_name(tensor), graph[tensor.node]
            if value is DEAD:
                raise Fault("dead-fetch", f"`{name}` is dead in this run, so it has no value.", node)
            raise Fault("never-fired", f"`{name}` never got a token, so it has no value.", node)
    return [dereferenced(value) for value in top.results]


def _summarise(executor: Executor, result: RunResult) -> None:
    state, rendezvous = executor.state, executor.rendezvous
    result.variables = {name: each.value for name, each in state.variables.items() if each.is_set}
    result.firings, result.messages = executor.firings, rendezvous.traffic
    result.warnings = [*state.borrower.problems, *state.warnings.values()]
    result.advice, result.decisions = state.borrower.advice(), list(state.chooser.decisions.values())
    result.unreceived = list(rendezvous.in_flight.values())
    result.waiting = [Message.of(task) for task in rendezvous.waiting.values()]
    result.effects, result.covered, result.detours = state.effects, state.covered, state.detours
