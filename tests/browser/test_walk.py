"""Walking through the passes: the pipeline, the panes, and the state in the URL."""

from playwright.sync_api import expect

from passlens.teaching.samples import DUMP_SAMPLES, SAMPLES, load_sample
from support.browser import serving
from support.needs import corpus_path


def stage_names(app):
    return app.page.locator(".stage-name").all_inner_texts()


def has(entries, text):
    return any(text in entry for entry in entries)


def test_the_gallery_opens_drawn_and_each_stage_has_its_highlight(app):
    app.open()
    assert app.page.locator("#panel-samples .choice").count() == len(SAMPLES) + len(DUMP_SAMPLES) >= 12
    assert "1x" in app.legend()  # Cycle 1 is that of the variable x.
    assert "1x" not in app.legend("before")
    expect(app.page.locator("#panel-changes")).to_contain_text("A frame is a whole loop")
    for stage, entry in [
        ("cond-states", "not double"),
        ("transfer-control-edges", "new"),
        ("split", "Send and Recv"),
    ]:
        app.click(f".stage-button:has-text('{stage}')")
        assert has(app.legend(), entry), app.legend()
    assert has(app.outline(), "_Send")
    assert not has(app.outline("before"), "_Send")
    expect(app.page.locator(".stage.current .stage-time")).to_contain_text("ms")


def test_reload_and_back_restore_the_state(app):
    app.open().press(".", ".").find("while/LoopCond")
    selected = app.state["sel"]
    app.page.reload()
    expect(app.page.locator(".node-title")).to_have_text("while/LoopCond")
    expect(app.page.locator(".stage.current")).to_contain_text("cond-states")
    assert app.state["sel"] == selected
    app.page.go_back()
    app.page.go_back()
    expect(app.page.locator(".stage.current")).to_contain_text("frames")


def test_passes_can_be_added_set_up_reordered_and_removed(app):
    app.open(passes="loops").press("a")
    app.click("#panel-dialog .choice:has(b:text-is('transfer-control-edges'))")
    expect(app.page.locator(".stage-name")).to_have_text(["input", "loops", "transfer-control-edges"])
    app.click(".stage-tools >> text=Options")
    app.page.get_by_role("combobox", name="guard").or_(app.page.get_by_role("textbox", name="guard")).click()
    app.page.get_by_role("option", name="false").click()
    app.click("#options-apply")
    expect(app.page.locator(".stage-tools code")).to_have_text("{guard=false}")
    app.click("[aria-label='Move up']")
    assert app.url_state["passes"] == "transfer-control-edges{guard=false} loops"
    app.click("[aria-label='Remove this pass']")
    expect(app.page.locator(".stage-name")).to_have_text(["input", "loops"])


def test_the_second_preset_ends_in_functions_that_open_in_place(app):
    app.open().click("#preset-menu").click("[role=menu] >> text=Convert to If and While")
    assert has(app.outline(), "If")
    assert has(app.outline(), "While")
    assert not has(app.outline(), "Switch")
    app.find("while/Less")
    assert has(app.outline(), "Less")
    assert has(app.outline(), "If")
    expect(app.page.locator("#history")).to_contain_text("Changed by functionalize-while")


def test_selection_folding_legends_and_the_list_of_changes(app):
    merge = load_sample("tour").find("while/Merge_x").id
    app.open().click_box(merge, "before")
    expect(app.page.locator("#panel-inspector")).to_contain_text("while/NextIteration_x")
    app.click("#pane-after .pane-legend button:has-text('1x')")
    expect(app.page.locator(".node-title")).to_have_text("9 nodes")

    fold = "#pane-after .pane-outline li[data-group]:has-text('while') > button:nth-of-type(2)"
    app.page.locator(fold).first.dispatch_event("click")
    app.settle()
    assert not has(app.outline("before") + app.outline(), "LoopCond")
    app.go(stage="add-control-loops", shut=None).click("#change-list .link")
    expect(app.page.locator(".node-title")).to_contain_text("cloop")
    first = app.state["sel"]
    assert app.press("n").state["sel"] != first


def test_moving_a_selection_changes_the_partition(app):
    app.open().find("cond/Mul").click("text=Move to device…")
    app.page.locator("#move-device").fill("GPU:0")
    app.press("Enter")
    expect(app.page.locator(".stage.current")).to_contain_text("split")
    assert "place{move=cond/Mul@GPU:0}" in app.state["passes"]
    assert has(app.legend(), "GPU:0")


def test_a_real_model_can_be_walked_through_both_presets(app):
    with serving(corpus_path("mtcnn_frozen.pb.gz"), corpus_path("impala_agent.pbtxt.gz")) as url:
        app.open(url)
        for name in stage_names(app)[1:]:
            app.press(".")
            expect(app.page.locator(".stage.current .stage-name")).to_have_text(name)
            assert min(len(app.outline("before")), len(app.outline())) > 3
        app.click("#preset-menu").click("text=Convert to If and While")
        expect(app.page.locator(".stage.current .stage-size")).to_contain_text("−")

        app.click("#graph-menu").click("[role=menuitem]:has-text('impala_agent')").go(stage="split")
        assert has(app.legend(), "GPU")
        assert has(app.legend(), "control loop")
        app.page.goto("about:blank")
