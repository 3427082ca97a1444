from playwright.sync_api import expect

from support.command import command
from support.dumps import APP_FAULTS
from support.files import pbtxt

PASTE = """text => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text/plain", text);
    document.body.dispatchEvent(new ClipboardEvent("paste", {clipboardData, bubbles: true}));
}"""


def test_pasted_text_opens_and_is_compared_with_other_files(app, tmp_path):
    page = app.open().page
    app.click("#graph-menu").click("#paste-text")
    page.get_by_label("Graph as text").fill('node { name: "x" op: "Placeholder" }\nnode { name: y }')
    app.click("#open-pasted")
    expect(page.locator("#message")).to_contain_text("pasted text has an error on line 2")

    page.evaluate(PASTE, "digraph { a [op=Placeholder]; b [op=Neg]; c [op=Exp]; a -> b -> c }")
    expect(page.locator("#graph-menu")).to_have_text("pasted text")
    pasted = app.settle().state["graph"]

    app.drop("renamed.pbtxt", pbtxt("z Exp y", "y Neg x", "x Placeholder").encode())
    expect(page.locator("#graph-menu")).to_have_text("renamed.pbtxt")
    app.click("#graph-menu").click("#compare-with").click(".choice:has-text('pasted text')")
    expect(page.locator("#comparison")).to_contain_text("the same")
    assert app.state["with"] == pasted

    (tmp_path / "other.pbtxt").write_text(pbtxt("x Placeholder", "y Abs x", "z Exp y", "more Log z"))
    app.click("#graph-menu").click("#compare-with")
    with page.expect_file_chooser() as chooser:
        page.click("#compare-file")
    chooser.value.set_files(tmp_path / "other.pbtxt")
    expect(page.locator("#comparison")).to_contain_text("differ")
    legend = " ".join(app.settle().legend())
    assert "1 added" in legend
    assert "1 changed" in legend

    app.click("#swap")
    expect(page.locator("#graph-menu")).to_have_text("other.pbtxt → renamed.pbtxt")
    expect(page.locator(".pane-slot h2")).to_contain_text(["Old: other.pbtxt", "New: renamed.pbtxt"])
    assert "1 removed" in " ".join(app.settle().legend("before"))


def test_the_changes_are_those_that_diff_prints(app):
    def compare(old, new):
        keys = [app.drop(path.name, path.read_bytes()).state["graph"] for path in (old, new)]
        app.go(**{"graph": f"diff:{keys[0]}", "with": keys[1], "stage": 2, "detail": "changes"})
        expect(app.page.locator("#comparison")).to_contain_text(
            command("diff", old, new).out.splitlines()[-1]
        )
        return app.page.locator("#panel-changes")

    app.open()
    changes = compare(APP_FAULTS / "old" / "model.pbtxt", APP_FAULTS / "new" / "model.pbtxt")
    expect(changes).to_contain_text("1 MatMul node differs in device")
    app.find("mm2")
    assert app.text("#differences").split() == ["device", "+", "/CPU:1"]
    changes = compare(APP_FAULTS / "if_a.pbtxt", APP_FAULTS / "if_b.pbtxt")
    expect(changes).to_contain_text("attribute _noinline none → True")
