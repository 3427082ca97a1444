"""A run's settings, as the URL spells them."""

import json
from typing import TYPE_CHECKING, Any

from ...dialects import dialect_of
from ...graph import Graph, PasslensError, limits
from ..shell.view import View
from .arrays import drawn_feeds, uploaded_feeds

if TYPE_CHECKING:
    from ...runtime.settings import Settings

PARAMETERS = ("feed", "arrays", "random", "fetch", "init", "seed", "choose", "limit", "nan", "example")

MOST_FIRINGS = 500_000
"""A recorded firing takes about 2 KB, so a link cannot ask for more than this."""
_LEAST_FIRINGS, _FIRINGS_PER_NODE = 10_000, 3
_LEAST_FIRINGS_ON_ARRAYS = 50_000  # Real inputs make real loops.


def is_running(view: View) -> bool:
    return view["mode"] == "run"


def json_object(view: View, parameter: str) -> dict[str, Any]:
    try:
        value = json.loads(view[parameter] or "{}")
    except (ValueError, RecursionError):
        value = None
    if not isinstance(value, dict):
        raise PasslensError(f'`{parameter}` in this link must be a JSON object, such as {{"x": 3}}')
    return value


def spell_json(value: dict[str, Any]) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def short_tensor(name: str) -> str:
    return name.removesuffix(":0")


def feeds_of(view: View) -> dict[str, Any]:
    """The graph's example feeds, overlaid by random arrays, by uploaded ones, and by the link's own values.

    A `null` in the link leaves out an example feed. Inputs that a pass has removed are left out too.
    """
    from ...runtime.inputs import short_name

    feeds = {short_name(view.graph, name): value for name, value in view.graph.info.feeds.items()}
    arrays = drawn_feeds(view) | uploaded_feeds(view)
    feeds |= arrays
    for name, value in json_object(view, "feed").items():
        feeds[short_name(view.graph, name)] = (
            arrays.get(short_name(view.graph, name)) if value is None else value
        )
    return {name: value for name, value in feeds.items() if value is not None and not _is_removed(view, name)}


def _is_removed(view: View, tensor: str) -> bool:
    from ...runtime.inputs import node_of

    old, new, traits = (
        node_of(view.input_graph, tensor),
        node_of(view.graph, tensor),
        dialect_of(view.graph).traits,
    )
    return old is not None and (new is None or (traits(new).constant and not traits(old).constant))


def _comma_separated(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, (name.strip() for name in text.split(",")))))


def init_of(view: View) -> tuple[str, ...]:
    if view["init"]:
        return () if view["init"] == "none" else _comma_separated(view["init"])
    from ...runtime.borrowing import restores_variables

    graph, node = view.graph, view.graph.find("init")
    return (
        ("init",) if node and dialect_of(graph).traits(node).no_op and not restores_variables(graph) else ()
    )


def settings_of(view: View) -> "Settings":
    from ...runtime.borrowing import restores_variables
    from ...runtime.pruning import default_fetches
    from ...runtime.settings import Settings

    graph, init, choices = view.graph, init_of(view), json_object(view, "choose")
    if not all(type(branch) in (int, bool) for branch in choices.values()):
        raise PasslensError("`choose` in this link must give a branch number for each predicate")
    fetches = _comma_separated(view["fetch"]) or tuple(
        fetch
        for fetch in default_fetches(graph, restores_variables(graph))
        if fetch.removeprefix("^") not in init
    )
    given = (feeds_of(view), fetches, init, view.number("seed"), choices, _limit(view, graph))
    return Settings(*given, borrows=True, stops_at_nan=bool(view["nan"]))


def _limit(view: View, graph: Graph) -> int:
    least = _LEAST_FIRINGS_ON_ARRAYS if view["arrays"] or view["random"] else _LEAST_FIRINGS
    wanted = view.number("limit", least + _FIRINGS_PER_NODE * len(graph.by_id))
    return min(wanted, MOST_FIRINGS, limits.RUN_STEPS.value, limits.RECORDED_STEPS.value - 1)
