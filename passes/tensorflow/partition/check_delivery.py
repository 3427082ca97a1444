"""Checks a partitioned graph by running it under every order in which its messages can arrive.

It reports deadlocks, messages that nobody receives, and results that depend on the order. Placeholders that
the user has not fed get small values, drawn as for verification. The verdict holds for those inputs only.
The cost is exponential in the number of messages that can be under way at once, so there is a budget.
"""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice
from random import Random
from typing import TYPE_CHECKING, Annotated, Any

from ....dialects.tensorflow import kinds
from ....graph import Graph, PasslensError
from ....graph.wording import MOST_LISTED, NodeRef, counted, refs
from ...engine import Context, analysis

if TYPE_CHECKING:
    from ....runtime.exploration import Ending, Exploration

_FIRINGS_IN_ONE_RUN = 100_000
_MOST_TRIPS = 2


@dataclass
class DeliveryCheck:
    runs: "list[tuple[dict[str, Any], Exploration]]" = field(default_factory=list)
    """Each set of feeds, with what came of it."""


@analysis("check-delivery", dialects=("tensorflow",), highlight="devices")
def check_delivery(
    ctx: Context,
    feed: Annotated[tuple[str, ...], "Scalar inputs to hold fixed: n=3,p=true"] = (),
    init: Annotated[tuple[str, ...], "Nodes to run first"] = (),
    runs: Annotated[int, "How many sets of inputs to try"] = 3,
    budget: Annotated[int, "Node firings to spend on each set of inputs"] = 500_000,
) -> DeliveryCheck:
    """Try every order in which messages can arrive, looking for deadlocks, lost messages and races."""
    from ....runtime.exploration import explore
    from ....runtime.settings import Settings

    graph, found = ctx.graph, DeliveryCheck()
    if not any(node.op in kinds.RECV for node in graph.by_id.values()):
        ctx.report("note", "no-messages", "Nothing here receives a message; `partition` has to come first.")
        return found
    for feeds in _feed_sets(graph, {**graph.info.feeds, **dict(map(_read_feed, feed))}, runs):
        given = _spell_values(feeds) or "no inputs"
        with ctx.phase("Try every order of arrival, with {}.", given):
            settings = Settings(feeds, init=init, max_steps=_FIRINGS_IN_ONE_RUN)
            exploration = explore(graph, settings, max(budget, 1), ctx)
            _report(ctx, given, exploration)
        found.runs.append((feeds, exploration))
    return found


def _read_feed(entry: str) -> tuple[str, Any]:
    name, _, text = entry.partition("=")
    try:
        return name, json.loads(text)
    except (ValueError, RecursionError):
        raise PasslensError(f"cannot read the feed `{entry}`: write it like n=3 or p=true") from None


def _feed_sets(graph: Graph, given: dict[str, Any], runs: int) -> list[dict[str, Any]]:
    from ....runtime.verification.inputs import Inputs, Numbers, Style, drawable_input

    fixed = {graph.tensor(name): value for name, value in given.items()}
    named = {graph.tensor_name(tensor): value for tensor, value in fixed.items()}
    inputs = filter(None, (drawable_input(graph, n) for n in graph.nodes() if n.op in kinds.PLACEHOLDER))
    # Only scalars get numbers, because a guessed shape would just cause errors.
    scalars = [node for node, kind, dims in inputs if dims == () or (dims is None and kind.kind == "b")]
    source, random = Inputs(graph, scalars, fixed, Numbers([]), most_elements=1), Random(0)
    drawn = []
    for number in range(runs):
        feeds = source.draw(Style(number), random)
        # A whole number may well be a trip count, and each trip multiplies the orders.
        small = {
            name: v.clip(max=_MOST_TRIPS - number % 2) for name, v in feeds.items() if v.dtype.kind in "iu"
        }
        drawn.append(feeds | small | named)
    return list({_spell_values(feeds): feeds for feeds in drawn}.values())


def _report(ctx: Context, given: str, exploration: "Exploration") -> None:
    reported = len(ctx.problems)
    for ending in exploration.endings:
        _report_fault(ctx, given, ending, exploration)
    finished = [e for e in exploration.endings if not e.result.failure or e.result.failure.code != "deadlock"]
    for other in finished[1:]:
        if _report_difference(ctx, given, finished[0], other):
            break
    covered = (
        f"{_big(exploration.orders, 'order')} of arrival, through {counted(exploration.states, 'state')}"
    )
    if not exploration.complete:
        template = "With {}, the budget ran out after {}; raise `budget`, or feed smaller trip counts."
        ctx.report("warning", "cut-off", template, given, covered)
    elif len(ctx.problems) == reported:
        template = "With {}, every order ends alike ({}), with no deadlock and no message lost: {}."
        ctx.report(
            "note", "orders-agree", template, given, _outcome(finished[0], _results(finished[0])), covered
        )


def _report_fault(ctx: Context, given: str, ending: "Ending", exploration: "Exploration") -> None:
    failure, unreceived = ending.result.failure, ending.result.unreceived
    when = "in every order tried" if len(exploration.endings) == 1 else f"in {_big(ending.orders, 'order')}"
    if failure and failure.code != "assertion-failed":
        severity = "error" if failure.code in ("deadlock", "invalid-graph") else "warning"
        template = "With {}, the run fails {}. {}"
        ctx.report(severity, failure.code, template, given, when, failure.message, refs(failure.nodes))
    elif unreceived and not failure:
        sends = refs(dict.fromkeys(message.node for message in unreceived))
        template = "With {}, nobody receives {} from {}, {}."
        ctx.report(
            "error", "unmatched-send", template, given, counted(len(unreceived), "message"), sends, when
        )


def _report_difference(ctx: Context, given: str, first: "Ending", second: "Ending") -> bool:
    from ....runtime.values import same_value

    ours, theirs = _results(first), _results(second)
    names = [name for name in ours | theirs if not same_value(ours.get(name), theirs.get(name))]
    if not names and not (first.result.failure or second.result.failure):
        return False
    pairs = zip(first.example, second.example, strict=False)
    a, b = next((NodeRef(a.node), NodeRef(b.node)) for a, b in pairs if a.key != b.key)
    template = "With {}, the order matters: there is {} after {} beats {}, but {} after the reverse."
    ctx.report(
        "error", "order-matters", template, given, _outcome(first, names), a, b, _outcome(second, names)
    )
    return True


def _results(ending: "Ending") -> dict[str, Any]:
    return {**ending.result.values, **ending.result.variables}


def _outcome(ending: "Ending", names: Iterable[str]) -> str:
    if ending.result.failure:
        return f"the failure {ending.result.failure.code}"
    results = _results(ending)
    return _spell_values({name: results.get(name) for name in islice(names, MOST_LISTED)})


def _spell_values(values: dict[str, Any]) -> str:
    from ....runtime.values import describe

    return ", ".join(f"{name.removesuffix(':0')} = {describe(value)}" for name, value in values.items())


def _big(count: int, noun: str) -> str:
    if count < 10**9:
        return counted(count, noun)
    return f"over 10^{int((count.bit_length() - 1) * 0.30102)} {noun}s"
