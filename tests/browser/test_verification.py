from playwright.sync_api import expect

from support.browser import serving
from support.reference import ROOT

FAULTS = ROOT / "tests" / "faults" / "app"


def test_a_proof_is_told_from_a_test_and_can_be_stepped(app):
    page = app.open(graph="sample:tour", passes="transfer-control-edges place", stage="end").page
    expect(page.locator(".stage.current .verdict")).to_have_text("✓ proved the same")
    app.click(".stage.current .verdict")
    expect(page.locator("#evidence")).to_contain_text("the same normal form")
    first = app.click("text=Step through the proof").text("#step-sentence")
    expect(page.locator("#pane-after h2")).to_contain_text("Proof")
    assert app.go(step="end").text("#step-sentence") != first


def test_go_to_the_edit_opens_the_harmful_step(app):
    with serving(FAULTS / "sum.pbtxt", "-p", "bypass", "--plugin", FAULTS / "plugin.py") as url:
        app.open(url).click("[data-verdict=differs]").click("#panel-dialog >> text=Go to the edit")
        assert app.state["step"] == "2"
        app.open(url, graph="sample:tour", passes="two-phase").click("[data-verdict=differs]")
        app.click("text=Open the counterexample").click("text=Go to the edit")
        expect(app.page.locator("#step-sentence")).to_contain_text("Strength-reduced")
        expect(app.page.locator("#history")).to_contain_text("step 24: Mul → AddV2")
        app.page.goto("about:blank")
