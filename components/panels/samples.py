"""The gallery of samples."""

from dash import html

from ...teaching.samples import DUMP_SAMPLES, SAMPLES
from ..shell.extensions import panel
from ..shell.view import View
from ..shell.widgets import current, goes, prose


def _is_offered(view: View) -> bool:
    return view.graph_key.startswith("sample:") or view["explore"] == "samples"


@panel("samples", "Samples", "explore", shown=_is_offered, order=10)
def samples(view: View) -> list[html.Button]:
    return [
        html.Button(
            [html.B(sample.title), html.Span(prose(sample.sentence))],
            className="choice",
            **goes(graph=f"sample:{name}"),
            **current(view.source.key == ("sample", name)),
        )
        for name, sample in (*SAMPLES.items(), *DUMP_SAMPLES.items())
    ]
