import pytest
from playwright.sync_api import expect

from support.reference import ROOT

FORMATS = ROOT / "tests/formats"


def test_a_dropped_log_of_mlir_is_a_pipeline(app):
    pytest.importorskip("jaxlib")
    app.open().drop("passes.log", (FORMATS / "mlir/files/module_scope.log").read_bytes())
    expect(app.page.locator(".stages .stage-name").first).to_have_text("before cse @main")
    app.click(".stage-button:has-text('cse @main') >> nth=1")
    assert "1 removed" in " ".join(app.legend("before"))


def test_a_dropped_pt2_has_its_modules_and_source_lines(app):
    app.open().drop("net.pt2", (FORMATS / "torch/archives/net.pt2").read_bytes())
    assert any("blocks.0" in entry for entry in app.outline())
    app.find("conv2d_1")
    expect(app.page.locator("#panel-inspector")).to_contain_text("export.py:")
