from playwright.sync_api import expect

from passlens import run_pipeline
from passlens.components.shell.ids import parse_ids
from support.browser import PATIENCE_MS, serving
from support.dumps import APP_FAULTS
from support.reference import SCALE, case_path, load_case


def shows(app, selector, text):
    expect(app.page.locator(selector).first).to_contain_text(text, timeout=PATIENCE_MS)


def test_find_highlight_fold_and_step(app):
    found = run_pipeline(load_case("while_nested"), "patterns{size=2}").stages[0].facts
    second = found.patterns[1]
    with serving(case_path("while_nested")) as url:
        app.open(url, passes="none").click("#find-patterns").click("#show-sets")
        shows(app, "#panel-patterns", "3 nodes")
        app.click("[aria-label='Smaller patterns']")
        shows(app, "#pattern-summary", f"{found.total} sets in {len(found.patterns)} patterns")
        counts = [str(pattern.count) for pattern in found.patterns[:20]]
        expect(app.page.locator("#pattern-chart .bartext")).to_have_text(counts, timeout=PATIENCE_MS)

        # The bars are drawn before the chart has its final size, and before Dash listens to it.
        plot = app.settle().page.locator("#pattern-chart .js-plotly-plot").element_handle()
        app.page.wait_for_function("plot => plot._ev.listenerCount('plotly_click')", arg=plot)
        # Plotly covers its bars with a layer that takes the clicks.
        bar = app.page.locator("#pattern-chart .bars").last.locator(".point").nth(1)
        bar.hover(force=True)
        bar.click(force=True, delay=100)
        shows(app, "#pattern-choice", f"all {second.count} highlighted")
        assert set(parse_ids(app.state["sel"])) == {node for each in second.occurrences for node in each}

        app.click("[aria-label='Next occurrence']")
        shows(app, "#pattern-choice", f"occurrence 1 of {second.count}")
        assert set(parse_ids(app.state["sel"])) == set(second.occurrences[0])

        app.click("#fold-pattern")
        boxes = app.page.locator("#pane-after .pane-outline button[aria-expanded=false]")
        assert boxes.count() == len(second.disjoint_occurrences) < second.count, app.outline()

        for rank in range(3, 8):
            app.click("[aria-label='Next pattern']")
            shows(app, "#pattern-choice", f"Pattern {rank}")
        app.page.wait_for_function("document.querySelector('.pattern-rows').scrollTop > 0")

        app.find("outer/Merge")
        shows(app, "#panel-inspector", "All inputs or none")
        app.go(step=2)
        shows(app, "body", "The set starts as")


def test_a_long_search_shows_progress_and_can_be_cancelled(app):
    with serving(SCALE / "random_1k.pb.gz") as url:
        app.open(url, passes="patterns{size=6 budget=2000}")
        shows(app, "#panel-patterns", "Cut off")
        app.page.evaluate("window.passlens.go({passes: 'patterns{size=30 budget=100000000}'})")
        app.page.wait_for_selector(".notice.progress progress[value]")
        app.click(".notice.progress button")
        assert app.state["passes"] == "patterns{size=6 budget=2000}"


def test_blocks_come_first_and_fold(app):
    app.open().drop("res6.pb", (APP_FAULTS / "res6.pb").read_bytes()).click("#find-patterns")
    shows(app, "#blocks", "5 nodes × 6")
    app.click("#blocks .choice")
    shows(app, "#pattern-choice", "all 6 highlighted")
    assert len(parse_ids(app.state["sel"])) == 30
    app.click("#fold-pattern")
    assert app.page.locator("#pane-after .pane-outline button[aria-expanded=false]").count() == 6
    app.click("#show-sets")
    shows(app, "#pattern-summary", "in 8 patterns")
