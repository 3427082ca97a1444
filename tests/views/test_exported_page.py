"""What an exported page holds, and what it admits to leaving out."""

import base64
import gzip
import json
import re

import passlens
from passlens.teaching.samples import load_sample
from passlens.views.drawing.picture import ViewOptions
from passlens.views.export import standalone
from passlens.views.export.standalone import Margin, Opening, omissions, pipeline_scenes, standalone_page


def content_of(page):
    return json.loads(gzip.decompress(base64.b64decode(re.search(r'id="content">([^<]*)', page)[1])))


def scenes_of(passes, opening=None):
    result = passlens.run_pipeline(load_sample("tour"), passes)
    return list(pipeline_scenes(result.source, result.stages, lambda _: ViewOptions(), opening))


def test_the_step_on_show_is_kept_when_steps_and_code_are_left_out(monkeypatch):
    assert omissions(scenes_of("loops")) == []
    monkeypatch.setattr(standalone, "MOST_STEPS", 4)
    monkeypatch.setattr(standalone, "MOST_LISTED", 5)
    scenes = scenes_of("loops frames", Opening(1, step=20))
    held = [[moment["step"] for moment in each["stepping"]["moments"]] for each in scenes[1:]]
    assert held == [[18, 19, 20, 21, 22], [0, 1, 2, 3, 4]]
    code, loops, frames = omissions(scenes)
    assert "without its code" in code and "only 18 to 22" in loops and "`frames`" in frames
    assert content_of(standalone_page("tour", scenes))["listings"] == []


def test_a_lessons_text_can_neither_run_nor_fetch_anything():
    text = "**a** `b`\n<img src=x onerror=y> [c](javascript:d) ![e](f.png)\n\n- g\n\n```\n<h>\n```"
    paragraph, items, block = content_of(standalone_page("", [], None, Margin(lesson=text)))["margin"][
        "lesson"
    ]
    assert [part for part in paragraph[2] if isinstance(part, list)] == [
        ["strong", {}, ["a"]],
        ["code", {}, ["b"]],
        ["a", {"href": "f.png"}, ["e"]],
    ]
    assert "<img src=x onerror=y> [c](javascript:d) !" in paragraph[2]
    assert (items, block) == (["ul", {}, [["li", {}, ["g"]]]], ["pre", {}, ["<h>\n"]])
