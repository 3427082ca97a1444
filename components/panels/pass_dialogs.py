"""The dialogs that add a pass and set its options."""

from collections.abc import Sequence
from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Dash, Input, Output, State, ctx, html, no_update

from ...graph import PasslensError
from ...passes.engine.options import REQUIRED, Option
from ...passes.engine.presets import final_preset
from ...passes.engine.registry import Pass, catalogue, load_entry_points
from ...passes.engine.specs import members_of, parse_pipeline, read_spec, spell_spec
from ...views.debugger.timeline import is_number
from ..shell.callbacks import navigate
from ..shell.extensions import panel, setup
from ..shell.view import View
from ..shell.widgets import button, error_text, goes, hint, named, prose, section
from .pipeline import insertion_point, whole_passes, with_whole_pass

# The first is for content that arrives after the dialog has opened, and the second for the other order.
_TAKES_FOCUS: Any = {"autoFocus": True, "data-autofocus": True}


@panel("add", "Add a pass", "dialog")
def add_pass(view: View) -> list[Any]:
    failures = load_entry_points()
    groups: dict[str, list[Any]] = {"Analyses": [], "Rewrites": [], "Several passes in one": []}
    for name, entry in sorted(catalogue().items()):
        if not all(member.applies_to(view.graph) for member in members_of(name)):
            continue
        kind = ("Analyses" if entry.kind == "analysis" else "Rewrites") if isinstance(entry, Pass) else None
        groups[kind or "Several passes in one"].append(_choice(view, name, entry.summary))
    earlier = view.specs[: len(view.source.stages) + insertion_point(view)]
    after = earlier[-1].name if earlier else view.source.first_name
    return [
        dmc.TextInput(
            id="choice-filter",
            placeholder="Type to filter, and press Enter to add",
            inputProps=_TAKES_FOCUS,
            **named("Filter the passes"),
        ),
        hint(*prose(f"It goes after `{after}`.")),
        *(error_text(failure) for failure in failures),
        *(section(title, *choices) for title, choices in groups.items() if choices),
    ]


def _choice(view: View, name: str, summary: str) -> html.Button:
    members, at = members_of(name), insertion_point(view)
    if any(option.default is REQUIRED for member in members for option in member.options.values()):
        action = goes(dialog=f"options:{name}")
    else:
        specs = [*view.own_specs[:at], name, *view.own_specs[at:]]
        action = goes(**with_whole_pass(view, specs, at + len(members) - 1))
    return html.Button([html.B(name), html.Span(prose(summary))], className="choice", **action)


def _subject(view: View) -> tuple[str, dict[str, str], slice]:
    """The pass being set up, its settings so far, and the part of the pipeline that it will replace.

    `dialog=options:2` edits the pass at that position, and `dialog=options:pin` adds one;
    `dialog=options:pin{dim=batch}` does so with a field filled in.
    """
    which = view["dialog"].partition(":")[2]
    for span in whole_passes(view):
        if is_number(which) and int(which) in span:
            spec = view.own_specs[span.start].whole or view.own_specs[span.start]
            return spec.name, dict(spec.settings), slice(span.start, span.stop)
    name, settings = read_spec(which)
    return name, settings, slice(insertion_point(view), insertion_point(view))


def _options(name: str) -> dict[str, Option]:
    return {key: option for member in members_of(name) for key, option in member.options.items()}


def _default_text(option: Option) -> str:
    if option.default in (REQUIRED, None):
        return ""
    if option.type is tuple:
        return ",".join(option.default)
    return str(option.default).lower() if option.type is bool else str(option.default)


@panel("options", "Options", "dialog")
def pass_options(view: View) -> list[Any]:
    name, settings, _ = _subject(view)
    options = _options(name)
    focused = next((key for key, text in settings.items() if not text), next(iter(options), None))
    fields = [
        _field(option, settings.get(key, _default_text(option)), key == focused)
        for key, option in options.items()
    ]
    return [
        html.P([html.B(name), ": ", *prose(catalogue()[name].summary)]),
        dmc.Stack(fields, gap="sm"),
        html.Div(id="options-error"),
        html.Div(button("Apply", {"id": "options-apply"}, "primary"), className="buttons-row"),
    ]


def _choices(option: Option) -> Sequence[str]:
    return ("true", "false") if option.type is bool else option.choices or ()


def _field(option: Option, text: str, is_focused: bool) -> Any:
    shared: dict[str, Any] = {"label": option.name, "description": prose(option.help), "value": text}
    if choices := _choices(option):
        return dmc.Select(id={"option": option.name}, data=list(choices), allowDeselect=False, **shared)
    if is_focused:
        shared["inputProps"] = _TAKES_FOCUS
    # Without `debounce`, Enter can overtake the last letters typed.
    shared |= {"debounce": True, "required": option.default is REQUIRED}
    return dmc.TextInput(id={"option": option.name}, **shared)


@setup
def connect_options(app: Dash) -> None:
    @app.callback(
        navigate(),
        Output("options-error", "children"),
        Input("options-apply", "n_clicks"),
        Input({"option": ALL}, "n_submit"),
        State({"option": ALL}, "value"),
        State("state", "data"),
        prevent_initial_call=True,
    )
    def apply_options(
        clicks: int | None, enters: list[int | None], texts: list[str | None], state: dict[str, str]
    ) -> tuple[Any, Any]:
        if not clicks and not any(enters):
            return no_update, no_update
        view = View(state)
        name, _, replaced = _subject(view)
        if isinstance(ctx.triggered_id, dict) and _choices(_options(name)[ctx.triggered_id["option"]]):
            return no_update, no_update  # In a list, Enter only picks an entry.
        typed = zip(_options(name).values(), texts, strict=True)
        settings = {option.name: text for option, text in typed if text and text != _default_text(option)}
        specs = list(view.own_specs)
        try:
            specs[replaced] = added = parse_pipeline(spell_spec(name, settings))
        except PasslensError as error:
            return no_update, error_text(error)
        # Options that let a conversion go on lead to its result.
        preset = final_preset(specs, view.input_graph)[0]
        goes_on = preset and preset.converts and view.stage and view.stage.failure
        changes = with_whole_pass(view, specs, replaced.start + len(added) - 1)
        return changes | ({"stage": "end"} if goes_on else {}), None
