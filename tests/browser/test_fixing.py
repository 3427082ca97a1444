import io
import zipfile

from playwright.sync_api import expect

from passlens.formats.loading import load_bytes
from passlens.passes.check import problems_of
from support.browser import serving
from support.reference import REFERENCE, ROOT, case_path

MESSAGE = """ValueError: Input 0 of node norm/update/Switch was passed float from moving_mean:0
    incompatible with expected float_ref."""


def test_from_an_error_message_to_a_fixed_file(app):
    with serving(ROOT / "docs" / "examples" / "frozen.pbtxt") as url:
        page = app.open(url).page
        panel, box = page.locator("#panel-problems"), page.get_by_placeholder("Paste an error message")
        box.fill("3 nodes in a cycle")
        expect(panel).to_contain_text("It usually means")
        expect(page.locator(".problem-heading")).to_have_count(1)
        expect(box).to_be_focused()
        box.fill(MESSAGE)
        expect(panel).to_contain_text("1 of 1 finding")

        app.settle().click(".problem-heading")
        expect(panel).to_contain_text("What to do")
        drawn = " ".join(app.outline())
        assert "moving_mean" in drawn
        assert "grow" not in drawn
        _, content = app.download(".problem-details >> text=Reproducer")
        small = load_bytes(content, "reproducer")
        assert ([problem.code for problem in problems_of(small)], small.find("score")) == (
            ["frozen-reference"],
            None,
        )

        app.click(".problem-details >> text=Repair")
        assert app.url_state["passes"].startswith("repair ")
        expect(page.locator(".problem-heading code")).to_have_text("norm/update")

        app.click(".problem-heading")
        expect(page.locator(".origin")).to_contain_text("It first shows after repair")
        app.click("text=Pin a predicate…")
        expect(page.locator("#predicate-list li")).to_contain_text(["is_training"])
        app.click("[aria-label='Pin is_training to false']")
        expect(panel).to_contain_text("behind that message is gone. No problems found after pin")
        app.find("score").click("text=Prune to this")
        app.click("#preset-menu").click("[role=menu] >> text=Convert to If and While")
        app.click(".stage-button >> nth=-1").click("#export-menu")
        _, content = app.download("text=GraphDef, binary")
    fixed = load_bytes(content, "fixed")
    assert (problems_of(fixed), fixed.find("is_training"), fixed.find("norm/update")) == ([], None, None)
    assert any(node.op.endswith("While") for node in fixed.nodes())


def test_a_saved_model_is_downloaded_with_its_variables(app):
    with serving(REFERENCE / "containers" / "saved_model_tf2") as url:
        app.open(url, passes="lower").click("#export-menu").click("text=SavedModel, zipped")
        name, content = app.download("#save-container")
    assert name == "saved_model_tf2.lower.zip"
    assert "variables/variables.index" in zipfile.ZipFile(io.BytesIO(content)).namelist()
    assert any(node.op == "Enter" for node in load_bytes(content, name).nodes())


PASTE = """text => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text/plain", text);
    document.body.dispatchEvent(new ClipboardEvent("paste", {clipboardData, bubbles: true}));
}"""
TRACEBACK = """Traceback (most recent call last):
  File "load.py", line 7, in <module>
    tf.import_graph_def(graph_def, name="")
ValueError: Input 0 of node l1/cond/AssignSubVariableOp was passed float from l1/cond/ReadVariableOp/Switch:1
incompatible with expected resource."""


def test_an_error_pasted_on_the_page_leads_to_a_button_that_helps(app):
    page = app.open().drop("bn_res.pb", (ROOT / "tests/faults/app/bn_res.pb").read_bytes()).page
    panel, opened = page.locator("#panel-problems"), app.state["graph"]
    page.evaluate(PASTE, "Segmentation fault (core dumped)")
    expect(panel).to_contain_text("not a message that passlens knows")
    expect(page.locator(".problem-heading")).to_have_count(3)

    page.evaluate(PASTE, TRACEBACK)
    expect(page.locator(".problem-details")).to_contain_text("l1/cond/AssignSubVariableOp")
    assert (app.settle().state["graph"], "load.py" in app.state["error"]) == (opened, False)
    expect(page.locator(".problem-details .button")).to_have_text(
        ["Pin phase_train to false", "Pin a predicate…", "Reproducer"]
    )
    app.click("text=Pin phase_train to false")
    expect(panel).to_contain_text("What was behind that message is gone")


def test_pruning_to_a_node_in_a_loop_keeps_the_loop_s_result(app):
    app.open().drop("loop.pbtxt", case_path("while_simple").read_bytes()).find("while/add")
    expect(app.page.locator("text=Prune to this")).to_have_count(0)
    app.click("text=Prune to its loop").click("#export-menu")
    pruned = load_bytes(app.download("text=GraphDef, binary")[1], "pruned")
    assert (problems_of(pruned), [node.op for node in pruned.nodes()].count("Exit")) == ([], 1)
