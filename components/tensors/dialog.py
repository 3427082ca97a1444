"""The dialog that shows one tensor: its numbers, its histogram and a slice, with a download."""

from typing import TYPE_CHECKING, Any

import dash_mantine_components as dmc
from dash import ALL, Dash, Input, html
from flask import Response

from ...graph import PasslensError
from ...graph.wording import printable
from ..run.parameters import PARAMETERS
from ..shell.callbacks import navigate
from ..shell.extensions import panel, route, setup
from ..shell.responses import attachment
from ..shell.view import View
from ..shell.widgets import button, downloads, error_text, goes, hint, label, named, section
from .subjects import Subject, address_and_slice, subject_of
from .summary import chart, element_text, summary_facts

if TYPE_CHECKING:
    from ...views.slices import Plane, Slicing

_LONGEST_SIDE = 256
_TABLE_ROWS, _TABLE_COLUMNS = 16, 8


@panel("tensor", "Tensor", "dialog", uses=PARAMETERS)
def tensor_panel(view: View) -> html.Div:
    # Imported lazily, since the first picture should not wait for NumPy.
    from ...runtime.summaries import summarise
    from ...views.charts.tensors import histogram_figure

    subject = subject_of(view)
    summary = summarise(subject.array)
    histogram = None
    if summary.mean is not None and summary.size > 1:
        histogram = chart("histogram", histogram_figure(subject.array, summary), 140)
    title = html.H2(printable(subject.name), className="node-title")
    children = [
        html.Div([title, button("Download .npy", downloads("tensor"))], className="tensor-title"),
        *subject.above,
        html.Div([summary_facts(summary), histogram], className="tensor-overview"),
        _slice_section(view, subject) if summary.size else None,
        *subject.below,
    ]
    return html.Div(children, id="tensor")


def _slice_section(view: View, subject: Subject) -> html.Section:
    from ...views.charts.tensors import heat_map_figure
    from ...views.slices import Slicing

    array, (address, text) = subject.array, address_and_slice(view)
    slicing, complaint = Slicing.parse("", array.shape), None
    if subject.of_interest:
        slicing = slicing.through(subject.of_interest)
    try:
        slicing = Slicing.parse(text, array.shape) if text else slicing
    except PasslensError as error:
        complaint = error_text(error)
    plane = slicing.plane(array, _LONGEST_SIDE)
    rows, columns = plane.values.shape
    is_small = rows <= _TABLE_ROWS and columns <= _TABLE_COLUMNS
    shown = (
        _table(plane) if is_small or array.dtype == object else chart("slice", heat_map_figure(plane), 260)
    )
    is_cut = plane.is_thinned or (array.dtype == object and not is_small)
    return section(
        "Values",
        _slice_tools(address, slicing) if array.size > 1 else None,
        complaint,
        shown,
        hint("Not every element is shown. Narrow the slice with a range, such as 0:8.") if is_cut else None,
    )


def _slice_tools(address: str, slicing: "Slicing") -> html.Div:
    marked: Any = {"data-slice-of": address} | named("Slice, as in NumPy")
    tools: list[Any] = [dmc.TextInput(value=str(slicing), size="xs", spellCheck=False, **marked)]
    for axis, (part, size) in enumerate(zip(slicing.parts, slicing.shape, strict=True)):
        if isinstance(part, int) and size > 1:
            back, forth = (
                button(sign, goes(dialog=f"tensor:{address}:{slicing.moved(axis, by)}") | label(about))
                for sign, by, about in (
                    ("‹", -1, f"Back on axis {axis}"),
                    ("›", 1, f"Forward on axis {axis}"),
                )
            )
            tools.append(
                html.Span([back, f"axis {axis}: {part} of 0–{size - 1}", forth], className="stepper")
            )
    return html.Div(tools, className="tensor-tools")


def _table(plane: "Plane") -> html.Table:
    head = html.Tr([html.Th(), *map(html.Th, plane.columns[:_TABLE_COLUMNS])])
    rows = [
        html.Tr([html.Th(position), *(html.Td(element_text(item, 5)) for item in row[:_TABLE_COLUMNS])])
        for position, row in zip(plane.rows[:_TABLE_ROWS], plane.values, strict=False)
    ]
    return html.Table([html.Thead(head), html.Tbody(rows)], className="tensor-table")


@route("tensor")
def download_tensor(view: View) -> Response:
    from ...runtime.array_files import npy_bytes

    subject = subject_of(view)
    return attachment(f"{subject.name}.npy", npy_bytes(subject.array))


@setup
def follow_clicks(app: Dash) -> None:
    app.clientside_callback(
        """() => {
            const {no_update, callback_context} = window.dash_clientside;
            return callback_context.triggered[0]?.value?.points?.[0].customdata ?? no_update;
        }""",
        navigate(),
        Input({"tensor-chart": ALL}, "clickData"),
        prevent_initial_call=True,
    )
