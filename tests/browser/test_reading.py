"""A new user's first minutes: the first screen, what a pass did, its steps, and saving."""

from playwright.sync_api import expect

from passlens.formats.loading import load_bytes
from passlens.teaching.samples import load_sample
from support.browser import serving
from support.reference import case_path

PLUGIN = """
import passlens

@passlens.rewrite("{}")
def mine(ctx):
    ctx.graph.update(0, name="renamed")
"""


def test_from_a_dropped_file_to_a_converted_one(app):
    page = app.open().drop("loop.pb", case_path("while_nested").read_bytes()).page
    expect(page.locator("#pane-before")).to_be_hidden()
    expect(page.locator("#model-control")).to_have_text("2 loops, no conditionals, no problems found")
    expect(page.locator(".stage.idle", has_text="cond-states")).to_be_visible()
    assert app.open(**app.url_state).state["stage"] == "0"

    app.click("#preset-menu").click("[role=menu] >> text=Prepare for TFLite").click("#save")
    expect(page.locator("#save-contents")).to_contain_text("functionalize-while")
    name, content = app.download("#save-graph")
    assert any(node.op.endswith("While") for node in load_bytes(content, name).nodes())
    expect(page.locator("#message")).to_contain_text(f"Saved {name}. The file includes")


def test_a_change_opens_down_to_nodes_and_leads_both_panes(app):
    page = app.open(graph="sample:nested_loops_across_devices", passes="functionalize-while", stage=1).page
    expect(page.locator(".change-title").first).to_contain_text("2 loops became While nodes")
    app.click(".change-inside .change-title >> nth=1")
    expect(page.locator("#change-list .change-row").first).to_contain_text("While")
    for side, op in (("before", "LoopCond"), ("after", "While")):
        assert any(op in entry or op.lower() in entry for entry in app.outline(side))
    app.open(**app.url_state)
    expect(page.locator("#change-list [aria-expanded=true]")).to_have_count(2)


def test_a_sentence_is_whole_with_short_names_and_its_groups_survive_a_reload(app):
    scope = "a_long_name/for_the_scope/of_a_model"
    nodes = [
        f'node {{ name: "{scope}/b{i // 9}/n{i}" op: "Neg" input: "{scope}/b{(i - 1) // 9}/n{i - 1}" }}'
        for i in range(1, 200)
    ]
    text = "\n".join([f'node {{ name: "{scope}/b0/n0" op: "Placeholder" }}', *nodes])
    page = app.open().drop("long.pbtxt", text.encode()).go(stage=1, step=30).go(step=150).page
    name = page.locator("#step-sentence .node").first
    assert name.inner_text().startswith("…/")
    name.hover()
    expect(page.locator("#full-name")).to_contain_text(scope)
    assert page.locator("#step-sentence").evaluate("e => e.scrollHeight <= e.clientHeight")
    drawn = app.outline()
    assert app.open(**app.state).outline() == drawn


def test_a_breakpoint_shows_while_the_debugger_is_closed_and_says_if_it_never_hits(app):
    page = app.open().find("while/LoopCond").press("b").page
    expect(page.locator("#panel-inspector [data-breakpoint]")).to_have_attribute("aria-pressed", "true")
    expect(page.locator("#breakpoints-set")).to_be_visible()
    app.go(**{"break": "op:merge"}, step=0)
    expect(page.locator(".scrubber .hit").first).to_be_attached()
    app.go(**{"break": "op:merg"})
    expect(page.locator("#message")).to_contain_text("never hits: no node has that op. Did you mean Merge?")


def test_a_moved_node_stays_selected_and_in_view(app):
    node = load_sample("tour").find("while/Less").id
    app.open(stage="split").find("while/Less").click("text=Move to device…").click(
        "#panel-dialog >> text=GPU:1"
    )
    expect(app.page.locator(".node-title")).to_have_text("while/Less")
    box, pane = app.box(node), app.page.locator("#pane-after .pane-canvas").bounding_box()
    assert pane["x"] <= box["x"] <= pane["x"] + pane["width"] - box["width"]
    assert pane["y"] <= box["y"] <= pane["y"] + pane["height"] - box["height"]


def test_a_renamed_plugin_pass_leaves_the_pipeline(app, tmp_path):
    plugin = tmp_path / "mine.py"
    plugin.write_text(PLUGIN.format("first"))
    with serving("--plugin", plugin) as url:
        page = app.open(url, passes="loops first", stage=2).page
        expect(page.locator(".stage.current")).to_contain_text("first")
        plugin.write_text(PLUGIN.format("second"))
        expect(page.locator("#message")).to_contain_text("first was taken out of the pipeline")
        expect(page.locator(".stage-name")).to_have_text(["input", "loops"])
        page.goto("about:blank")


def test_all_of_a_pass_is_one_screen_and_steps_from_its_first_stage(app):
    page = app.open(graph="sample:tour", passes="functionalize", stage=1).click(".stage.whole button").page
    for words in ("became a While", "became an If"):
        expect(page.locator("#change-list")).to_contain_text(words)
    app.click(".change-title:has-text('became a While')")
    expect(page.locator("#panel-inspector .terms")).to_contain_text("then x + 7")
    assert app.click("text=Step through").state["stage"] == "1"
