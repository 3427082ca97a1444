"""What the charts share."""

import html
from typing import Any

from ...graph.wording import printable

Figure = dict[str, Any]

CHART_CONFIG: Any = {"displayModeBar": False, "responsive": True}


def plotly_text(words: str) -> str:
    """Plotly reads a subset of HTML in every label."""
    return html.escape(printable(words), quote=False)


def chart_layout(**settings: Any) -> Figure:
    return {
        "margin": {"l": 8, "r": 8, "t": 4, "b": 20},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "font": {"size": 11},
        "legend": {"orientation": "h", "x": 1, "xanchor": "right", "y": 1, "yanchor": "bottom"},
        "showlegend": True,
        **settings,
    }
