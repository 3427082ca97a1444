"""Files in and out of the page."""

import xml.etree.ElementTree as xml

from playwright.sync_api import expect

from passlens.formats.loading import load_bytes
from support.reference import case_path

HOSTILE = '<img src=x onerror=alert(1)>"\\033[31m 图'


def test_a_dropped_file_opens_and_an_unreadable_one_leaves_it_open(app):
    app.open().drop("loop.bin", case_path("while_nested").read_bytes())
    expect(app.page.locator("#graph-menu")).to_have_text("loop.bin")
    graph = app.state["graph"]
    app.drop("notes.txt", b"node { name: oops")
    expect(app.page.locator("#message")).to_contain_text("line 1")
    assert app.state["graph"] == graph
    assert "46 nodes" in app.text("#pane-after h2")


def test_a_broken_graph_opens_with_its_fault_shown(app):
    app.open().drop("broken.pbtxt", case_path("bad_missing_input").read_bytes())
    expect(app.page.locator("#dock-explore")).to_contain_text("cond/add")
    assert any("nowhere" in entry for entry in app.outline())


def test_the_page_works_where_storage_is_forbidden(app):
    app.page.add_init_script(
        """for (const name of ["localStorage", "sessionStorage"])
            Object.defineProperty(window, name, {get() { throw new DOMException("Forbidden"); }});"""
    )
    app.open().press("t").drop("loop.bin", case_path("while_nested").read_bytes())
    expect(app.page.locator("#graph-menu")).to_have_text("loop.bin")
    expect(app.page.locator("html")).to_have_attribute("data-mantine-color-scheme", "dark")


def test_markup_in_a_name_stays_text(app):
    escaped = HOSTILE.replace('"', '\\"')
    app.open().drop("<b>.pbtxt", f'node {{ name: "{escaped}" op: "<i>Op" }}'.encode()).find("<img")
    expect(app.page.locator(".node-title")).to_contain_text("<img src=x onerror=alert(1)>")
    app.press("ArrowRight", "ArrowRight")
    expect(app.page.locator("#step-sentence")).to_contain_text("<img src=x")
    assert app.page.locator("img").count() == 0


def test_downloads(app):
    app.open(stage="split").click("#export-menu")
    name, content = app.download("text=GraphDef, binary")
    assert name.endswith(".split.pb")
    assert "_Send" in {node.op for node in load_bytes(content, name).nodes()}

    app.click("#export-menu").click("text=SVG or PNG")

    def picture(kind):
        return app.download(f"[aria-label='Both panes as {kind}']")[1]

    assert {"Before split", "After split"} <= set(xml.fromstring(picture("SVG")).itertext())
    assert picture("PNG").startswith(b"\x89PNG")
