"""What is fetched ahead of time, or kept from the last step, never differs from what a fresh page shows."""

from playwright.sync_api import expect

from support.browser import CHROMIUM, FLAGS, App


def test_a_step_reached_by_keys_is_the_same_as_by_its_link(app):
    def shown():
        tables = app.page.locator("#panel-state li").evaluate_all(
            "rows => rows.map((row) => [row.innerHTML, row.className])"
        )
        return app.text("#step-sentence"), app.text("#panel-state"), tables

    app.open(graph="sample:swapping_variables", stage="frames", step=19).go(stage="loops", step=20)
    by_keys = {20: shown()}
    app.press(*["ArrowRight"] * 6, "ArrowLeft", "ArrowLeft")
    by_keys[24] = shown()
    assert by_keys[20] != by_keys[24]
    for step, seen in by_keys.items():
        app.open(graph="sample:swapping_variables", stage="loops", step=step)
        assert shown() == seen


def test_the_next_stage_is_drawn_ahead_in_the_direction_of_travel(app):
    app.open(graph="sample:tour", stage=3)
    expect(app.page.locator(".stage-time", has_text="…")).to_have_count(0)
    for key, ahead in ((",", 1), (".", 4)):
        with app.page.expect_request(
            lambda request, ahead=ahead: (
                request.url.endswith("/draw") and request.post_data_json["stage"] == ahead
            )
        ) as asked:
            app.press(key)
        assert asked.value.response().json() == {}


def test_a_screen_reader_gets_the_outline_that_is_otherwise_not_laid_out(browser, gallery_url):
    flags = [*FLAGS, "--force-renderer-accessibility"]  # As a screen reader does when it starts.
    with browser.browser_type.launch(executable_path=CHROMIUM, args=flags) as reading:
        app = App(reading.new_page(), gallery_url).open(graph="sample:tour").go(stage="split")
        nodes = app.page.context.new_cdp_session(app.page).send("Accessibility.getFullAXTree")["nodes"]
        spoken = {node["name"]["value"] for node in nodes if "name" in node and not node["ignored"]}
        assert {entry for entry in app.outline() if "_Recv" in entry} & spoken
