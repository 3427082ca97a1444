"""Breadcrumbs, the call tree, and where the camera goes."""

import re

import pytest
from playwright.sync_api import expect

import passlens
from support.browser import serving
from support.calls import with_calls

TRAIL = "#pane-after .pane-trail button"
ROWS = ".call-tree [role=treeitem]"


def on_pane(app, script, side="after"):
    return app.page.locator(f"#pane-{side} .pane-body").evaluate(f"e => (pane => {script})(e.pane)")


def rows(app, selector=ROWS):
    return app.page.locator(f"{selector} .name").all_text_contents()


def test_breadcrumbs_follow_the_selection_and_lead_back_up(app):
    app.open(graph="sample:tour", passes="none")
    expect(app.page.locator(TRAIL).first).to_be_hidden()
    app.find("cond/Mul")
    expect(app.page.locator(TRAIL)).to_have_text(["top level", "if double", "then"])

    app.click(f"{TRAIL}:nth-child(2)")
    expect(app.page.locator(TRAIL)).to_have_text(["top level", "if double"])
    assert on_pane(app, "pane.current.name") == "if double" and "-" in app.state["sel"]

    app.find("cond/Mul").press("v", "Backspace")
    assert on_pane(app, "pane.current.name") == "then"
    app.press("Backspace", "Backspace")
    assert "sel" not in app.state
    expect(app.page.locator("#pane-after .pane-minimap")).to_be_hidden()


def test_with_nothing_selected_breadcrumbs_follow_the_camera(app):
    app.open(graph="sample:counting_loop", passes="functionalize", stage="end")
    body = on_pane(app, "pane.model.boxes.find(box => box.name === 'body')")
    on_pane(app, "pane.zoomBy(4)")
    middle = body["x"] + body["w"] / 2, body["y"] + body["h"] / 2
    on_pane(app, "pane.viewpoint.move(camera => camera.centreOn({}, {}))".format(*middle))
    expect(app.page.locator(TRAIL)).to_have_text(["top level", re.compile(r"While \w+ < \w+"), "body"])


def test_a_picture_that_the_user_never_moved_is_fitted_again(app):
    app.open(graph="sample:counting_loop", passes="functionalize-while loops", stage=0)
    app.find("while/Less").go(stage=1).go(sel=None, reveal=None).go(stage=2)
    cameras = [on_pane(app, "({...pane.camera})", side) for side in ("before", "after")]
    assert cameras[0] == pytest.approx(cameras[1], abs=1)
    expect(app.page.locator(".pane-minimap:visible")).to_have_count(0)


def test_a_selection_does_not_hold_the_picture_when_the_second_pane_comes(app):
    app.open(graph="sample:counting_loop", passes="functionalize-while", stage=0)
    app.find("out0").go(stage=1)
    held = on_pane(app, "({...pane.camera})")
    app.open(**app.state)
    assert held == pytest.approx(on_pane(app, "({...pane.camera})"), abs=0.01)


@pytest.fixture(scope="module")
def library_url(browser, tmp_path_factory):
    leaves = {f"leaf{number}": [] for number in range(300)}
    graph = with_calls(f=["g", "hub"], g=["f"], hub=list(leaves), ping=["pong"], pong=["ping"], **leaves)
    path = tmp_path_factory.mktemp("library") / "library.pb"
    passlens.save(graph, path)
    with serving(path) as url:
        yield url


def test_the_call_tree_by_keyboard(app, library_url):
    app.open(library_url, passes="none").press("F")
    expect(app.page.locator(f"{ROWS}:focus")).to_contain_text("top level")
    assert rows(app) == ["top level", "×2 f", "g", "recursive f", "hub", "never called (1)"]
    assert app.page.locator(f"{ROWS} .size").all_text_contents()[:2] == ["3 / 609", "3 / 606"]

    app.press("ArrowDown", "ArrowDown", "Enter")
    assert app.state["function"] == "g" and rows(app, f"{ROWS}[aria-selected=true]") == ["g"]
    expect(app.page.locator(TRAIL)).to_have_text(["g"])

    app.press("Shift+Enter")
    assert app.state["function"] == "f" and "call_g" in app.text("#dock-inspect")
    assert rows(app, f"{ROWS}:focus") == ["×2 f"]

    app.press("ArrowLeft")
    assert rows(app) == ["top level", "×2 f", "never called (1)"]
    app.press("End", "ArrowRight", "ArrowRight", "ArrowRight")
    assert rows(app)[-2:] == ["ping", "pong"]
    assert "step" not in app.state, "the arrows are the tree's, not the debugger's"


def test_the_call_tree_with_hundreds_of_functions(app, library_url):
    app.open(library_url, passes="none", explore="calls")
    app.click(f"{ROWS}:has-text('hub') .fold")
    app.click(f"{ROWS}:has-text('200 more')")
    assert "leaf199" in rows(app) and "leaf200" not in rows(app)

    app.go(function="leaf250")
    expect(app.page.locator(f"{ROWS}[aria-selected=true]")).to_be_in_viewport()
    assert rows(app, f"{ROWS}[aria-selected=true]") == ["leaf250"]

    app.page.get_by_label("Filter functions").fill("LEAF29")
    assert len(rows(app)) == 11
    app.press("Enter", "ArrowDown", "Enter")
    assert app.state["function"] == "leaf290"


def test_the_call_tree_follows_the_stage(app):
    app.open(graph="sample:tour", passes="functionalize", stage=1, explore="calls")
    expect(app.page.locator(ROWS)).to_have_count(3)
    app.go(stage=2)
    expect(app.page.locator(ROWS)).to_have_count(5)


def test_the_call_tree_shows_though_the_function_drawn_is_not_in_it(app):
    top = {"name": "", "title": "", "size": 1, "calls": []}
    tree = """async graph => {
        const tree = new (await import("./assets/calls/tree.js")).CallTree(graph, {});
        tree.mark("inlined");
        return tree.element.querySelectorAll("[role=treeitem]").length;
    }"""
    assert app.open().page.evaluate(tree, {"serving": 0, "functions": [top]}) == 1


def test_the_call_tree_says_why_it_is_empty(app):
    app.page.route("**/api/calls", lambda route: route.fulfill(json={"error": "No luck."}))
    app.open(graph="sample:tour", passes="functionalize", stage="end").press("F")
    expect(app.page.locator("#message")).to_contain_text("No luck.")


def test_the_legend_of_a_run_explains_its_tokens(app):
    app.open(graph="sample:counting_loop", mode="run")
    expect(app.page.locator("#pane-after .pane-legend")).to_contain_text("on its way")
    app.go(mode=None)
    expect(app.page.locator("#pane-after .pane-legend")).not_to_contain_text("on its way")


def test_the_keys_lead_from_a_whole_pass_into_its_last_stage(app):
    app.open(graph="sample:tour", passes="functionalize", stage="end").press(",")
    assert app.text("#stage-menu") == "functionalize-cond"
    app.go(stage="end").press("End")
    assert app.text("#stage-menu") == "functionalize-cond" and "step" in app.state
    app.go(stage="end").press("ArrowRight")
    assert (app.text("#stage-menu"), app.state["step"]) == ("functionalize-while", "1")


def test_the_panes_line_up_again_after_stepping(app):
    app.open(graph="sample:tour", passes="functionalize").click(".change-title")
    app.press(*["ArrowRight"] * 5).go(stage="end")
    cameras = [on_pane(app, "({...pane.camera})", side) for side in ("before", "after")]
    assert cameras[0] == pytest.approx(cameras[1], abs=1)
