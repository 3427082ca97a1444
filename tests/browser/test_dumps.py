from pathlib import Path

from playwright.sync_api import expect

from support.browser import serving
from support.dumps import APP_FAULTS
from support.files import dump_with_tensorflow, pbtxt, zipped
from support.needs import needs_tensorflow

STAGES = ".stages .stage-name"


@needs_tensorflow
def test_a_folder_dumped_by_tensorflow_opens_in_order(app, tmp_path):
    folder = dump_with_tensorflow(tmp_path)
    dumped = [
        path for path in folder.glob("__inference_total_*") if "_partition_" not in path.name.split(".")[0]
    ]
    with serving(folder) as url:
        app.open(url)
        expect(app.page.locator(STAGES)).to_have_count(len(dumped) + 1)
        *names, last = app.page.locator(STAGES).all_text_contents()
        assert [int(name.split()[0]) for name in names] == list(range(len(dumped)))
        assert (names[0], names[-1].split()[1], last) == ("0 initial", "before_partition", "partitions")

        app.click("#hide-unchanged")
        expect(app.page.locator(STAGES, has_text="before_pre_placement_passes")).to_have_count(0)
        app.click(".stage-button:has-text('LowerFunctionalOpsPass')")
        expect(app.page.locator("#panel-changes")).to_contain_text("became Switches and Merges")
        assert "added" in " ".join(app.legend("after"))

        app.click(".stage-button:has-text('partitions') >> nth=-1")
        for entry in ("CPU:0", "CPU:1", "Send to Recv"):
            expect(app.page.locator("#pane-after .pane-legend")).to_contain_text(entry)

        app.page.get_by_label("Graph or sequence").first.click()
        app.page.get_by_role("option", name="Grappler").first.click()
        expect(app.page.locator(STAGES).first).to_have_text("before round 0")
        expect(app.page.locator(STAGES).nth(1)).to_have_text("model_pruner, round 0")
        expect(app.page.get_by_label("Graph or sequence").first).to_have_value("")
        app.settle()


def test_the_stage_where_a_node_vanishes_or_check_fails_is_one_click(app):
    whole = ["x Input", "kept Mine x", "doomed Other x"]
    graphs = [whole, whole, whole[:2], whole[:2], [*whole[:2], "bad Mine absent"], whole[:2]]
    dumps = {f"f.000{index}.main.s{index}.pbtxt": pbtxt(*lines) for index, lines in enumerate(graphs)}
    app.open().drop("dumps.zip", zipped(dumps))
    app.find("doomed").click("#vanishing")
    expect(app.page.locator("#message")).to_contain_text("doomed vanishes at 2 s2")
    assert app.state["stage"] == "2"
    app.settle().click("#first-failure")
    expect(app.page.locator("#message")).to_contain_text("first fails at 4 s4")
    assert app.state["stage"] == "4"
    expect(app.page.locator(".origin")).to_contain_text("4 s4 brought this in")
    app.settle()


def choose(app, files):
    """A folder, or a list of files, through the graph menu."""
    app.click("#graph-menu")
    with app.page.expect_file_chooser() as chooser:
        app.page.get_by_role(
            "menuitem", name="Open a folder" if isinstance(files, Path) else "Open a file"
        ).click()
    chooser.value.set_files(files)


def test_no_answer_reaches_across_a_dump_that_cannot_be_read(app):
    page, message = app.open().page, app.page.locator("#message")
    choose(app, APP_FAULTS / "cutlast")
    expect(page.locator("#graph-menu")).to_have_text("cutlast")
    app.settle().find("victim").click("#vanishing")
    expect(message).to_contain_text("victim is there up to 2 strip. 3 fold cannot be read")
    expect(page.locator("#panel-failure")).to_contain_text("03_fold.pbtxt has an error on line 4")
    expect(page.locator(".pane-slot h2:visible")).to_contain_text(["Last readable dump: 2 strip"])

    choose(app, APP_FAULTS / "emptymid")
    expect(page.locator("#graph-menu")).to_have_text("emptymid")
    app.settle().click("#first-failure")
    expect(message).to_contain_text("3 fold fails first")
    app.go(stage=1).find("victim").click("#vanishing")
    expect(message).to_contain_text("it may have been 3 fold")
    expect(page.locator("#history")).to_contain_text("Removed by 3 fold or 4 layout")

    choose(app, APP_FAULTS / "cutfirst")
    expect(page.locator(STAGES)).to_have_text(["1 input", "2 strip", "3 fold"])
    expect(page.locator(".stage.unreadable")).to_contain_text("01_input.pbtxt has an error")
    app.settle()


def test_the_names_of_dropped_files_are_the_stages(app):
    app.open()
    for files, names in [
        (APP_FAULTS / "v1" / "run", ["1 input", "2 strip", "3 fold"]),
        (APP_FAULTS / "v2" / "run", ["1 input", "2 cse", "3 dce"]),
        (list((APP_FAULTS / "stepnames").iterdir()), ["step_1", "step_2", "step_3"]),
    ]:
        choose(app, files)
        expect(app.page.locator(STAGES)).to_have_text(names)
        app.settle()
