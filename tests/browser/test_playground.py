"""The playground, in Chromium."""

import re

from playwright.sync_api import expect

from passlens.teaching.compiler import compile_program
from passlens.teaching.samples import SAMPLES

TOUR = SAMPLES["tour"].source
MARKED = "#program .marked-line"
TIMES_FIVE = "def f(x: int = 3):\n    return x * 5"


def write(app, text):
    app.page.locator("#program .cm-content").focus()
    app.page.keyboard.press("Control+a")
    app.page.keyboard.insert_text(text)


def expect_program(app, text):
    expect(app.page.locator("#program .cm-line")).to_have_text(text.splitlines())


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


def test_a_run_is_of_the_text_and_the_settings_on_show(app):
    page = app.open(learn="playground", program=TIMES_FIVE).page
    result, settings = page.locator("#program-outcome dd"), page.locator("#run-settings")
    app.click("#mode-run")
    page.locator("[data-feed=x]").fill("10")
    page.locator("[data-parameter=fetch]").fill("Mul")
    app.press("Enter").click("#mode-learn")
    expect(result).to_have_text("50")
    expect(settings).to_contain_text("x = 10, fetch Mul")
    page.locator("#reset-run-settings").click()
    expect(result).to_have_text("15")
    expect(settings).to_have_count(0)

    app.go(fetch="Mul", mode=None)
    write(app, "def f(x: float = 3.0):\n    return x + 1")
    page.locator("#run-program").dispatch_event("click")
    expect(result).to_have_text("4.0")

    app.click("#stop-program")
    write(app, "def f(x: int = 3):\n    return nope")
    app.click("#run-program")
    expect(page.locator("#program-fault")).to_contain_text("Nothing runs")
    expect(page.locator("#program .cm-content")).to_be_focused()
    assert "mode" not in app.state


def test_a_program_outlives_a_reload_a_lesson_and_an_example(app):
    page, broken = app.open(learn="playground").page, f"{TIMES_FIVE} +"
    write(app, TIMES_FIVE)
    page.wait_for_url(re.compile("return.x.\\*.5"))
    write(app, broken)
    page.reload()
    expect_program(app, broken)
    expect(page.locator("#program-fault")).to_contain_text("Line 2")

    app.click("#learn-lessons").click("#lesson-list button")
    expect(page.locator("#program")).to_contain_text("y = -x")
    app.click("#learn-playground")
    expect_program(app, broken)
    assert app.state["program"] == TIMES_FIVE

    app.click("#program-examples").click("[role=menuitem]")
    expect_program(app, TOUR)
    write(app, "def other(): return 1")
    expect(page.locator("#drafts option")).to_have_count(3)
    page.locator("#drafts").select_option(index=2)
    expect_program(app, broken)


def test_without_storage_the_browser_asks_before_a_draft_is_lost(app):
    page, asked = app.page, []
    page.add_init_script(
        """Storage.prototype.getItem = (key) => key.includes("drafts") ? '[null, {"id": 1}]' : null;
        Storage.prototype.setItem = () => { throw new DOMException("", "QuotaExceededError"); };"""
    )
    page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.accept()))
    app.open(learn="playground", program=TIMES_FIVE).click("#program .cm-content")
    page.reload()
    assert not asked
    app.click("#program .cm-content")
    write(app, TIMES_FIVE + " +")
    expect(page.locator("#program-fault")).to_be_visible()
    page.reload()
    assert asked == ["beforeunload"]
    expect_program(app, TIMES_FIVE)


def test_one_switch_leaves_out_the_control_loops_and_tab_passes_through_the_editor(app):
    page = app.open(learn="playground/control-loops").page
    switch = page.get_by_role("button", name="Without control loops")
    switch.click()
    expect(page.locator("#program-outcome")).to_contain_text("CPU:1 has not opened iteration 1")
    switch.click()
    expect(page.locator("#program-outcome dd")).to_have_text("8")

    program, editor = app.state["program"], page.locator("#program .cm-content")
    page.locator(".learn-body summary").focus()
    page.keyboard.press("Tab")
    expect(editor).to_be_focused()
    page.keyboard.press("Tab")
    expect(editor).not_to_be_focused()
    page.locator("#program .cm-line").last.click()
    page.keyboard.press("Tab")
    assert editor.inner_text().rstrip() == program.replace("return", "    return").rstrip()
