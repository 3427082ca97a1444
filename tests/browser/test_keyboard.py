"""Whole jobs without a mouse."""

from playwright.sync_api import expect

from passlens.formats.loading import load_bytes
from passlens.passes.check import problems_of
from support.browser import serving
from support.files import pbtxt
from support.reference import ROOT

SWAPS_OPERANDS = """
import passlens

@passlens.rewrite("swap")
def swap(ctx):
    for node in ctx.graph.nodes():
        if node.op in ("Mul", "Sub"):
            ctx.graph.update(node, inputs=node.inputs[::-1])
            ctx.step("Swapped the operands of {}.", node)
"""


def press_until(app, key, selector):
    """Presses a key until the focus is on, or inside, what the selector names."""
    for _ in range(16):
        app.page.keyboard.press(key)
        if app.page.evaluate("selector => !!document.activeElement.closest(selector)", selector):
            return app
    raise AssertionError(f"{key} never leads to {selector}")


def test_a_broken_graph_is_repaired_and_saved(app):
    app.open(graph="sample:lost_anchor", passes="none").press("!")
    press_until(app, "r", "#dock-explore")
    press_until(app, "Tab", ".problem-heading").press("Enter")
    press_until(app, "Tab", ".problem-details .primary").press("Enter")
    expect(app.page.locator("#panel-problems")).to_contain_text("No problems found after repair")
    expect(app.page.locator(".verdict")).to_have_text("? inconclusive: the original graph does not run")
    expect(app.page.locator("#save-fixed")).to_be_focused()
    with app.page.expect_download() as saving:
        app.page.keyboard.press("Enter")
    assert saving.value.suggested_filename == "lost_anchor.repair.pb"
    assert problems_of(load_bytes(saving.value.path().read_bytes(), "fixed")) == []


def test_the_step_of_a_plugin_that_changes_the_result_is_found(app, tmp_path):
    (tmp_path / "swap.py").write_text(SWAPS_OPERANDS)
    model = ROOT / "sample_graphs" / "is_training.pbtxt"
    with serving(model, "--plugin", tmp_path / "swap.py", "-p", "swap") as url:
        expect(app.open(url).page.locator(".verdict")).to_contain_text("differs")
        press_until(press_until(app, "r", "#dock-main"), "Tab", ".verdict").press("Enter")
        expect(app.page.locator("#panel-dialog .primary")).to_be_visible()
        press_until(app, "Tab", "#panel-dialog .primary").press("Enter")
        expect(app.page.get_by_role("dialog")).to_have_count(0)
        press_until(press_until(app, "r", "#dock-main"), "Tab", "[title^='The step that brings']").press(
            "Enter"
        )
        expect(app.page.locator("#step-sentence")).to_contain_text("Swapped the operands of cond/Sub")
        app.page.goto("about:blank")


def test_the_dump_that_breaks_the_graph_is_found(app, tmp_path):
    for name, source in [("0_input", "x"), ("1_cse", "x"), ("2_rename", "gone"), ("3_fold", "gone")]:
        (tmp_path / f"{name}.pbtxt").write_text(pbtxt("x Input", f"y Mine {source}"))
    with serving(tmp_path) as url:
        press_until(press_until(app.open(url), "r", "#dock-main"), "Tab", "#first-failure").press("Enter")
        expect(app.page.locator(".origin")).to_contain_text("2 rename brought this in")
        press_until(app.press("r"), "Tab", ".origin button").press("Enter")
        expect(app.page.locator("#step-sentence")).to_contain_text("gone")
        expect(app.page.locator("#graph-menu")).to_have_text(tmp_path.name)


