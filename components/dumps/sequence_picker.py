"""Chooses among the graphs and sequences that one file or folder holds."""

import dash_mantine_components as dmc
from dash import Dash, Input

from ...graph.wording import counted
from ...passes.dumps.sequences import GraphSequence
from ..shell.extensions import setup, slot
from ..shell.view import View
from ..shell.widgets import picker

_PICKER = "sequence-picker"


def sequences_beside(view: View, graph_key: str) -> dict[str, GraphSequence]:
    """What was opened together with a graph, itself included, by the value of `graph` that names each."""
    kind, _, rest = graph_key.partition(":")
    bundle = rest.partition("/")[0]
    found = view.workspace.files.sequences(bundle) if kind == "file" else []
    return {f"file:{bundle}" + (f"/{each.name}" if index else ""): each for index, each in enumerate(found)}


@slot("header")
def sequence_picker(view: View) -> dmc.Select | None:
    sequences = sequences_beside(view, view.graph_key)
    if len(sequences) < 2:
        return None
    position = [sequence.name for sequence in sequences.values()].index(view.source.title)
    return picker(
        "Graph or sequence",
        {key: _describe(sequence) for key, sequence in sequences.items()},
        620,
        id=_PICKER,
        placeholder=f"{position + 1} of {len(sequences):,} graphs",  # The menu beside it has the name.
        # Dash updates it in place, so it would keep the last choice and hide the placeholder.
        value=None,
        searchValue="",
        className="sequence-picker",
        w=140,
    )


@setup
def open_the_chosen(app: Dash) -> None:
    # Not bound to the parameter: the picker has no value while it is idle, which would close the graph.
    script = "graph => { if (graph) window.passlens.go({graph, stage: 'start'}); }"
    app.clientside_callback(script, Input(_PICKER, "value"), prevent_initial_call=True)


def _describe(sequence: GraphSequence) -> str:
    stages = f" ({counted(sequence.dump_count, 'stage')})" if sequence.dump_count > 1 else ""
    return sequence.name + stages
