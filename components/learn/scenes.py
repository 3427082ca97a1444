"""Turns what a lesson asks to show into URL parameters, and its questions into answers."""

import json
from collections.abc import Mapping
from typing import Any

from ...graph import PasslensError
from ...teaching.course.lesson import Question, Scene
from ...teaching.course.measures import MEASURES, Subject
from ..shell.ids import spell_ids
from ..shell.view import View
from .playground import plays
from .programs import GRAPH


def graph_of(scene: Scene) -> str:
    """The value of the parameter `graph`."""
    return f"sample:{scene.sample}" if scene.sample else GRAPH


def _opens(scene: Scene, passes: str) -> dict[str, Any]:
    return plays(scene.program, scene.form, passes or "none") | {"graph": graph_of(scene)}


def _view_after(view: View, scene: Scene, passes: str) -> View:
    """The view of a scene's graph after the last of `passes`."""
    return View(_opens(scene, passes) | {"stage": "end"}, view.workspace)


def parameters_of(view: View, scene: Scene) -> dict[str, Any]:
    target = _view_after(view, scene, scene.passes)
    selection = spell_ids(target.graph.tensor(str(name)).node for name in scene.select)
    parameters = _opens(scene, scene.passes) | {
        "stage": target.stage_number,
        "mode": "run" if scene.run else None,
        "feed": json.dumps(scene.feeds, default=str) if scene.feeds else None,
        "group": scene.group or None,
        "sel": selection or None,
        "reveal": selection or None,
        "simple": None,
        "charts": None if scene.charts else "off",
        "right": not scene.details,
    }
    if scene.step:
        parameters["step"] = _step(View(parameters | {"step": 0}, view.workspace), scene.step)
    return parameters


def answer_to(view: View, scene: Scene, question: Question) -> str:
    target = _view_after(view, scene, question.passes)
    subject = Subject(target.graph, target.stage, question.of, _feeds(target, question.feeds))
    return str(MEASURES[question.measure](subject))


def _feeds(view: View, given: Mapping[str, Any]) -> dict[str, Any]:
    graph = view.input_graph
    return {**graph.info.feeds, **{graph.tensor_name(graph.tensor(name)): v for name, v in given.items()}}


def _step(view: View, wanted: str | Mapping[str, Any]) -> int:
    """`start`, `end`, or the nth step that is of some kind and about some node."""
    timeline = view.mode.timeline(view)
    if timeline is None:
        raise PasslensError("a `step` needs `passes` or `run = true`")
    if isinstance(wanted, str):
        return timeline.resolve(wanted)
    replay, nth = timeline.replay, wanted.get("nth", 1)
    node = [view.graph.tensor(wanted["node"]).node] if "node" in wanted else []
    found = [
        number
        for number, step in enumerate(replay.steps, 1)
        if wanted.get("kind", step.kind) == step.kind and replay.focus(number)[0][: len(node)] == node
    ]
    if not 0 < nth <= len(found):
        raise PasslensError(f"there is no step that matches {dict(wanted)}")
    return found[nth - 1]
