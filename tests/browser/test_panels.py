"""What the side panels say, and that they keep up with the graph and the stage."""

from playwright.sync_api import expect

from passlens.teaching.samples import SAMPLES


def test_the_inspector_shows_old_and_new_values(app):
    app.open(graph="sample:is_training", passes="pin{tensor=is_training:0 value=false}", stage=1)
    rows = app.page.locator("#differences dd")
    app.find("cond/Merge_x")
    expect(rows.first).to_have_text("−Merge+Identity")
    expect(app.page.locator("#differences dt:text-is('N') + dd")).to_have_text("−2")
    app.find("cond/Const")
    expect(rows).to_have_text(["−cond/pivot_f"])
    app.find("Maximum")
    expect(rows).to_have_count(0)
    expect(app.page.locator("#panel-inspector dt:text-is('0: x')")).to_be_visible()


def test_nothing_is_left_over_from_another_graph_or_stage(app):
    app.open(stage="place").find("while/Less").go(**{"from": 5})
    assert "from" not in app.press(".").state
    app.go(graph=f"sample:{list(SAMPLES)[-1]}")
    expect(app.page.locator("#search input")).to_have_value("")
    expect(app.page.locator("#panel-samples [aria-current=true]")).to_be_in_viewport()


def test_buttons_stay_under_the_pointer_and_notes_are_not_called_problems(app):
    def places():
        return [app.page.locator(each).bounding_box() for each in ("#mode-run", "[title='Next stage (.)']")]

    app.open(graph="sample:constant_branches", passes="transfer-control-edges functionalize", stage=1)
    app.press("!")
    expect(app.page.locator("#panel-problems")).to_contain_text("No problems found in this graph. 2 notes")
    first = places()
    app.go(stage="end")
    expect(app.page.get_by_label("Function").first).to_be_visible()
    assert places() == first


def test_a_failure_shows_names_as_code(app):
    app.open(passes="pin{tensor=nope:0 value=1}", stage=1)
    expect(app.page.locator("#debugger [data-kind=failure] code")).to_have_text("nope")
