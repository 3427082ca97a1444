"""The numbers that describe a tensor, and the frame for its charts."""

from typing import TYPE_CHECKING, Any

from dash import dcc, html

from ...graph.wording import counted, printable
from ...views.charts.style import CHART_CONFIG
from ..shell.widgets import facts

if TYPE_CHECKING:
    from ...runtime.summaries import Change, Summary

_LONGEST_TEXT = 40


def element_text(value: Any, digits: int = 6) -> str:
    item = value.item() if hasattr(value, "item") else value
    if isinstance(item, bytes):
        return printable(item[:_LONGEST_TEXT].decode(errors="backslashreplace")) + "…" * (
            len(item) > _LONGEST_TEXT
        )
    return f"{item:.{digits}g}" if isinstance(item, float | complex) else str(item).lower()


def summary_facts(summary: "Summary") -> html.Dl:
    rows: list[tuple[str, Any]] = [("shape", f"{summary!r}, {counted(summary.size, 'element')}")]
    if summary.mean is not None:
        spread = {"minimum": summary.minimum, "maximum": summary.maximum, "mean": summary.mean}
        note = " (magnitude)" * (summary.dtype.kind == "c") or " (finite)" * bool(
            summary.nans or summary.infinities
        )
        rows += [(name, element_text(value) + note) for name, value in spread.items()]
    if summary.dtype.kind in "fc":
        counts = {"NaN": summary.nans, "infinite": summary.infinities}
        rows += [(name, html.B(f"{n:,}", className="not-finite") if n else "0") for name, n in counts.items()]
    if summary.dtype.kind in "biufc":
        rows.append(("zeros", f"{summary.zeros:,}"))
    return facts(rows)


def change_facts(change: "Change", size: int) -> html.Dl:
    rows = [("changed", f"{change.changed:,} of {counted(size, 'element')}")]
    if change.position is not None:
        step = f"{element_text(change.old, 9)} → {element_text(change.new, 9)}"
        if change.largest is not None:
            rows.append(("largest change", element_text(change.largest)))
        rows.append(("first at" if change.largest is None else "at", f"{list(change.position)}: {step}"))
    return facts(rows)


def chart(name: str, figure: dict[str, Any], height: int) -> html.Div:
    """A click on a point whose `customdata` holds URL parameters sets them."""
    graph = dcc.Graph(
        id={"tensor-chart": name}, figure=figure, config=CHART_CONFIG, style={"height": f"{height}px"}
    )
    marked: Any = {"data-chart": name}
    return html.Div(graph, className="tensor-chart", **marked)
