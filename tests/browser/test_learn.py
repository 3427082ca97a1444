"""Lessons, the playground and the outline, in Chromium."""

import re

from playwright.sync_api import expect

from passlens.teaching.compiler import compile_program
from passlens.teaching.course.library import open_library
from passlens.teaching.samples import SAMPLES, load_sample
from support.browser import serving

TOUR = SAMPLES["tour"].source
MARKED = "#program .marked-line"


def test_every_lesson_can_be_completed(app):
    page, lessons = app.page, list(open_library().lessons.values())
    app.open().click("#mode-learn")
    page.locator("#lesson-list button").first.click()
    for lesson in lessons:
        for each in lesson.pages:
            expect(page.locator("#lesson h2")).to_contain_text(each.title)
            expect(page.locator("#program")).to_contain_text(each.scene.program.splitlines()[1])
            if each.question:
                expect(page.locator("#verdict")).to_have_count(0)
                page.locator(".guesses button").last.click()
                expect(page.locator("#verdict")).to_be_visible()
                is_right = app.text("#verdict b") == str(each.question.choices[-1])
                assert app.text("#verdict").startswith("✓" if is_right else "✗")
                if each.revealed_scene.step:
                    expect(page.locator("html")).to_have_attribute("data-step", app.state["step"])
            expect(page.locator("#lesson .error")).to_have_count(0)
            page.locator("#lesson-next").click()
        expect(page.locator("#homework")).to_contain_text("Your turn")
        expect(page.locator("#program .cm-content")).to_have_attribute("contenteditable", "true")
        if lesson is not lessons[-1]:
            page.locator("#next-lesson").click()


def test_typing_changes_the_graph_and_a_fault_keeps_it(app):
    page = app.page
    app.open(learn="playground", main="learn")
    page.locator("#program .cm-line", has_text="x = x + 7").click()
    page.keyboard.press("End")
    page.keyboard.type(" - abs(x)")
    expect(page.locator("#pane-after .pane-outline")).to_contain_text("Abs")
    good = app.settle().state["program"]
    page.keyboard.insert_text(" + nope")
    expect(page.locator("#program-fault")).to_contain_text("Line 8: nope has no value yet")
    expect(page.locator("#program .cm-lintRange-error")).to_have_text("nope")
    assert app.settle().state["program"] == good and any("Abs" in entry for entry in app.outline())

    page.wait_for_url(re.compile("abs"))
    app.open(page.url)
    expect(page.locator("#program .cm-content")).to_contain_text("x + 7 - abs(x)")
    page.get_by_role("button", name="If and While", exact=True).click()
    expect(page.locator("#pane-after .pane-outline")).not_to_contain_text("LoopCond")


def test_lines_and_nodes_mark_each_other_through_passes_and_runs(app):
    page, graph = app.page, compile_program(TOUR).graph
    app.open(graph="program:", program=TOUR, main="learn", learn="playground", stage=0, single=1)
    expect(page.locator("#program .cm-line")).to_have_count(9)
    app.settle().click("#program .cm-line >> nth=7")
    assert app.state["sel"] == f"{graph.find('while/Const_1').id}-{graph.find('while/Add').id}"
    app.click_box(graph.find("cond/Mul").id)
    expect(page.locator(MARKED)).to_have_text("x = x * 2")

    app.click("#program-stages button >> text=split").find("cloop")
    expect(page.locator(MARKED)).to_have_text("while x < 20:")

    app.go(stage=0, sel=None).click("#run-program").press("Home").go(step=1)
    expect(page.locator(MARKED)).to_contain_text("def tour")
    app.go(step=3)
    expect(page.locator(MARKED)).to_have_text("if double:")


def test_the_outline_and_the_inspector_lead_to_the_picture_and_a_lesson(app):
    page, graph = app.page, load_sample("nested_branches")
    app.open(graph="sample:nested_branches", stage=0, explore="outline")
    expect(page.locator("#outline-rows .heading")).to_have_text(
        ["def main", "if p:", "if q:", "else:", "else:"]
    )
    app.click("#outline-rows .heading >> nth=-1")
    assert app.state["sel"] == str(graph.find("cond/Neg").id)
    app.click("#outline-rows .fold >> nth=1")
    expect(page.locator("#outline-rows .heading")).to_have_text(["def main", "if p:", "else:"])
    app.click_box(graph.find("cond/Merge_x").id)
    expect(page.locator("#outline-rows .marked .heading")).to_have_text("if p:")
    expect(page.locator("#panel-inspector")).to_contain_text("Fires on its first live input")
    app.click("#op-lesson")
    expect(page.locator("#lesson-title")).to_have_text("Switch, Merge and dead tokens")
    app.click("#lesson a >> text=cond/Merge_y")
    expect(page.locator(MARKED)).to_have_text("if p:")


def test_a_teachers_lesson_opens_from_a_link_and_its_text_stays_text(app, tmp_path):
    (tmp_path / "mine.md").write_text(
        '+++\nversion = 1\ntitle = "<i>Mine</i>"\n+++\n## One\n<button id="markup">Hello</button>\n\n'
        "```python program\ndef f(x: int = 2):\n    return -x\n```\n"
        '```toml ask\nquestion = "What?"\nchoices = [2, 3]\nmeasure = "result"\n```\nIt gave {answer}.\n'
        '## Two\n```toml show\nselect = ["absent"]\n```\n## Three\n'
    )
    with serving("--lessons", tmp_path) as url:
        app.open(url, learn="mine")
        expect(app.page.locator("#lesson-title")).to_have_text("<i>Mine</i>")
        expect(app.page.locator(".guesses button")).to_have_text(["2", "3", "-2"])
        app.click(".guesses button >> nth=2")
        expect(app.page.locator("#lesson")).to_contain_text("It gave -2.")
        expect(app.page.locator("#markup")).to_have_count(0)
        app.click("#lesson-next")
        expect(app.page.locator("#lesson .error")).to_contain_text("no node named absent")
