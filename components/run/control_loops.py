"""The switch that leaves out a partitioned graph's control loops, to show the deadlock that they prevent."""

from dash import html

from ...graph import Graph
from ...passes.engine.specs import spell_spec
from ..shell.view import View
from ..shell.widgets import button, goes, pressed

_OPTION, _OFF = "control_loops", "off"


def _spans_devices(graph: Graph) -> bool:
    return len({node.device for node in graph.by_id.values()}) > 1


def control_loops_switch(view: View) -> html.Button | None:
    """It sets every pass that has the option, and shows how the run of the last stage ends."""
    specs = view.own_specs
    chosen = [dict(spec.settings).get(_OPTION) for spec in specs if _OPTION in spec.definition.options]
    if not (chosen and view.graph.cached(_spans_devices)):
        return None
    is_off, texts = _OFF in chosen, []
    for spec in specs:
        if _OPTION in spec.definition.options:
            others = {key: text for key, text in spec.settings if key != _OPTION}
            texts.append(spell_spec(spec.name, others if is_off else others | {_OPTION: _OFF}))
        elif str(spec):
            texts.append(str(spec))
    shows = goes(passes=" ".join(texts), stage="end", mode="run", step="end", sel=None, reveal=None)
    about = "Partition the graph with no control loops, and run it. A loop on two devices then hangs."
    return button("Without control loops", shows | pressed(is_off) | {"title": about})