def test_a_student_types_a_program_watches_it_run_and_takes_a_lesson(app):
    page = app.open().press("4").page
    expect(page.locator("#program .cm-content")).to_be_focused()
    page.keyboard.press("Control+a")
    page.keyboard.type("def f(n: int = 3):\ns = 0\nwhile s < n:\ns = s + 2\n")
    page.keyboard.press("Backspace")
    page.keyboard.type("return s")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#run-result dd")).to_have_text("4")
    page.wait_for_function("document.documentElement.dataset.step > 1")  # It plays by itself.

    expect(app.press(" ", "4").page.locator("#program .cm-content")).to_be_focused()
    expect(app.press("Escape").page.locator("#run-program")).to_be_focused()
    press_until(app, "Shift+Tab", "#learn-lessons").press("Enter")
    press_until(app, "Tab", "#lesson-list button:nth-child(2)").press("Enter")
    for _ in range(3):
        expect(page.locator("#lesson h2")).to_be_focused()
        press_until(app, "Tab", ".guesses").press("Enter")
        expect(page.locator("#verdict")).to_be_visible()
        expect(page.locator("#lesson-next")).to_be_focused()
        app.press("Enter")
    expect(page.locator("#exercise h2")).to_be_focused()


def test_menus_give_the_focus_back_and_panels_are_reached_in_both_directions(app):
    app.open()
    for key, menu in [("x", "export-menu"), ("O", "graph-menu"), ("P", "preset-menu")]:
        app.press(key, "ArrowDown")
        expect(app.page.get_by_role("menu")).to_be_visible()
        app.press("Escape")
        expect(app.page.locator(f"button:has(> #{menu})")).to_be_focused()
    press_until(app, "r", "#debugger")
    press_until(app, "R", "#dock-explore")
    app.go(graph="sample:missing_enter", stage=0)
    expect(app.page.locator("[data-tab=samples]")).to_be_focused()  # Although the Problems count changed.


def test_a_pass_is_added_and_set_up_by_typing(app):
    app.open(graph="sample:is_training", passes="none").press("a")
    expect(app.page.locator("#choice-filter")).to_be_focused()
    app.page.keyboard.type("functionalize")
    names = app.page.locator("#panel-dialog .choice:visible b")
    expect(names).to_have_text(["functionalize-cond", "functionalize-while", "functionalize"])
    assert app.press("Enter").state["passes"] == "functionalize"

    app.open(graph="sample:is_training", passes="none").press("a")
    expect(app.page.locator("#choice-filter")).to_be_focused()
    app.page.keyboard.type("pin")
    app.press("Enter")
    expect(app.page.locator("#panel-changes")).to_contain_text("Nothing changes with these options")
    press_until(app, "R", "#dock-detail")
    press_until(app, "Tab", "#panel-changes .link").press("Enter")
    expect(app.page.get_by_role("textbox", name="tensor")).to_be_focused()
    app.page.keyboard.type("is_training:0")
    app.press("Tab").page.keyboard.type("false\n")
    expect(app.page.locator(".stage-tools code")).to_have_text("{tensor=is_training:0 value=false}")


def test_space_does_not_start_playing_later(app):
    app.open(stage=0).press(" ", ".", "d").page.wait_for_timeout(700)
    assert app.state["step"] == "0"


def test_brackets_work_where_they_need_altgr(app):
    app.open().page.locator("body").dispatch_event(
        "keydown", {"key": "[", "ctrlKey": True, "altKey": True, "modifierAltGraph": True}
    )
    assert app.settle().state["left"] == "1"


def test_space_plays_after_a_click_but_presses_a_button_reached_by_tab(app):
    app.open().click(".stage-button:has-text('frames')").press("ArrowRight", " ")
    app.page.wait_for_function("Number(window.passlens.state.step) > 1")
    app.press(" ")
    press_until(app, "Tab", ".stage:not(.current) .stage-button").press(" ")
    expect(app.page.locator(".stage.current")).to_contain_text("cond-states")


def test_no_key_has_two_meanings(app):
    keys = app.open().press("?").page.locator("dialog.keys kbd").all_text_contents()
    assert "c" in keys
    assert [key for key in keys if keys.count(key) > 1] == []
