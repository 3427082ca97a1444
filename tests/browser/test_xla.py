from playwright.sync_api import expect


def test_a_dot_is_followed_from_its_python_line_to_its_fusion(app):
    app.open(graph="sample:xla_rnn", stage=0)
    expect(app.page.locator(".stage-group", has_text="dot-library-passes")).to_have_count(1)
    app.page.locator("#search input").fill("op:dot dump_xla.py:15")
    app.page.locator("#search-matches .name", has_text="dot_general").first.wait_for()
    app.press("Enter")
    expect(app.page.locator("#source-line")).to_have_text("dump_xla.py:15")

    fused = app.page.locator("#history li", has_text="dot-library-rewriter")
    expect(fused).to_contain_text("inside ynn_fusion")
    fused.get_by_text("20 dot-library-rewriter").click()
    expect(app.page.locator("#panel-inspector")).to_contain_text("fused_computation")
    expect(app.page.locator(".stage.current")).to_contain_text("20 dot-library-rewriter")
    app.settle()
    assert "ynn_fusion" in " ".join(app.outline())
    assert not app.page.locator(".verdict").count()
