"""Whole jobs without a mouse."""

from playwright.sync_api import expect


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
    press_until(app.press("x"), "ArrowDown", "[data-route=graph]")
    with app.page.expect_download() as saving:
        app.page.keyboard.press("Enter")
    assert saving.value.suggested_filename == "lost_anchor.repair.pb"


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


def test_space_plays_after_a_click_but_presses_a_button_reached_by_tab(app):
    app.open().click(".stage-button:has-text('frames')").press("ArrowRight", " ")
    app.page.wait_for_function("Number(window.passlens.state.step) > 1")
    app.press(" ")
    press_until(app, "Tab", ".stage:not(.current) .stage-button").press(" ")
    expect(app.page.locator(".stage.current")).to_contain_text("cond-states")
