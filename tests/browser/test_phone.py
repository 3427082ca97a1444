"""A shared link, opened on a phone."""

from playwright.sync_api import expect

from support.browser import App

WIDTH, HEIGHT = 390, 750


def test_a_link_shows_its_pictures_and_the_panels_are_below(browser, gallery_url):
    with browser.new_context(viewport={"width": WIDTH, "height": HEIGHT}, is_mobile=True) as context:
        app = App(context.new_page(), gallery_url)
        for link in ({"graph": "sample:tour", "stage": "split"}, {"learn": "frames/3"}):
            app.open(**link).page.wait_for_selector(
                f"#app[data-main={'learn' if 'learn' in link else 'pipeline'}]"
            )
            for pane in app.settle().page.locator(".pane-slot:visible canvas[tabindex]").all():
                expect(pane).to_be_in_viewport(ratio=0.99)
                box = pane.bounding_box()
                assert box["width"] == WIDTH
                assert box["height"] > HEIGHT / 4
            assert app.outline()
            assert app.page.evaluate("[innerWidth, app.scrollWidth]") == [WIDTH, WIDTH]
        app.open(graph="sample:tour").click(".stage-button:has-text('split')")
        expect(app.page.locator(".stage.current .stage-name")).to_have_text("split")
        assert app.faults == []
