"""Stepping through passes."""

import re

import pytest
from playwright.sync_api import expect

import passlens
from passlens.teaching.samples import load_sample
from support.browser import serving
from support.reference import SCALE

PIPELINES = [
    "loops frames cond-states transfer-control-edges partition",
    "functionalize lower",
    "check patterns",
]


WITH_FULL_NAMES = "e => [...e.childNodes].map((part) => part.dataset?.full ?? part.textContent).join('')"


def step(app):
    return int(app.text("#step-counter").partition(" /")[0].replace(",", ""))


def table(app, title):
    return app.page.locator(f'.state-table[data-title="{title}"]')


@pytest.mark.parametrize("passes", PIPELINES)
def test_each_pass_shows_the_sentences_of_its_trace(app, passes):
    steps = passlens.trace(load_sample("tour"), passes)
    app.open(passes=passes)
    for name in dict.fromkeys(each.stage for each in steps):
        own = [each for each in steps if each.stage == name]
        app.go(stage=name)
        for key, number in [("ArrowRight", 1), ("End", len(own)), ("ArrowLeft", len(own) - 1)][
            : len(own) + 1
        ]:
            app.press(key)
            assert app.text("#step-counter") == f"{number} / {len(own)}"
            assert app.page.locator("#step-sentence").evaluate(WITH_FULL_NAMES) == own[number - 1].kind + own[
                number - 1
            ].text.replace("`", "")


def test_tarjans_state_is_live_and_clickable_and_nothing_moves(app):
    node = load_sample("tour").find("cond/Mul").id
    app.open(step=4)
    expect(table(app, "DFS path").locator("li")).to_have_text(["cond/Mul", "cond/Switch_x", "x"])
    before = app.box(node)
    app.press("ArrowLeft")
    expect(table(app, "DFS path").locator("li")).to_have_text(["cond/Switch_x", "x"])
    assert app.box(node) == before
    table(app, "Tarjan's stack").locator("button").first.click()
    expect(app.page.locator(".node-title")).to_have_text("cond/Switch_x")
    app.page.wait_for_url(re.compile(r"[?&]step=3\b"))
    app.page.reload()
    expect(app.page.locator("#step-counter")).to_contain_text("3 /")


def test_phases_edits_and_playing(app):
    steps = passlens.trace(load_sample("tour"), "functionalize-while")
    inside = next(number for number, each in enumerate(steps, 1) if each.depth > steps[0].depth)
    after = next((n for n, each in enumerate(steps, 1) if n > inside and each.depth == 0), len(steps))
    app.open(passes="functionalize-while", step=inside - 1)
    assert app.page.locator(".scrubber .phase").count() > 0
    assert step(app.press("s")) == after
    assert step(app.go(step=inside).press("U")) == inside - 1
    assert step(app.go(step=inside).press("u")) == after
    assert 0 < step(app.press("Home", "e")) <= len(steps)
    app.press("Home", "}", "}", "}").page.keyboard.press(" ")
    expect(app.page.locator("#step-counter")).to_have_text(f"{len(steps)} / {len(steps)}")


def test_breakpoints_hold_in_both_directions(app):
    steps = list(enumerate(passlens.trace(load_sample("tour"), "loops"), 1))
    at_node = [number for number, each in steps if "while/LoopCond" in each.nodes]
    app.open(step=0).find("while/LoopCond").press("b")
    expect(app.page.locator(".scrubber .hit")).to_have_count(len(at_node))
    assert [step(app.press(key)) for key in ("c", "c", "C", "End", "C")] == [
        *at_node[:2],
        at_node[0],
        len(steps),
        max(n for n in at_node if n < len(steps)),
    ]

    app.press("b", "Home").click("text=Stop at >> nth=0").click(".breakpoints >> text=component")
    expect(app.page.locator(".scrubber .hit")).to_have_count(1)
    app.page.get_by_label("Op to stop at").fill("Exit")
    app.page.get_by_label("Op to stop at").press("Enter")
    at_op = [number for number, each in steps if "while/Exit_x" in each.nodes or each.kind == "component"]
    expect(app.page.locator(".scrubber .hit")).to_have_count(len(at_op))
    app.page.locator("#step-counter").click()
    assert step(app.press("c")) == at_op[0]


def test_provenance_links_to_the_step_that_made_a_node(app):
    app.open(stage="split").find("cloop/while/CPU_1/Merge")
    expect(app.page.locator("#history")).to_contain_text("Made by add-control-loops")
    app.click("#history >> text=/step \\d+/")
    expect(app.page.locator(".stage.current")).to_contain_text("add-control-loops")
    expect(app.page.locator("#step-sentence")).to_contain_text("CPU:1")
    outline = app.page.locator("#pane-after .pane-outline")
    expect(outline).to_contain_text("CPU_1/Merge")
    app.press("ArrowLeft")
    expect(outline).not_to_contain_text("CPU_1/Merge")


PLUGIN = """
import passlens

@passlens.rewrite("mine")
def mine(ctx, suffix: str = "_a"):
    ctx.graph.update(0, name=ctx.graph[0].name + suffix)
    {}
"""


def test_a_users_pass_fails_in_place_and_is_reloaded_on_save(app, tmp_path):
    plugin = tmp_path / "mine.py"
    plugin.write_text(PLUGIN.format("1 / 0"))
    with serving(SCALE / "random_1k.pb.gz", "--plugin", plugin, "-p", "loops", "-p", "mine") as url:
        app.open(url, stage=2)
        expect(app.page.locator("#step-sentence")).to_contain_text("ZeroDivisionError")
        expect(app.page.locator("#panel-failure")).to_contain_text('mine.py", line 7, in mine')
        plugin.write_text(PLUGIN.format(""))
        expect(app.page.locator(".stage.current .stage-size")).to_have_text("~1")

        app.go(stage=1, step=600)
        name = app.page.locator("#step-sentence .node").first.evaluate("e => e.dataset.full ?? e.textContent")
        assert any(name in entry for entry in app.outline()), "the step's folded groups should open"
        app.page.goto("about:blank")
