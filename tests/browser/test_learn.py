"""Lessons and the outline, in Chromium."""

import re

from playwright.sync_api import expect

from passlens.teaching.course.library import open_library
from passlens.teaching.samples import load_sample
from support.browser import serving

MARKED = "#program .marked-line"


def wait_for_heading(page, place):
    """It looks at every frame, whereas `expect` soon looks only twice a second."""
    page.wait_for_function(
        "place => document.querySelector('[data-place]')?.dataset.place === place", arg=place
    )


def test_every_lesson_can_be_completed(app):
    page, lessons = app.page, list(open_library().lessons.values())
    app.open().click("#mode-learn")
    page.locator("#lesson-list button").first.click()
    for lesson in lessons:
        for number, each in enumerate(lesson.pages, 1):
            wait_for_heading(page, f"{lesson.name}/{number}")
            expect(page.locator("#lesson h2")).to_contain_text(each.title)
            expect(page.locator("#program")).to_contain_text(each.scene.program.splitlines()[1])
            if each.question:
                expect(page.locator("#verdict")).to_have_count(0)
                page.locator(".guesses button").last.click()
                page.wait_for_function("document.getElementById('verdict')?.checkVisibility()")
                is_right = app.text("#verdict b") == str(each.question.choices[-1])
                assert app.text("#verdict").startswith("✓" if is_right else "✗")
                if each.revealed_scene.step:
                    expect(page.locator("html")).to_have_attribute("data-step", app.state["step"])
            expect(page.locator("#lesson .error")).to_have_count(0)
            page.locator("#lesson-next").click()
        wait_for_heading(page, lesson.name)
        expect(page.locator("#exercise")).to_contain_text("Your turn")
        expect(page.locator("#program .cm-content")).to_have_attribute("contenteditable", "true")
        if lesson is not lessons[-1]:
            page.locator("#next-lesson").click()


def test_a_link_opens_its_lesson_although_the_script_for_lessons_comes_late(app):
    held = []
    app.page.route("**/assets/learn/main.mjs", lambda request: held.append(request))
    app.page.goto(f"{app.url}?learn=frames/3", wait_until="commit")
    app.page.wait_for_url(re.compile("graph="), wait_until="commit")
    assert app.url_state["graph"] == "program:"
    held.pop().continue_()
    expect(app.page.locator("#lesson h2")).to_contain_text("A loop in a loop")
    expect(app.page.locator("#program")).to_contain_text("while x < 10")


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
