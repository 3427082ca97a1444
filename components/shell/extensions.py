"""How a module joins the app. Every module under `components/` is imported, so decorating is enough."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from .view import Mode, View, modes, source_kinds

if TYPE_CHECKING:
    from dash import Dash

F = TypeVar("F", bound=Callable[..., Any])

Dock = Literal["header", "toolbar", "main", "explore", "inspect", "detail", "bottom", "dialog"]
"""Left column: main above explore. Right column: inspect above detail. Bottom is under the panes."""


@dataclass(frozen=True)
class Panel:
    name: str
    title: str
    dock: Dock
    render: Callable[[View], Any]
    uses: tuple[str, ...]
    shown: Callable[[View], bool]
    badge: Callable[[View], str]
    order: int
    analyses: bool


panels: dict[str, Panel] = {}
routes: dict[str, Callable[[View], Any]] = {}
setups: list[Callable[["Dash"], None]] = []
_slots: dict[str, list[tuple[int, Callable[..., Any]]]] = defaultdict(list)


def panel(
    name: str,
    title: str,
    dock: Dock,
    *,
    uses: tuple[str, ...] = (),
    shown: Callable[[View], bool] = lambda _: True,
    badge: Callable[[View], str] = lambda _: "",
    order: int = 50,
    analyses: bool = False,
) -> Callable[[F], F]:
    """`render(view)` gives Dash children. The shown panels of a dock are its tabs, by `order`.

    The open one is rendered again when the graph, pipeline, stage, or a URL parameter in `uses` changes.
    `shown` and `badge` run on every change of state, so they must be quick.
    One that `analyses` the whole graph and is open from the start asks first, if the graph is huge.
    """

    def add(render: F) -> F:
        panels[name] = Panel(
            name, title, dock, render, (*uses, *["analyse"] * analyses), shown, badge, order, analyses
        )
        return render

    return add


def add_mode(mode: Mode) -> None:
    modes[mode.name] = mode


def source_kind(kind: str) -> Callable[[F], F]:
    """`resolve(view, rest)` gives the Source for `graph=<kind>:<rest>`. It runs on every request."""
    return lambda resolve: _put(source_kinds, kind, resolve)


def route(name: str) -> Callable[[F], F]:
    """`handle(view)` answers `api(name, extra)` in the page, with JSON data or a Flask response."""
    return lambda handle: _put(routes, name, handle)


def setup(function: F) -> F:
    """`function(app)` adds Dash callbacks or Flask routes to each new app."""
    setups.append(function)
    return function


def slot(name: str, order: int = 50) -> Callable[[F], F]:
    """Add children to a place in another module's panel. Return None to add nothing."""

    def add(render: F) -> F:
        _slots[name].append((order, render))
        _slots[name].sort(key=lambda entry: entry[0])
        return render

    return add


def fill(name: str, *args: Any) -> list[Any]:
    """What other modules have put in a slot."""
    children = []
    for _, render in _slots[name]:
        child = render(*args)
        children += child if isinstance(child, list) else [] if child is None else [child]
    return children


def _put(registry: dict[str, Any], name: str, function: F) -> F:
    registry[name] = function
    return function
