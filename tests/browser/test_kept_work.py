"""The address holds the user's work. Neither a restart of the server nor a preset may lose it."""

import io
import shutil
import zipfile
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
from playwright.sync_api import expect

from support.browser import serving
from support.reference import REFERENCE, case_path

LOOP, COND = (case_path(name).read_bytes() for name in ("while_nested", "cond_simple"))
WORK = {"passes": "repair prune{outputs=out0} loops", "stage": "3", "sel": "4"}


def shows_the_work(app, graph):
    expect(app.page.locator(".stage.current .stage-name")).to_have_text("loops")
    expect(app.page.locator("#graph-menu")).to_have_text("loop.pbtxt")
    expect(app.page.locator("#message, .panel .message.error")).to_have_count(0)
    assert app.url_state.items() >= {**WORK, "graph": graph}.items()


def test_work_resumes_after_a_restart_when_its_files_are_dropped_again(app, gallery_url):
    scratch = app.page.context.new_page()  # A tab that stays open through the restart.
    other = type(app)(scratch, gallery_url)
    feeds = io.BytesIO()
    np.savez(feeds, x=np.float32(2))
    with serving() as url:
        cond = other.open(url).drop("cond.pbtxt", COND).drop("in.npz", feeds.getvalue()).state
        other.go(graph="sample:tour", mode=None).drop("loop.pbtxt", LOOP).go(**WORK | {"stage": 2})
        graph = app.open(url).drop("loop.pbtxt", LOOP).go(**WORK).state["graph"]
        link = app.page.url
    with serving("--port", urlsplit(url).port):
        for _ in range(2):
            app.open(link)
            expect(app.page.locator("#message")).to_contain_text("Drop the same file")
            expect(app.page.locator("#message")).to_contain_text("The file was loop.pbtxt")
            assert app.page.url == link
        app.press(".")
        app.page.go_back()
        assert app.settle().page.url == link
        assert other.go(stage=3).state["stage"] == "2"
        shows_the_work(app.drop("loop.pbtxt", LOOP), graph)
        shows_the_work(other.drop("loop.pbtxt", LOOP).go(stage=3), graph)

        app.open(url, **cond).drop("cond.pbtxt", COND)
        expect(app.page.locator("#graph-menu")).to_have_text("cond.pbtxt")
        expect(app.page.locator("body")).to_contain_text("no longer has this link's arrays")
        assert app.url_state == cond
        assert app.drop("in.npz", feeds.getvalue()).state["arrays"] == cond["arrays"]
        expect(app.page.locator("body")).not_to_contain_text("no longer has this link's arrays")
    app.faults[:] = [fault for fault in app.faults if "net::ERR_" not in fault]


def test_a_link_with_an_unknown_pass_stays_in_the_address_bar(app):
    link = {"graph": "sample:counting_loop", "passes": "repair of-a-plugin"}
    app.open(**link)
    expect(app.page.locator("#message")).to_contain_text("of-a-plugin")
    assert (app.url_state, app.state["graph"]) == (link, link["graph"])


def test_a_preset_that_drops_device_moves_says_so(app):
    app.open(graph="sample:tour").find("x").click("text=Move to device").click("#panel-dialog >> text=GPU:1")
    moved = app.state["passes"]
    app.click("#preset-menu").click("role=menuitem[name='Analyse and partition']")
    assert app.state["passes"] == moved
    app.click("#preset-menu").click("role=menuitem[name='Convert to If and While']")
    expect(app.page.locator("#message")).to_contain_text("leaves out place{move=")
    app.page.go_back()
    assert app.settle().state["passes"] == moved


def test_a_dropped_zip_is_saved_with_its_weights(app, tmp_path):
    def saved(folder, button):
        packed = Path(shutil.make_archive(str(tmp_path / folder.name), "zip", folder))
        app.drop(packed.name, packed.read_bytes()).go(dialog="container")
        expect(app.page.locator("#panel-dialog .message")).to_have_count(0)
        return zipfile.ZipFile(io.BytesIO(app.download(button)[1]))

    model, data = REFERENCE / "containers" / "saved_model_tf2", "variables.data-00000-of-00001"
    weights = (model / "variables" / data).read_bytes()
    app.open()
    assert saved(model, "#save-container").read(f"variables/{data}") == weights
    folder = shutil.copytree(model / "variables", tmp_path / "checkpoint")
    shutil.copy(model.with_name("model.meta"), folder / "variables.meta")
    archive = saved(folder, "#save-with-checkpoint")
    assert archive.read("model.data-00000-of-00001") == weights
    assert b'"model"' in archive.read("checkpoint")
