"""An ONNX file in the app: its next steps, its problems, and the lesson on its Loop."""

from playwright.sync_api import expect

from passlens.teaching.samples import SAMPLES
from support.reference import ROOT


def open_file(app, path):
    return app.open().drop("model.onnx", path.read_bytes())


def apply_pin(app, value):
    app.page.get_by_label("value", exact=True).fill(value)
    app.click("#options-apply")
    expect(app.page.locator(".stage.current .stage-name")).to_have_text("pin")


def test_the_first_screen_leads_to_pinning_a_value_and_a_dimension(app):
    open_file(app, SAMPLES["onnx_if"].path)
    assert "rate" in app.text("#model-flags")
    app.click("#next-step").click("#predicate-list button:text('Pin rate…')")
    apply_pin(app, "8000")
    assert app.state["passes"] == "pin{tensor=rate value=8000}"
    app.go(detail="model").click("#model-dimensions button")
    assert "no conditionals" in app.text("#model-control")
    apply_pin(app, "512")
    expect(app.page.locator("#panel-model")).to_contain_text("float32[512]")


def test_the_presets_are_onnxs_own(app):
    open_file(app, SAMPLES["onnx_if"].path).click("#preset-menu")
    offered = app.page.get_by_role("menuitem").all_inner_texts()
    assert offered[:3] == ["Repair, inline and prune", "No passes", "onnxruntime"]
    app.click("[role=menuitem]")
    assert app.page.locator("#save").is_visible()


def test_a_problem_is_repaired_by_its_button(app):
    open_file(app, ROOT / "tests/faults/reports/onnx_branch_returns_outer/model.onnx")
    app.click("#next-step").click("#problem-list button:text-is('Repair')")
    name, content = app.download("#save-fixed")
    assert name.endswith(".onnx") and b"Identity" in content


def test_the_lesson_shows_one_loop_in_three_forms_and_the_code_stays_on(app):
    app.open(learn="three-loops", main="learn").go(code="both")
    for page in range(3):
        expect(app.page.locator("#pane-after .code-row", has_text="while").first).to_be_visible()
        if page < 2:
            app.click("#lesson-next")
    assert app.state["graph"] == "sample:onnx_loop"
