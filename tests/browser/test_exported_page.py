"""The page that Export saves, opened from disk."""

from playwright.sync_api import expect

BRANCH = "def f(x: int = 3, p: bool = True):\n    return x * x if p else -x"
LONG_LOOP = "def f(n: int = 400):\n    while n > 0:\n        n -= 1\n    return n"


def open_from_disk(app, folder, saved):
    (folder / "page.html").write_bytes(saved[1])
    app.page.goto((folder / "page.html").as_uri())
    app.page.wait_for_selector("html[data-drawn]", state="attached")
    return app.page


def export(app, folder):
    return open_from_disk(app, folder, app.click("#export-menu").download("text=A page that steps"))


def test_a_pipeline_opens_at_its_step_and_has_its_code(app, tmp_path):
    app.open(step=4)
    fourth, third = app.text("#step-sentence"), app.press("ArrowLeft").text("#step-sentence")
    page = export(app, tmp_path)
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    assert app.text("#step-sentence") == third != fourth
    page.keyboard.press("ArrowRight")
    assert app.text("#step-sentence") == fourth
    expect(page.locator("#panel-state")).to_contain_text("DFS path")
    page.get_by_role("button", name="split", exact=True).click()
    assert any("_Recv" in entry for entry in app.outline())
    page.locator("#pane-after .code-switch >> text=Code").click()
    expect(page.locator("#pane-before .code-page")).to_contain_text("while x < 20:")
    page.locator("#pane-after .code-bar input").fill("x * 2")
    expect(page.locator("#pane-after .code-row.found")).to_contain_text("x * 2")
    assert requests == []


def test_a_lesson_comes_with_its_program_its_text_and_its_result(app, tmp_path):
    page = export(app.open(learn="switch-and-merge/3/1"), tmp_path)
    expect(page.locator("#step-sentence")).to_contain_text("because cond/Switch_x’s false output is")
    expect(page.locator("#program .marked-line")).to_have_text("y = -x")
    expect(page.locator("#lesson")).to_contain_text("An ordinary node with a dead input")
    expect(page.locator("#run-result")).to_contain_text("out0 = 9")
    page.keyboard.press("y")
    expect(page.locator(".code-row.stepped")).to_contain_text("-x")


def test_a_dead_fetch_is_explained_and_a_long_run_is_cut_around_its_step(app, tmp_path):
    running = {"graph": "program:", "mode": "run", "passes": "none"}
    page = export(app.open(program=BRANCH, fetch="cond/Neg", **running), tmp_path)
    expect(page.locator("#run-result")).to_contain_text("the Switch cond/Switch_x left its false output dead")

    app.open(program=LONG_LOOP, step=3500, charts="off", **running)
    sentence = app.text("#step-sentence")
    app.click("#export-menu").click("text=A page that steps")
    expect(page.locator("#cut-short")).to_contain_text("the page holds only 1,")
    open_from_disk(app, tmp_path, app.download("text=Save it anyway"))
    assert app.text("#step-sentence") == sentence
    expect(page.locator(".message.warning")).to_contain_text("the page holds only 1,")
