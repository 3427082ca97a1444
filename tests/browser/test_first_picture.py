"""What the first picture does not wait for, and what comes after it."""

import passlens
from support.browser import App, serving
from support.files import pbtxt
from support.reference import case_path

# A plug-in runs in the server, so it can make a small graph count as huge, and hold up its building.
AS_IF_HUGE = """
import pathlib, time
from passlens.components.shell import view
from passlens.formats.tensorflow import graphdef_reader

view.MOST_NODES_ANALYSED_UNASKED = 3
read = graphdef_reader._read_top_level

def read_when_told(nodes):
    while not pathlib.Path(__file__).with_name("go").exists():
        time.sleep(0.01)
    return read(nodes)

graphdef_reader._read_top_level = read_when_told
"""


def test_progress_comes_first_and_analyses_wait_to_be_asked(browser, tmp_path):
    (tmp_path / "huge.py").write_text(AS_IF_HUGE)
    with (
        serving(case_path("cond_simple"), "--plugin", tmp_path / "huge.py") as url,
        browser.new_page() as page,
    ):
        app = App(page, url)
        page.goto(url, wait_until="commit")
        page.locator(".notice.progress", has_text="Reading graph.").wait_for()
        (tmp_path / "go").touch()
        page.locator("#panel-model", has_text="has not been analysed or checked").wait_for()
        app.settle()
        assert set(page.locator(".stage-time").all_inner_texts()) == {"not run"}
        page.locator("#panel-model").get_by_text("Analyse it").click()
        page.locator("#model-control", has_text="1 conditional").wait_for()
        page.locator(".stage-time", has_text="ms").first.wait_for()
        assert not app.faults


def test_it_needs_no_script_but_those_in_the_page(app):
    app.page.route("**/assets/**", lambda request: None)  # These are never answered.
    app.page.goto(app.url, wait_until="commit")
    app.page.wait_for_selector("html[data-drawn]", state="attached")
    assert not app.faults


def test_it_is_drawn_again_only_if_check_marks_something(tmp_path):
    def keys(*lines):
        (tmp_path / "graph.pbtxt").write_text(pbtxt(*lines))
        client = passlens.wsgi_app([tmp_path / "graph.pbtxt"]).test_client()
        return {
            client.post(f"/api/{route}", json={}).json["panes"][0]["key"] for route in ("pictures", "page")
        }

    assert len(keys("x NoOp")) == 1
    assert len(keys("x Identity absent")) == 2
