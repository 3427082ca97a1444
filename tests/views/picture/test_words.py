import json
from xml.etree import ElementTree

import pytest

from passlens.graph.dtypes import BOOL, FLOAT32, INT32, STRING
from passlens.graph.tensors import from_array
from passlens.passes.engine.pipeline import run_pipeline
from passlens.views.drawing.palette import palette
from passlens.views.drawing.picture import draw_graph, draw_stage
from passlens.views.export.svg import to_svg
from support.pictures import boxes, titles
from support.reference import load_case
from support.sketch import sketch


def texts_of(svg):
    return [element.text for element in ElementTree.fromstring(svg).iter() if element.tag.endswith("}text")]


@pytest.mark.parametrize(
    ("value", "dtype", "shown"),
    [
        (7, INT32, "7"),
        (0.125, FLOAT32, "0.125"),
        ([1, -2, 3], INT32, "[1, -2, 3]"),
        (True, BOOL, "true"),
        ("a\nb", STRING, '"a\\nb"'),
        ([[1.0] * 3] * 3, FLOAT32, "f32[3,3]"),
    ],
)
def test_a_const_shows_its_value(value, dtype, shown):
    assert titles(draw_graph(sketch("c Const", c={"value": from_array(value, dtype)}))) == [shown]


def test_each_primitive_has_a_shape_of_its_own():
    graph = sketch(
        *(f"n{i} {op}" for i, op in enumerate(["Switch", "Merge", "Enter", "Exit", "NextIteration", "Neg"]))
    )
    data = draw_graph(graph).to_json()

    def turns(box):
        corners = [tuple(map(float, p.split())) for p in data["shapes"][box["shape"]][1:-1].split("L")]
        return tuple((x in (0, box["w"]), y / box["h"] > 0.9, y == 0) for x, y in corners)

    assert len({turns(box) for box in data["boxes"] if box.get("op") not in (None, "Neg")}) == 5


@pytest.mark.parametrize("name", ['</text><script a="&">', "a\x1b[31m\nb", "层/权重", "\udc80"])
def test_odd_names_stay_text(name):
    graph = sketch("x Placeholder", "y Neg x")
    graph.update(graph.find("y"), name=name, op=name, device=name)
    picture = draw_graph(graph)
    json.dumps(picture.to_json(), ensure_ascii=False).encode()
    tags = {
        element.tag.rpartition("}")[2] for element in ElementTree.fromstring(to_svg([(name, picture)])).iter()
    }
    assert tags == {"svg", "rect", "g", "path", "text", "title"}
    assert all(text.isprintable() for box in boxes(picture) for text, *_ in box["texts"])


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_svg_has_both_panes_and_their_legends(theme):
    stage = run_pipeline(load_case("cond_nested"), "cond-states").stages[0]
    svg = to_svg([(side, draw_stage(stage, side)) for side in ("before", "after")], theme)
    texts = texts_of(svg)
    assert texts.count("if q") == 2 and {"before", "after", "not p", "control edge"} <= set(texts)
    assert f'fill="{palette(theme)["inks"]["paper"]}"' in svg.splitlines()[1]


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_text_is_legible_on_every_fill(theme):
    def luminance(colour):
        linear = [
            c / 12.92 if c < 0.04045 else ((c + 0.055) / 1.055) ** 2.4
            for c in (b / 255 for b in bytes.fromhex(colour[1:]))
        ]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05

    colours = palette(theme)
    for tone, (fill, _) in colours["tones"].items():
        for ink in ("text", "muted"):
            dark, light = sorted(map(luminance, (fill, colours["inks"][ink])))
            assert light / dark >= 4.5, (tone, ink)
