"""Saving the graph. Wherever that is offered, the user is told which stages the file includes."""

from collections.abc import Iterable
from typing import Any

import dash_mantine_components as dmc
from dash import html
from flask import Response

from ...dialects import dialect_of
from ...formats.registry import writers_for
from ...formats.tensorflow.container_writer import container_kind, download, export_notes, has_checkpoint
from ...formats.writing import to_bytes
from ...graph import Graph, Problem
from ...graph.wording import counted, listed, printable
from ...passes.engine.pipeline import PipelineResult
from ...passes.engine.presets import PRESETS, Preset, final_preset
from ...passes.engine.stage import Stage
from ...passes.outstanding import outstanding
from ...views.interface import Endpoint, interface_of
from ..shell.extensions import panel, route, slot
from ..shell.responses import attachment
from ..shell.view import View
from ..shell.widgets import button, downloads, facts, goes, hint, prose, section

MOST_WARNINGS = 8
MOST_NAMED = 16

_CONTAINERS = {"SavedModel": "SavedModel, zipped (.zip)", "MetaGraphDef": "MetaGraph (.meta)"}
_CONTAINER_CONTENTS = {
    "SavedModel": "The zip holds this stage's graph, with the model's signatures, variables and assets.",
    "MetaGraphDef": "The .meta file holds this stage's graph, with the saver and collections.",
}


def file_stem(view: View) -> str:
    """Never the name of the file that was opened, so that a download cannot be taken for it."""
    kind, _, sample = view.graph_key.partition(":")
    name = sample if kind == "sample" else view.source.title.partition(".")[0]
    return f"{name}.{shown.name if (shown := view.span or view.stage) else 'input'}"


def included_stages(view: View) -> str:
    """What a file of the graph on show holds, and what it does not."""
    included = [stage for stage in view.stages if stage.changes]
    sentences = [
        f"The file includes the changes of {_names(stage.name for stage in included)}."
        if included
        else "The file holds the graph as it was opened, with no stage's changes."
    ]
    if placed := len({node for stage in included for node in _moved_to_a_device(stage)}):
        sentences.append(f"These set the device of {counted(placed, 'node')}.")
    if view.stage and view.stage.failure:
        sentences.append(f"`{view.stage.name}` failed, so it is not included.")
    rewrites = (spec for spec in view.specs[view.stage_number :] if spec.definition.kind == "rewrite")
    if later := dict.fromkeys(f"{spec.whole.name}/…" if spec.whole else spec.name for spec in rewrites):
        sentences.append(f"Not included, because they come later: {_names(later)}.")
    return " ".join(sentences)


def _names(names: Iterable[str]) -> str:
    *others, last = [f"`{name}`" for name in names]
    if len(others) > MOST_NAMED:  # A folder of dumps.
        return f"{len(others) + 1:,} stages, from {others[0]} to {last}"
    return f"{', '.join(others)} and {last}" if others else last


def _moved_to_a_device(stage: Stage) -> Iterable[int]:
    return (new.id for old, new in stage.changes.changed.values() if new.device and new.device != old.device)


def _conversion(view: View) -> Preset | None:
    """The preset that the pipeline ends with, if that is chosen for the graph that it makes."""
    preset = final_preset(view.own_specs, view.input_graph)[0]
    return preset if preset and preset.converts else None


def menu_items(view: View) -> list[Any]:
    """For the Export menu."""
    shown = view.span or view.stage
    items: list[Any] = [
        dmc.MenuLabel(f"The graph after {printable(shown.name)}" if shown else "The graph"),
        html.P(prose(included_stages(view)), className="hint menu-note", id="export-contents"),
    ]
    if _conversion(view) and view.stage_number < len(view.specs) and not (view.stage and view.stage.failure):
        items.append(
            dmc.MenuItem(html.B("Save the converted graph instead…"), **goes(stage="end", dialog="save"))
        )
    for writer in writers_for(view.graph):
        suffix = writer.suffixes[0]
        items.append(dmc.MenuItem(f"{writer.title} ({suffix})", **downloads("graph", _suffix=suffix)))
    if title := _CONTAINERS.get(container_kind(view.graph)):
        items.append(dmc.MenuItem(f"{title}…", **goes(dialog="container")))
    return items


@slot("toolbar", order=10)
def save_converted(view: View) -> html.Button | None:
    is_done = view.stage and not view.stage.failure and view.stage_number == len(view.specs)
    if not (is_done and view.mode.name == "passes" and _conversion(view)):
        return None
    return button("Save…", goes(dialog="save") | {"id": "save"}, "primary")


