import shutil

import pytest

import passlens
from support.command import command
from support.reference import REFERENCE, case_path


def ops(path):
    return {node.op for node in passlens.load(path).nodes()}


@pytest.mark.parametrize("name", ["out.pb", "out.pbtxt"])
def test_it_writes_the_rewritten_graph(tmp_path, name):
    outcome = command(
        "apply", case_path("while_with_cond"), "-p", "functionalize", "-o", tmp_path / name, "--verify"
    )
    assert outcome.status == 0, outcome
    assert "While" in ops(tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(b"node {") == name.endswith("txt")


def test_split_writes_one_file_for_each_device(tmp_path):
    assert (
        command(
            "apply", case_path("devices_loop_two"), "-p", "partition", "--split", tmp_path / "parts"
        ).status
        == 0
    )
    parts = sorted((tmp_path / "parts").iterdir())
    assert [part.name for part in parts] == ["CPU_0.pb", "CPU_1.pb"]
    assert all("_Send" in ops(part) for part in parts)


def test_a_difference_writes_nothing(tmp_path):
    unsafe = "transfer-control-edges{guard=false}"
    outcome = command(
        "apply", case_path("const_one_branch"), "-p", unsafe, "-o", tmp_path / "out.pb", "--verify"
    )
    assert (outcome.status, list(tmp_path.iterdir())) == (1, [])


def test_a_region_left_whole_is_written_and_reported(tmp_path):
    outcome = command(
        "apply", case_path("bad_no_loop_cond"), "-p", "functionalize", "-o", tmp_path / "out.pb"
    )
    assert outcome.status == 1
    assert "LoopCond" in outcome.err
    assert "Enter" in ops(tmp_path / "out.pb")


def test_the_input_is_overwritten_only_when_asked(tmp_path):
    graph = shutil.copy(case_path("cond_simple"), tmp_path / "graph.pbtxt")
    (tmp_path / "alias.pbtxt").symlink_to(graph)
    for output in (graph, tmp_path / "alias.pbtxt"):
        assert command("apply", graph, "-p", "functionalize", "-o", output).status == 2
    assert "Switch" in ops(graph)
    assert command("apply", graph, "-p", "functionalize", "-o", graph, "--force").status == 0
    assert "Switch" not in ops(graph)


def test_a_saved_model_is_not_overwritten_through_its_folder(tmp_path):
    folder = shutil.copytree(REFERENCE / "containers" / "saved_model_tf1", tmp_path / "model")
    assert command("apply", folder / "saved_model.pb", "-p", "functionalize", "-o", folder).status == 2


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["-p", "nonsense"], "no pass named `nonsense`"),
        (["--fetch", "nowhere:0"], "`nowhere`"),
        (["--fetch", "p:7"], "has 1 output"),
        (["--feed", "p:1=true"], "has 1 output"),
        (["-o", "a" * 300 + ".pb"], ".pb: File name too long"),
        (["-o", "out.onnx"], "cannot be written as ‘ONNX’"),
        (["--feed", "p=yes"], "not JSON"),
        (["--plugin", "absent.py"], "cannot read the plugin"),
        (["--max-nodes", "3"], "--max-nodes raises it"),
        (["-o", "/no/such/folder/out.pb"], "cannot write"),
    ],
)
def test_unusable_arguments_get_one_line(tmp_path, words, cause):
    outcome = command("apply", case_path("cond_simple"), "-o", tmp_path / "out.pb", *words)
    assert (outcome.status, outcome.err.count("\n")) == (2, 1)
    assert cause in outcome.err


@pytest.mark.parametrize("names", [("saved_model.pb", "saved_model.pbtxt"), ("saved_model.pbtxt", "")])
def test_a_saved_model_is_not_removed_in_favour_of_its_other_form(tmp_path, names):
    source, output = (tmp_path / "model" / name for name in names)
    assert command("apply", REFERENCE / "containers" / "saved_model_tf1", "-o", source).status == 0
    assert command("apply", source.parent, "-p", "functionalize", "-o", output).status == 2
    assert list(source.parent.iterdir()) == [source]


@pytest.mark.parametrize("name", ["apply", "render", "trace"])
@pytest.mark.parametrize("spec", ["pin{tensor=nowhere value=1}", "prune", "place{default=nothing}"])
def test_an_option_that_does_not_fit_the_graph_is_unusable(tmp_path, name, spec):
    output = [] if name == "trace" else ["-o", tmp_path / "out.dot"]
    assert command(name, case_path("cond_simple"), "-p", spec, *output).status == 2
    assert list(tmp_path.iterdir()) == []


def test_a_mistyped_command_is_not_taken_for_a_file():
    outcome = command("aply", case_path("cond_simple"))
    assert (outcome.status, "did you mean `apply`" in outcome.err) == (2, True)


def test_a_private_file_stays_private_when_it_is_replaced(tmp_path):
    (tmp_path / "out.pb").touch(0o600)
    assert command("apply", case_path("cond_simple"), "-o", tmp_path / "out.pb").status == 0
    assert (tmp_path / "out.pb").stat().st_mode & 0o777 == 0o600
