import json

from playwright.sync_api import expect

WITH_TOKENS = """async () => {
    const {onMoment} = await import(new URL("assets/debugger/session.js", location));
    onMoment((moment) => (window.tokens = moment?.marks.tokens));
}"""


def tokens(app):
    return sorted(token["text"] for token in app.page.evaluate("window.tokens"))


def test_feeding_stepping_and_asking_why(app):
    app.open(graph="sample:tour", stage=0).click("#mode-run")
    page, result = app.page, app.page.locator("#run-result")
    page.evaluate(WITH_TOKENS)
    page.locator("[data-feed=x]").fill("40")
    app.click("[data-feed=double] [data-value=false]")
    expect(result).to_contain_text("41")
    assert json.loads(app.state["feed"]) == {"x": 40, "double": False}

    app.go(step=4)
    expect(page.locator("#debugger")).to_contain_text("sends 40 to its false output, and the other is dead")
    assert {"40", "† dead"} <= set(tokens(app))
    expect(page.locator(".state-table[data-title='Ready queue']")).to_contain_text("cond/pivot_f")
    app.press("ArrowLeft")
    assert "40" in tokens(app) and app.state["step"] == "3"

    app.find("cond/Mul")
    expect(page.locator("#panel-values")).to_contain_text("has no token from")
    app.press("End")
    expect(page.locator("#panel-values")).to_contain_text("double is false, so the Switch")

    page.locator("[data-feed=x]").fill("many")
    app.press("Enter")
    expect(page.locator("#panel-run .error")).to_contain_text("takes int64")
    page.locator("[data-feed=x]").fill("3")
    app.click("[data-feed=double] [data-value='']").go(detail="choices")
    expect(result).to_contain_text("1 chosen branch")
    expect(result).to_contain_text("20")
    app.click("#panel-choices button:has-text('false')")
    expect(result).to_contain_text("25")


def test_devices_messages_and_a_hang(app):
    app.open(graph="sample:loop_on_two_devices", mode="run", stage="end", step=60)
    page = app.page
    expect(page.locator(".state-table[data-title='Frames and iterations']")).to_contain_text(
        "root frame on CPU:1"
    )
    expect(page.locator(".state-table[data-title='Waiting Recvs']")).to_contain_text("from CPU:")
    expect(page.locator("#run-timeline .ytick")).to_have_text(["CPU:0", "CPU:1"])
    expect(page.locator("#panel-timeline")).to_contain_text("per iteration of ‘while’")
    box = page.locator("#run-timeline .nsewdrag").bounding_box()
    page.mouse.move(box["x"] + box["width"] * 0.1, box["y"] + box["height"] * 0.2, steps=3)
    page.locator("#run-timeline .hovertext").wait_for()
    page.mouse.click(box["x"] + box["width"] * 0.1, box["y"] + box["height"] * 0.2)
    page.wait_for_function("Number(window.passlens.state.step) < 25")
    page.wait_for_function(
        "document.querySelector('#run-timeline .js-plotly-plot').layout.shapes[0].x0 == passlens.state.step"
    )
    app.click("[data-tab=traffic]")
    expect(page.locator("#run-traffic .ytick")).to_have_count(2)
    expect(page.locator("#run-traffic")).to_contain_text("CPU:1 → CPU:0")

    app.go(passes="partition{control_loops=off}", stage="end")
    expect(page.locator("#run-result")).to_contain_text("Deadlock: CPU:0 waits")
    expect(page.locator("#run-result")).to_contain_text("CPU:1 has not opened iteration 1")


def test_badges_and_a_counterexample(app):
    app.open(graph="sample:constant_branches", passes="place transfer-control-edges{guard=false}", stage=1)
    page = app.page
    expect(page.locator("[data-verdict=same]")).to_contain_text("proved the same")
    app.click("[data-verdict=differs]")
    expect(page.locator("#panel-dialog")).to_contain_text("Differs with")
    app.click("text=Open the counterexample")
    expect(page.locator("#debugger")).to_contain_text("its first live input")
    expect(page.locator("#pane-after h2")).to_contain_text("Counterexample, after")
    wrong = app.text("#run-result dd")
    app.click("#panel-run button:has-text('Before')")
    expect(page.locator("#run-result dd")).not_to_have_text(wrong)


def test_reset_clears_what_was_typed_but_not_run(app):
    field = app.open(graph="sample:tour", mode="run", stage=0).page.get_by_label("Value of x")
    field.fill("77")
    app.click("#run-form >> text=Reset")
    expect(field).to_have_value("3")
