"""Panels, rendered without a browser."""

import pytest
from plotly.io.json import to_json_plotly

from passlens.components.fixing.origins import nearest_edit
from passlens.components.shell import extensions
from passlens.components.shell.dash_app import import_components
from passlens.components.shell.view import View
from passlens.components.shell.workspace import Workspace
from passlens.graph import PasslensError
from support.reference import ROOT

WORKSPACE = Workspace()
import_components()


def rendered(name, **state):
    return to_json_plotly(extensions.panels[name].render(View(state, WORKSPACE)))


@pytest.mark.parametrize("value", ["-1", "9" * 30, "x:y,-,3-", "²", '{"x": []}'])
def test_nonsense_in_a_url_is_no_internal_error_in_any_panel(value):
    for name, panel in extensions.panels.items():
        states = [{each: value} for each in panel.uses]
        for state in [*states, {"dialog": f"{name}:{value * 200}"}]:
            view = View({"mode": "run" if "feed" in panel.uses else "", "sel": 1, **state}, WORKSPACE)
            try:
                assert not panel.shown(view) or panel.render(view) is not None
            except PasslensError as error:
                assert "\n" not in str(error)


def test_repair_is_offered_once_and_the_fixed_graph_can_be_saved():
    broken = {"graph": "sample:lost_anchor", "problem": 0}
    before, after = (rendered("problems", passes=passes, **broken) for passes in ("none", "repair"))
    assert ('"Repair"' in before, "save-fixed" in before) == (True, False)
    assert ('"Repair"' in after, "save-fixed" in after) == (False, True)


def test_a_graph_that_is_refused_has_no_charts_and_says_why_nothing_fired():
    state = {"graph": "sample:lost_anchor", "mode": "run", "stage": 0, "sel": 1}
    assert not extensions.panels["timeline"].shown(View(state, WORKSPACE))
    assert "refused" in rendered("values", **state)


@pytest.mark.parametrize(("sample", "is_shown"), [("tour", True), ("counting_loop", False)])
def test_a_loops_own_test_is_not_offered_for_pinning(sample, is_shown):
    view = View({"graph": f"sample:{sample}", "stage": 0}, WORKSPACE)
    assert extensions.panels["predicates"].shown(view) == is_shown


def test_a_fault_is_traced_upstream_to_the_nearest_edit():
    stage = View({"graph": "sample:lost_anchor", "passes": "repair"}, WORKSPACE).stage
    [edited] = stage.changes.changed
    assert nearest_edit(stage, [stage.after.find("out0").id]) == edited
    source = next(node for node in stage.after.nodes() if node.op == "Placeholder")
    assert nearest_edit(stage, [source.id]) is None


@pytest.mark.parametrize(
    ("passes", "remedy"),
    [
        ("none", '"Repair"'),
        ("repair", "Pin a predicate"),
        ("pin{tensor=is_training:0 value=true}", '"Repair"'),
    ],
)
def test_a_frozen_update_gets_the_remedy_that_is_left(passes, remedy):
    workspace = Workspace()
    workspace.files.add_named([ROOT / "docs" / "examples" / "frozen.pbtxt"])
    view = View({"passes": passes, "stage": "end", "problem": 0}, workspace)
    assert remedy in to_json_plotly(extensions.panels["problems"].render(view))
