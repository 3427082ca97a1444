import io
import os
import zipfile

import onnx
from playwright.sync_api import expect

from support.browser import serving
from support.reference import ROOT

PLUGIN = ROOT / "tests/faults/optimizers/planted.py"
WITH_BORROWING = {"env": os.environ | {"PASSLENS_BORROW": "1"}}
MODEL = """<ir_version: 9, opset_import: ["": 18]> g (KIND[4] x) => (KIND[4] y) {
    [wave] a = Cos(x) [rise] b = Exp(a) [ratio] c = Div(a, b) [soft] d = Softsign(c) [out] y = Neg(d) }"""


def save(path, kind):
    onnx.save(onnx.parser.parse_model(MODEL.replace("KIND", kind)), path)
    return path


def test_from_the_button_to_the_bug_report_and_the_drift_of_half_precision(app, tmp_path):
    files = save(tmp_path / "full.onnx", "float"), save(tmp_path / "half.onnx", "float16")
    passes = ("--plugin", PLUGIN, "-p", "divide-by-reciprocal softsign-to-tanh")
    with serving(*files, *passes, **WITH_BORROWING) as url:
        page = app.open(url).click("text=Find the culprit").page
        expect(page.locator("#culprit")).to_contain_text("Differs at softsign-to-tanh")
        expect(page.locator("#drift-chart .point")).to_have_count(3)
        assert (app.settle().state["mode"], app.state["stage"]) == ("drift", "2")
        assert any("starts here" in entry for entry in app.legend())
        _, data = app.download("text=Save the bug report")
        suffixes = {name.removeprefix("reproducer") for name in zipfile.ZipFile(io.BytesIO(data)).namelist()}
        assert suffixes == {".onnx", ".npz", ".py", ".md"}
        page.locator("#drift-chart .point").nth(1).click(force=True)
        expect(page.locator(".stage.current")).to_contain_text("divide-by-reciprocal")

        app.go(mode=None, dialog="compare").click(".choice >> text=half.onnx").click("#compare-values")
        assert any("up to" in entry for entry in app.legend())
        assert not any("starts here" in entry for entry in app.legend())
        page.goto("about:blank")
