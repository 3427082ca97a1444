from playwright.sync_api import expect

from passlens.teaching.samples import load_sample


def code(app, side="after"):
    return app.page.locator(f"#pane-{side} .code-row code")


def test_code_and_picture_share_the_selection(app):
    page, graph = app.page, load_sample("nested_branches")
    app.open(graph="sample:nested_branches", stage="loops")
    app.click("#pane-after .code-switch >> text=Code")
    expect(code(app).nth(1)).to_have_text("if p:")
    app.click("#pane-after .code-row code >> text=-x >> .op")
    assert app.state["sel"] == str(graph.find("cond/Neg").id)
    app.click_box(graph.find("cond/cond/Mul").id, "before")
    expect(page.locator("#pane-after .code-row.selected code")).to_have_text("x = x * y")


def test_folds_survive_a_reload_and_a_search_opens_them(app):
    page = app.page
    app.open(graph="sample:nested_branches", stage=0, code="both")
    app.click('[aria-label="Fold line 2"]')
    folded = ["def main(x, y, p, q):", "if p:", "else:", "x = -x", "return x"]
    expect(code(app)).to_have_text(folded)
    app.open(**app.state)
    expect(code(app)).to_have_text(folded)
    page.locator("#pane-after .code-bar input").fill("x + y")
    expect(page.locator(".code-row.found code")).to_have_text("x = x + y")
    expect(page.locator("#pane-after .code-status")).to_have_text("1 of 1")


def test_two_panes_are_a_diff(app):
    app.open(graph="sample:nested_branches", passes="pin{tensor=p value=true}", stage=1).press("y")
    expect(app.page.locator("#pane-before .code-row.removed code").last).to_have_text("x = -x")
    assert (
        app.page.locator("#pane-before .code-row").count()
        == app.page.locator("#pane-after .code-row").count()
    )
    expect(app.page.locator("#pane-after .code-status")).to_contain_text("removed")


def test_it_follows_the_debugger(app):
    app.open(graph="sample:counting_loop", stage="frames", code="both", step=0)
    seen = set()
    for _ in range(14):
        app.press("ArrowRight")
        seen.update(app.page.locator("#pane-after .code-row.stepped code").all_text_contents())
    assert {"while i < n:", "i = i + 1"} <= seen
