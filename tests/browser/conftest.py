import pytest

from support.browser import CHROMIUM, FLAGS, PATIENCE_MS, App, serving


@pytest.fixture(scope="session")
def browser():
    if not CHROMIUM:
        pytest.skip("Chromium is neither on PATH nor named by PASSLENS_CHROMIUM")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)


@pytest.fixture(scope="session")
def gallery_url(browser):
    with serving() as url:
        yield url


@pytest.fixture
def app(browser, gallery_url):
    """A fresh tab. The test fails if the console shows an error or a request goes to another host."""
    with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
        tab = App(context.new_page(), gallery_url)
        yield tab
        assert tab.faults == []
