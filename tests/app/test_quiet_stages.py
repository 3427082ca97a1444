"""A pass that expands to many stages, as other tools' optimizers do, in the pipeline list."""

import json
import re

import pytest
from plotly.io.json import to_json_plotly

from passlens.components.panels.pipeline import insertion_point
from passlens.components.shell import extensions
from passlens.components.shell.dash_app import import_components
from passlens.components.shell.view import View
from passlens.components.shell.workspace import Workspace
from passlens.passes.engine import rewrite
from passlens.passes.engine.registry import Pass

import_components()


@pytest.fixture
def view():
    def stage(number):
        def run(ctx):
            if number == 3:
                ctx.graph.update(0, name="renamed")

        return Pass(f"many/{number}", "rewrite", "", run, {}, is_quiet=True)

    @rewrite("many", expand=lambda whole, level: tuple(map(stage, range(1, 7))))
    def many(ctx, level: int = 1):
        """Six stages."""

    return View({"graph": "sample:tour", "passes": "loops many{level=2} frames", "stage": 4}, Workspace())


def rendered(name, view):
    return to_json_plotly(extensions.panels[name].render(view))


def test_only_the_stages_that_did_something_are_listed_and_visited(view):
    assert "3 stages not run" in rendered("pipeline", view)
    assert extensions.routes["finish"](view)["listed"] == [0, 1, 4, 8]
    text = rendered("pipeline", view.but())
    assert re.findall(r'"children":"many\\u002f(\d)"', text) == ["3"]
    assert "no change in 5 stages" in text


def test_the_tools_act_on_the_whole_pass(view):
    text = rendered("pipeline", view)
    found = (json.loads(json.loads(each)) for each in re.findall(r'"data-go":("(?:[^"\\]|\\.)*")', text))
    targets = {(each.get("passes"), each.get("stage")) for each in found}
    assert {
        ("many{level=2} loops frames", 3),
        ("loops frames many{level=2}", 5),
        ("loops frames", 2),
    } <= targets
    assert insertion_point(view) == 7
    assert '"value":"2"' in rendered("options", view.but(dialog="options:1"))
