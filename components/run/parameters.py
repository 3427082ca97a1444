"""A run's settings, as the URL spells them."""

import json
from typing import TYPE_CHECKING, Any

from ...graph import Graph, PasslensError, limits
from ...graph.graph import split_tensor_name
from ..shell.view import View

if TYPE_CHECKING:
    from ...runtime.settings import Settings

PARAMETERS = ("feed", "fetch", "init", "seed", "choose", "limit", "example")

MOST_FIRINGS = 500_000
"""A recorded firing takes about 2 KB, so a link cannot ask for more than this."""
_LEAST_FIRINGS, _FIRINGS_PER_NODE = 10_000, 3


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
    """The graph's own example feeds, overlaid by the link's. Inputs that a pass has removed are left out."""
    graph = view.graph
    given = (*graph.info.feeds.items(), *json_object(view, "feed").items())
    feeds = {short_tensor(name): value for name, value in given}
    return {name: value for name, value in feeds.items() if value is not None and not _is_removed(view, name)}


def _is_removed(view: View, tensor: str) -> bool:
    name, _ = split_tensor_name(tensor)
    old, new = view.input_graph.find(name), view.graph.find(name)
    return old is not None and (new is None or new.op == "Const" != old.op)


def listed(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, (name.strip() for name in text.split(",")))))


def init_of(view: View) -> tuple[str, ...]:
    if view["init"]:
        return () if view["init"] == "none" else listed(view["init"])
    node = view.graph.find("init")
    return ("init",) if node and node.op == "NoOp" else ()


def settings_of(view: View) -> "Settings":
    from ...runtime.pruning import default_fetches
    from ...runtime.settings import Settings

    graph, init, choices = view.graph, init_of(view), json_object(view, "choose")
    if not all(type(branch) in (int, bool) for branch in choices.values()):
        raise PasslensError("`choose` in this link must give a branch number for each predicate")
    fetches = listed(view["fetch"]) or tuple(
        fetch for fetch in default_fetches(graph) if fetch.removeprefix("^") not in init
    )
    return Settings(feeds_of(view), fetches, init, view.number("seed"), choices, _limit(view, graph))


def _limit(view: View, graph: Graph) -> int:
    wanted = view.number("limit", _LEAST_FIRINGS + _FIRINGS_PER_NODE * len(graph.by_id))
    return min(wanted, MOST_FIRINGS, limits.RUN_STEPS.value, limits.RECORDED_STEPS.value - 1)
