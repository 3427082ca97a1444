import random

import pytest

from passlens.views import layout
from passlens.views.drawing.picture import ViewOptions, draw_graph
from passlens.views.layout import dot
from passlens.views.layout.slots import Segment, Slots
from support.needs import TENSORFLOW_MODELS, load_public
from support.pictures import (
    assert_is_tidy,
    assert_shows_everything,
    box_named,
    boxes,
    named_links,
    points_along,
    unfolded,
)
from support.reference import CASES, each_case, load_case
from support.sketch import sketch

CROSSED = Slots([0, 0, 1, 1], [40, 40, 40, 40], 4, [Segment(0, 0, 3, 0), Segment(1, 0, 2, 0)])


@each_case()
def test_every_case_is_tidy_and_complete(case):
    graph = load_case(case)
    for picture in (draw_graph(graph), draw_graph(graph, ViewOptions(grouping="device"))):
        assert_is_tidy(picture)
        assert_shows_everything(picture, graph)


@pytest.mark.parametrize("name", TENSORFLOW_MODELS)
def test_public_models_open_at_a_size_that_can_be_read(name):
    graph = load_public(name)
    picture = draw_graph(graph)
    assert_is_tidy(picture)
    assert_shows_everything(picture, graph)
    data = picture.to_json()
    assert data["width"] <= 760 and data["height"] <= (900 if boxes(picture, "folded") else 1400)


@pytest.mark.parametrize("seed", range(4))
def test_mutated_graphs_are_still_drawn_whole(seed):
    pick = random.Random(seed)
    ops = [
        "Switch",
        "Merge",
        "Enter",
        "Exit",
        "NextIteration",
        "LoopCond",
        "_SwitchN",
        "_Recv",
        "Const",
        "Identity",
    ]
    for case in pick.sample([case for case in CASES if not case.startswith(("random_", "tf2_"))], 10):
        graph = load_case(case)
        nodes = graph.nodes()
        for node in pick.choices(nodes, k=4):
            inputs = [pick.choice(nodes).out(pick.randrange(2)) for _ in range(pick.randrange(3))]
            graph.update(
                node, **pick.choice([{"op": pick.choice(ops)}, {"inputs": inputs}, {"device": "/gpu:1"}])
            )
        for picture in (draw_graph(graph), unfolded(graph, grouping="device")):
            assert_is_tidy(picture)
            assert_shows_everything(picture, graph)
        assert_is_tidy(draw_graph(graph, ViewOptions(simplify=True)))


def test_a_loop_reads_like_a_textbook():
    picture = draw_graph(load_case("while_simple"))
    order = ["Enter", "Merge", "Less", "LoopCond", "Switch", "Identity", "add", "NextIteration", "Exit"]
    placed = [box_named(picture, f"while/{name}") for name in order]
    tops = [box["y"] for box in placed]
    assert tops == sorted(set(tops))
    back = named_links(picture)["while/NextIteration", "while/Merge"]
    beside = {x for x, y in points_along(back["path"]) if placed[2]["y"] < y < placed[6]["y"]}
    assert back["style"] == "back" and len(beside) == 1
    assert all(box["x"] + box["w"] < min(beside) for box in placed[1:-1]) or all(
        box["x"] > max(beside) for box in placed[1:-1]
    )


def test_a_switch_sends_false_from_its_left_and_true_from_its_right():
    picture = draw_graph(load_case("while_simple"))
    switch, links = box_named(picture, "while/Switch"), named_links(picture)
    letters = {text: switch["x"] + x for text, x, _, _ in switch["texts"]}
    for letter, target in (("F", "while/Exit"), ("T", "while/Identity")):
        assert links["while/Switch", target]["path"].startswith(f"M{letters[letter]:g} ")
    assert letters["F"] < letters["T"]


def test_a_wide_row_wraps():
    picture = draw_graph(sketch("x Placeholder", *(f"n{i} Op{i} x" for i in range(40))))
    assert len(boxes(picture, "node")) == 41 and picture.to_json()["width"] < 820
    assert_is_tidy(picture)


def test_an_empty_graph_is_an_empty_picture():
    assert boxes(draw_graph(sketch())) == boxes(draw_graph(sketch(), ViewOptions(grouping="device"))) == []


def is_uncrossed(xs):
    return xs is not None and (xs[0] < xs[1]) == (xs[3] < xs[2])


def test_a_killed_worker_is_replaced():
    assert is_uncrossed(dot.arrange(CROSSED))
    old = dot.WORKER.process
    old.kill()
    old.wait()
    assert is_uncrossed(dot.arrange(CROSSED))
    assert dot.WORKER.process is not old


def test_a_worker_that_overruns_is_killed_and_the_fallback_draws(monkeypatch):
    dot.WORKER.stop()
    monkeypatch.setattr(dot, "TIME_LIMIT", 0)
    assert dot.arrange(CROSSED) is None and dot.WORKER.process is None
    layout.lay_out.cache_clear()
    graph = load_case("cond_simple").fork(name="uncached")
    assert_is_tidy(draw_graph(graph))
    layout.lay_out.cache_clear()


def test_the_fallback_uncrosses_and_is_tidy(monkeypatch):
    monkeypatch.setattr(dot, "MOST_SLOTS", 0)
    assert is_uncrossed(layout.sweeps.arrange(CROSSED))
    layout.lay_out.cache_clear()
    assert_is_tidy(unfolded(load_case("while_rnn_gradient").fork(name="uncached")))
    layout.lay_out.cache_clear()
