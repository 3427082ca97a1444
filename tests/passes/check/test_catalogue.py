import ast
import subprocess
import sys
from itertools import pairwise

import pytest

import passlens
from passlens.passes.check import SEVERITIES, problems_of
from passlens.passes.check.catalogue import catalogue, entry_for
from passlens.passes.check.matching import codes_for, findings_for
from support.faults import FAULTS, applied, typed
from support.needs import needs_tensorflow
from support.real_tensorflow import run_in_tensorflow, tensorflow
from support.reference import ROOT, each_case, expected, load_case


def codes_in(path):
    """Literal codes: the argument after a severity, or the keyword `code`."""
    for call in ast.walk(ast.parse(path.read_text())):
        if isinstance(call, ast.Call):
            words = [getattr(argument, "value", None) for argument in call.args]
            following = [code for word, code in pairwise(words) if word in SEVERITIES]
            named = [
                getattr(keyword.value, "value", None) for keyword in call.keywords if keyword.arg == "code"
            ]
            yield from (
                code
                for code in (*following, *named)
                if isinstance(code, str) and " " not in code and code not in SEVERITIES
            )


def test_every_code_in_the_source_has_an_entry():
    folders = (ROOT / folder for folder in ("formats", "passes", "runtime"))
    used = {code for folder in folders for path in folder.rglob("*.py") for code in codes_in(path)}
    assert "dangling-input" in used
    assert used - catalogue().keys() == set(), (
        "add these to passes/check/codes/, and run write_problems_page.py"
    )


def test_the_docs_page_is_up_to_date():
    script = ROOT / "scripts" / "write_problems_page.py"
    made = subprocess.run([sys.executable, script, "-"], capture_output=True, check=True).stdout
    assert made == (ROOT / "docs" / "problems.md").read_bytes(), f"run {script.name}"


@needs_tensorflow
@pytest.mark.parametrize("name", [name for name in FAULTS if name != "lone Recv"])  # That one only hangs.
def test_tensorflow_s_own_message_finds_the_fault(name):
    fault = FAULTS[name]
    try:
        message = run_in_tensorflow(fault.graph, fault.feeds or {}, [fault.fetch])["error"]["message"]
    except (ValueError, tensorflow().errors.OpError) as error:
        message = str(error)
    graph = fault.graph.fork(fetches=(fault.fetch,))
    assert findings_for(message, graph, problems_of(graph))[0].code == fault.code


@each_case(lambda case: case.startswith("bad_"))
def test_each_recorded_message_finds_a_finding(case):
    answers, graph = expected(case), load_case(case)
    sections = [*answers["runs"], answers.get("functionalize", {})]
    messages = {section["error"]["message"] for section in sections if "error" in section}
    assert messages
    for message in messages:
        assert findings_for(message, graph, problems_of(graph)), message


def test_the_nodes_that_a_message_names_come_first_despite_wrapping_and_an_import_scope():
    graph = typed("a Neg gone", "b Neg lost", "x Const", "c Neg ^x x")
    pasted = "ValueError: Node \\'import/b\\': Unknown input\n   node \\'lost\\'"
    assert [graph[p.nodes[0]].name for p in findings_for(pasted, graph, problems_of(graph))] == ["b", "a"]


def test_the_most_specific_wording_wins():
    message = "Input 0 of node s was passed float from v:0 incompatible with expected float_ref."
    assert codes_for(message) == ["frozen-reference", "type-mismatch"]
    assert codes_for("Segmentation fault") == []


def test_a_plugin_s_code_gets_a_title():
    assert entry_for("odd-shape").title == "Odd shape"


@needs_tensorflow
def test_a_converter_s_refusal_leads_to_the_pass_that_overcomes_it(tmp_path):
    def convert(graph):
        passlens.save(graph, tmp_path / "model.pb")
        converter = tensorflow().lite.TFLiteConverter
        return converter.from_frozen_graph(str(tmp_path / "model.pb"), ["p", "q", "x"], ["out0"]).convert()

    graph = load_case("cond_three_way_merge")
    with pytest.raises(Exception, match="Control Flow V1") as refusal:
        convert(graph)
    assert convert(applied(graph, entry_for(codes_for(str(refusal.value))[0]).fix))
