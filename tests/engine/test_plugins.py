import pytest

import passlens
from passlens.passes.engine.plugins import Plugin, load_plugins
from passlens.passes.engine.registry import catalogue, load_entry_points
from support.execution import assert_runs_as_recorded
from support.reference import ROOT, load_case
from support.sketch import sketch

ANSWERING = "import passlens\n@passlens.analysis('{}')\ndef answer(ctx):\n    return {}\n"


def answer(name):
    return passlens.run_pipeline(sketch("a Const"), name).stages[0].facts


def test_a_plugin_is_loaded_again_when_saved_and_survives_a_bad_save(tmp_path):
    path = tmp_path / "mine.py"
    plugin = Plugin(path)

    def save(text):
        path.write_text(text)
        plugin.refresh()

    save(ANSWERING.format("mine", 1))
    save(ANSWERING.format("mine", 2))
    assert answer("mine") == 2
    save(ANSWERING.format("mine", 3) + "1 / 0\n")
    assert plugin.error == "the plugin mine.py, line 5, failed to load: ZeroDivisionError: division by zero"
    assert answer("mine") == 2
    save(ANSWERING.format("renamed", 4))
    assert (plugin.error, answer("renamed"), "mine" in catalogue()) == ("", 4, False)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("def f(:", "line 1, failed to load: SyntaxError"),
        ("import passlens\n@passlens.rewrite\ndef f(ctx): ...", "needs a name"),
    ],
)
def test_a_command_refuses_a_broken_plugin(tmp_path, text, cause):
    (tmp_path / "bad.py").write_text(text)
    with pytest.raises(passlens.PasslensError, match=cause):
        load_plugins([tmp_path / "bad.py"])


def test_entry_points_are_found_and_a_broken_one_stops_no_other(tmp_path, monkeypatch):
    (tmp_path / "shipped_pass.py").write_text(ANSWERING.format("shipped", 5))
    package = tmp_path / "shipped-1.0.dist-info"
    package.mkdir()
    (package / "METADATA").write_text("Name: shipped\nVersion: 1.0\n")
    (package / "entry_points.txt").write_text(
        "[passlens.passes]\nbroken = no_such_module\nfine = shipped_pass\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    load_entry_points.cache_clear()
    try:
        assert answer("shipped") == 5
        assert ["`broken`" in failure for failure in load_entry_points()] == [True]
    finally:
        load_entry_points.cache_clear()


@pytest.mark.parametrize("case", ["while_with_cond", "cond_siblings"])
def test_the_worked_example_rewrites_each_sub_and_keeps_results(case):
    load_plugins([ROOT / "docs" / "examples" / "expand_sub.py"])
    result = passlens.run_pipeline(load_case(case), "expand-sub")
    assert [node.op for node in result.stages[0].changes.added.values()] == ["Neg"]
    assert "Sub" not in {node.op for node in result.graph.nodes()}
    assert_runs_as_recorded(result.graph, case)
