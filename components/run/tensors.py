"""The tensors of a run: their summaries beside the picture, and each in full in the tensor dialog."""

import bisect
from typing import TYPE_CHECKING, Any

from dash import html

from ...graph.cache import SharedCache
from ..shell.activity import current_activity
from ..shell.view import View
from ..shell.widgets import button, goes, label, link, section
from ..tensors.subjects import Subject, address_and_slice, looks_at, tensor_dialog, tensor_kind
from ..tensors.summary import chart, summary_facts
from .reasons import value_text
from .recording import Recording, recording_of

if TYPE_CHECKING:
    from ...runtime.trace import Firing

_KEPT_BYTES = 2**27
_recomputed: SharedCache[Any] = SharedCache(_KEPT_BYTES, lambda value: 4096 + getattr(value, "nbytes", 0))


def can_look_at(value: Any) -> bool:
    """A variable counts if it has numbers at the end of the run."""
    from ...runtime.summaries import Summary
    from ...runtime.values import content_of, is_array

    return type(value) is Summary or is_array(content_of(value))


def value_link(value: Any, firing: "Firing | None", port: int) -> Any:
    """A value in short, which opens in full if it is a tensor."""
    text = value_text(value)
    if firing is None or not can_look_at(value) or getattr(value, "shape", None) == ():
        return text
    return link(text, looks_at("run", firing.number, port))


def _first_tensor(firing: "Firing") -> int | None:
    return next((port for port, value in enumerate(firing.outputs or ()) if can_look_at(value)), None)


def _with_values(recording: Recording, node: int, port: int) -> "list[Firing]":
    firings = recording.trace.by_node.get(node, ())
    return [
        each for each in firings if port < len(each.outputs or ()) and can_look_at((each.outputs or ())[port])
    ]


def _iteration(firing: "Firing") -> str:
    from ...runtime.tokens import trips

    return ".".join(map(str, trips(firing.tag)))


def tensor_section(recording: Recording, firings: "list[Firing]", done: int) -> list[Any]:
    """The node's latest value, and a chart of it by iteration. `done` of `firings` have happened."""
    from ...runtime.summaries import Summary

    nearest = (*reversed(firings[:done]), *firings[done:])
    firing = next((each for each in nearest if _first_tensor(each) is not None), None)
    if firing is None or (port := _first_tensor(firing)) is None:
        return []
    value, iteration = (firing.outputs or ())[port], _iteration(firing)
    summary = _summary(value)
    look = html.Div(button("Look at it", looks_at("run", firing.number, port)), className="buttons-row")
    is_tensor = type(value) is Summary or summary is None or summary.size > 1
    title = f"Tensor in iteration {iteration}" if iteration else "Tensor"
    latest = section(title, summary and summary_facts(summary), look) if is_tensor else None
    return [latest, _iterations_chart(recording, firing, port, None)]


def _summary(value: Any) -> Any:
    from ...runtime.summaries import Summary, summarise
    from ...runtime.values import is_array

    return value if type(value) is Summary else summarise(value) if is_array(value) else None


def _iterations_chart(
    recording: Recording, firing: "Firing", port: int, slicing: str | None
) -> html.Section | None:
    """In the dialog, which has a `slicing`, a click also opens the value of that iteration."""
    from ...views.charts.tensors import Point, iterations_figure

    def point(each: "Firing") -> Point:
        go: dict[str, Any] = {"step": recording.trace.step_of(each.number)}
        if slicing is not None:
            go["dialog"] = tensor_dialog("run", each.number, port, slicing)
        return Point(_iteration(each), _summary((each.outputs or ())[port]), go)

    firings = _with_values(recording, firing.node.id, port)
    own = _summary((firing.outputs or ())[port])
    if len(firings) < 2 or not _iteration(firing) or own is None or own.dtype == object:
        return None
    points = [each for each in map(point, firings) if each.summary]
    current = firings.index(firing) if len(points) == len(firings) else None
    name = "iterations" if slicing is None else "dialog-iterations"
    is_scalar = all(each.summary.size == 1 for each in points)
    title = "Value by iteration" if is_scalar else "Minimum, mean and maximum by iteration"
    return section(title, chart(name, iterations_figure(points, current), 120))


@tensor_kind("run")
def value_in_run(view: View, number: int, port: int) -> Subject | None:
    import numpy as np

    from ...runtime.values import is_array

    recording = recording_of(view)
    firing = recording.trace.firings[number] if number < len(recording.trace.firings) else None
    firings = _with_values(recording, firing.node.id, port) if firing else []
    if firing is None or firing not in firings:
        return None
    value = (firing.outputs or ())[port]
    if not is_array(value):
        current_activity().begin("Running the graph again")
        value = _recomputed.get((recording.identity, number, port), lambda: recording.value_at(number, port))
    if not is_array(value):
        return None
    slicing, name = address_and_slice(view)[1], firing.node.name + f":{port}" * bool(port)
    above = (_iteration_buttons(recording, firings, firing, port, slicing),) if len(firings) > 1 else ()
    return Subject(name, np.asarray(value), above, (_iterations_chart(recording, firing, port, slicing),))


def _iteration_buttons(
    recording: Recording, firings: "list[Firing]", firing: "Firing", port: int, slicing: str
) -> html.Div:
    at = bisect.bisect_left(firings, firing.number, key=lambda each: each.number)

    def moves(sign: str, to: int, about: str) -> html.Button:
        if not 0 <= to < len(firings):
            return button(sign, label(about) | {"disabled": True})
        number = firings[to].number
        step, dialog = recording.trace.step_of(number), tensor_dialog("run", number, port, slicing)
        return button(sign, goes(step=step, dialog=dialog) | label(about))

    place = f"iteration {_iteration(firing)}" if _iteration(firing) else f"call {at + 1}"
    steps = [moves("‹", at - 1, "Previous iteration"), place, moves("›", at + 1, "Next iteration")]
    return html.Div(steps, className="stepper")
