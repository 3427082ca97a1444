"""Real inputs and tensors in the Run view, and weights in the inspector."""

import io
import os

import numpy as np
from playwright.sync_api import expect

import passlens
from passlens.graph import dtypes
from passlens.graph.tensors import from_array
from passlens.runtime.array_files import npz_bytes
from support.browser import serving
from support.needs import corpus_path, needs_tensorflow
from support.running import valued

WITH_BORROWING = {"env": os.environ | {"PASSLENS_BORROW": "1"}}


def save_model(path, weights):
    constant = {"dtype": dtypes.FLOAT32, "value": from_array(weights, dtypes.FLOAT32)}
    declared = {"dtype": dtypes.FLOAT32, "shape": constant["value"].shape}
    passlens.save(valued("x Placeholder", "w Const", "d Sub x w", "y Log d", x=declared, w=constant), path)
    return path


def test_a_changed_weight_and_a_nan(app, tmp_path):
    weights = np.linspace(-1, -0.5, 3 * 20 * 30).reshape(3, 20, 30)
    changed = weights.copy()
    changed[2, 4, 5], changed[0, 0, 0] = 7, -0.75
    page = app.page
    app.open().drop("old.pb", save_model(tmp_path / "old.pb", weights).read_bytes())
    old = app.state["graph"]
    app.drop("new.pb", save_model(tmp_path / "new.pb", changed).read_bytes())
    new = app.state["graph"]

    app.go(graph=f"diff:{old}", stage=2, **{"with": new}).find("w")
    expect(page.locator("#panel-inspector")).to_contain_text("2 of 1,800 elements")
    expect(page.locator("#panel-inspector")).to_contain_text("[2, 4, 5]")
    app.click("text=Look at it").click("#tensor >> text=Difference")
    expect(page.locator("[data-slice-of]")).to_have_value("2,:,:")
    expect(page.locator("[data-chart=slice] .heatmaplayer image")).to_be_visible()
    _, saved = app.download("text=Download .npy")
    assert np.count_nonzero(np.load(io.BytesIO(saved))) == 2

    app.go(graph=new, stage=0).drop("wrong.npz", npz_bytes({"x": np.ones(4)}))
    expect(page.locator(".notice.error")).to_contain_text("but is fed a value of shape [4]")
    app.drop("in.npz", npz_bytes({"x": np.ones(weights.shape)}))
    expect(page.locator("#run-result")).to_contain_text("float32[3, 20, 30]")
    app.click("text=Stop at NaN")
    expect(page.locator("#run-result")).to_contain_text("1 of 1,800 elements, starting at [2, 4, 5]")
    app.click("text=Select the node").click("#panel-values >> text=Look at it")
    page.locator("[data-slice-of]").fill("2, 3:6, 4:7")
    app.press("Enter")
    expect(page.locator(".tensor-table td").nth(4)).to_have_text("nan")


@needs_tensorflow
def test_stepping_through_mtcnns_loop_to_a_feature_map(app):
    path = corpus_path("mtcnn_frozen.pb.gz")
    conv = next(n for n in passlens.load(path).nodes() if n.op == "Conv2D" and "while" in n.name)
    with serving(path, **WITH_BORROWING) as url:
        page = app.open(url, mode="run", stage=0, passes="none").page
        app.click("#run-form >> text=Random")
        page.locator("[data-feed=min_size]").fill("12")
        app.press("Enter").go(sel=conv.id, reveal=conv.id, **{"break": f"node:{conv.id}"})
        expect(page.locator("#run-result")).to_contain_text("At the end")
        app.click("#panel-values .run-history tbody tr:nth-child(2) td:last-child button")
        expect(page.locator("#panel-values")).to_contain_text("Tensor in iteration 1")
        app.click("#panel-values >> text=Look at it")
        expect(page.locator("[data-chart=slice] .heatmaplayer image")).to_be_visible()
        second = np.load(io.BytesIO(app.download("text=Download .npy")[1]))
        app.click("[aria-label='Previous iteration']").click("[aria-label='Forward on axis 3']")
        expect(page.locator("[data-slice-of]")).to_have_value("0,:,:,1")
        first = np.load(io.BytesIO(app.download("text=Download .npy")[1]))
        assert first.shape == (1, 62, 62, 10) and second.shape[1] < 62 and np.ptp(first) > 0
        page.goto("about:blank")  # Before its server goes.