def save_fixed(view: View) -> list[Any]:
    """A button that saves the fixes, without the default pipeline after them, which nobody asked for."""
    preset, earlier = final_preset(view.own_specs, view.input_graph)
    if preset is PRESETS["default"]:
        view = view.but(stage=min(view.stage_number, len(view.source.stages) + len(earlier)))
    stage = view.stage_number
    is_container = container_kind(view.graph) in _CONTAINERS
    props = goes(stage=stage, dialog="container") if is_container else downloads("graph", stage=stage)
    return [
        html.Div(
            button("Save the fixed graph", props | {"id": "save-fixed"}, "primary"), className="buttons-row"
        ),
        hint(*prose(included_stages(view))),
    ]


@panel("save", "Save the graph", "dialog")
def save_dialog(view: View) -> list[Any]:
    graph, writer, interface = view.graph, writers_for(view.graph)[0], interface_of(view.graph)
    # Variables have no values in a bare graph, so a model that still has some is best saved as it came.
    has_variables = any(dialect_of(graph).traits(node).weight for node in graph.nodes())
    container = _CONTAINERS.get(container_kind(graph)) if has_variables else None
    bare = downloads("graph", _suffix=writer.suffixes[0]) | {"id": "save-graph"}
    ends = {
        "Inputs": interface.inputs,
        "Outputs" if interface.is_declared else "Likely outputs": interface.outputs,
    }
    reporting = [s for s in view.stages if s.spec.definition.kind == "rewrite" or s is view.stage]
    result = PipelineResult(view.input_graph, list(view.stages))
    sections = (_warnings(f"Reported by {stage.name}", outstanding(result, stage)) for stage in reporting)
    warnings = list(filter(None, sections))
    return [
        html.P(prose(included_stages(view)), id="save-contents"),
        facts((title, _tensors(graph, endpoints)) for title, endpoints in ends.items()),
        *(warnings or [hint("No stage left a problem.")]),
        hint(f"A {writer.suffixes[0]} file does not hold the values of its variables.")
        if has_variables
        else None,
        html.Div(
            [
                button(f"Save as {container}…", goes(dialog="container"), "primary") if container else None,
                button(
                    f"Save as {writer.title} ({writer.suffixes[0]})", bare, "" if container else "primary"
                ),
            ],
            className="buttons-row",
        ),
    ]


def _tensors(graph: Graph, endpoints: list[Endpoint]) -> list[Any]:
    """By the names that a converter asks for."""
    names = [f"`{graph.tensor_name(each.output)}`" for each in endpoints[:MOST_NAMED]]
    return prose(listed(names, len(endpoints), most=MOST_NAMED) or "none")


def _warnings(title: str, problems: list[Problem]) -> html.Section | None:
    serious = [problem for problem in problems if problem.severity != "note"]
    lines: list[Any] = [
        html.P(prose(problem.message), className=f"message {problem.severity}")
        for problem in serious[:MOST_WARNINGS]
    ]
    if len(serious) > MOST_WARNINGS:
        lines.append(hint(f"And {len(serious) - MOST_WARNINGS:,} more."))
    return section(printable(title), *lines) if lines else None


@panel("container", "Write the model back", "dialog")
def container_dialog(view: View) -> list[Any]:
    """A dialog, so that what will be left out is said before the file is saved."""
    notes = export_notes(view.graph)
    kind = container_kind(view.graph)
    buttons = [
        button(f"Save the {_CONTAINERS[kind]}", downloads("container") | {"id": "save-container"}, "primary")
    ]
    if kind == "MetaGraphDef" and has_checkpoint(view.graph):
        props = downloads("container", _checkpoint=True) | {"id": "save-with-checkpoint"}
        buttons.append(button("Save it with its checkpoint (.zip)", props))
    return [
        html.P(_CONTAINER_CONTENTS[kind]),
        html.P(prose(included_stages(view))),
        *(html.P(prose(note.message), className="message warning") for note in notes),
        html.Div(buttons, className="buttons-row"),
    ]


@route("graph")
def graph_file(view: View) -> Response:
    suffixes = [writer.suffixes[0] for writer in writers_for(view.graph)]
    name = file_stem(view) + (view["_suffix"] if view["_suffix"] in suffixes else suffixes[0])
    return attachment(name, to_bytes(view.graph, name), note=included_stages(view))


@route("container")
def container_file(view: View) -> Response:
    suffix, content = download(view.graph, "model" if view["_checkpoint"] else "")
    return attachment(file_stem(view) + suffix, content, note=included_stages(view))
