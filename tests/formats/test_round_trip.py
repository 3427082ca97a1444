import gzip

import pytest
from google.protobuf import text_format

import passlens
from passlens.formats.protobuf import wire
from passlens.formats.tensorflow.graphdef_writer import to_graph_def
from passlens.formats.writing import to_bytes
from passlens.graph import Output
from passlens.graph.schema import message
from support.files import PBTXT, pbtxt, read, remarks, wiring
from support.needs import TENSORFLOW_MODELS, load_public
from support.reference import each_case, load_case

FUNCTIONS = """library { function {
  signature {
    name: "f" input_arg { name: "x" type: DT_FLOAT } input_arg { name: "p" type: DT_BOOL }
    output_arg { name: "second" type: DT_FLOAT } output_arg { name: "s" type: DT_FLOAT } control_output: "log"
  }
  node_def { name: "s" op: "Switch" input: "x:0" input: "p" }
  node_def { name: "parts" op: "Unpack" input: "s:output_true:0" attr { key: "num" value { i: 2 } } }
  node_def { name: "sum" op: "AddN" input: "parts:output" input: "^p" }
  node_def { name: "custom" op: "Mystery" input: "gone:z:0" }
  node_def { name: "user" op: "AddN" input: "custom:out:1" input: "custom:out:0" }
  ret { key: "s" value: "s:output_false:0" } ret { key: "second" value: "sum:sum:0" }
  ret { key: "undeclared" value: "x" }
  control_ret { key: "log" value: "custom" }
} }"""
ODD_GRAPHS = {
    "port zero spelled out": pbtxt("a Const", "b AddV2 a:0 a"),
    "duplicate names": pbtxt("a Const", "a Placeholder", "b Neg a"),
    "dangling inputs": pbtxt("b AddV2 a:3 ^c"),
    "control before data": pbtxt("a Const", "b Neg ^a a ^a"),
    "no op or no name": 'node { name: "a" } node { op: "Neg" input: "a" input: "" }',
    "attributes but no op": 'node { name: "a" attr { key: "n" value { i: 1 } } }',
    "bytes that are not text": r'node { name: "a" op: "Mine" attr { key: "s" value { s: "\377\000é" } } }',
    "library alone": FUNCTIONS,
    "a function twice": FUNCTIONS + FUNCTIONS.replace("Mystery", "Other"),
    "a missing control result": FUNCTIONS.replace('value: "custom"', 'value: "log"'),
    "versions alone": "versions { producer: 27 bad_consumers: 3 }",
    "gradients": pbtxt("a Const")
    + 'library { gradient { function_name: "f" gradient_func: "g" } } version: 2',
    "an empty library": pbtxt("a Const") + "library { }",
}


def canonical(graph_def):
    return graph_def.SerializeToString(deterministic=True)


def assert_nothing_lost(graph):
    assert canonical(to_graph_def(graph)) == canonical(graph.info.graph_def)


@each_case()
def test_reference_cases_are_written_as_read(case):
    assert_nothing_lost(load_case(case))


@pytest.mark.parametrize("name", TENSORFLOW_MODELS)
def test_public_models_are_written_as_read(name):
    assert_nothing_lost(load_public(name))


@pytest.mark.parametrize("suffix", [".pb", ".pbtxt", ".pb.gz", ".pbtxt.gz"])
@pytest.mark.parametrize("odd", ODD_GRAPHS)
def test_odd_graphs_survive_each_encoding(odd, suffix, tmp_path):
    passlens.save(read(ODD_GRAPHS[odd]), tmp_path / f"out{suffix}")
    expected = text_format.Parse(ODD_GRAPHS[odd].replace("} }library {", "}"), message("GraphDef")())
    assert canonical(to_graph_def(passlens.load(tmp_path / f"out{suffix}"))) == canonical(expected)


def test_function_spellings_become_ports():
    graph = read(FUNCTIONS)
    assert wiring(graph, "f") == {
        "s": "Switch x:0 p:0",
        "parts": "Unpack s:1",
        "sum": "AddN parts:0 parts:1 ^p",
        "custom": "Mystery gone:0",
        "user": "AddN custom:1 custom:0",
    }
    function = graph.functions["f"]
    assert [graph.tensor_name(graph[node].inputs[0]) for node in function.results] == ["sum:0", "s:0"]
    assert [graph[node].controls for node in function.control_results] == [(graph.find("custom", "f").id,)]


def test_an_edited_whole_list_is_spelled_out():
    graph = read(FUNCTIONS)
    graph.set_input(graph.find("sum", "f"), 0, Output(graph.find("s", "f").id, 0))
    [function] = to_graph_def(graph).library.function
    assert function.node_def[2].input == ["s:output_false:0", "parts:output:1", "^p"]


def test_a_second_function_of_one_name_is_reported():
    assert remarks(read(ODD_GRAPHS["a function twice"])) == ["duplicate-function"]


def test_unknown_binary_fields_survive_even_text():
    unknown = wire.tag(99, wire.SIZED) + wire.sized(b"\xff new") + wire.tag(98, wire.VARINT) + b"\x07"
    graph_def = to_graph_def(read(PBTXT + FUNCTIONS))
    function, node = graph_def.library.function[0], graph_def.node[0]
    for part in (graph_def, graph_def.library, function, function.signature, node, node.attr["dtype"]):
        part.MergeFromString(unknown)
    graph = read(canonical(graph_def))
    text = to_bytes(graph, "out.pbtxt")
    assert to_bytes(graph, "out.pb") == to_bytes(read(text), "out.pb") == canonical(graph_def)
    assert len(text_format.Parse(text, message("GraphDef")()).node) == 2


def test_unknown_text_is_reported_kept_in_text_and_left_out_of_binary():
    newer = PBTXT.replace("DT_FLOAT", "DT_FLOAT3").replace(
        'op: "Neg"', 'op: "Neg" hint { a: [1] b < c: "}" > }'
    )
    graph = read(newer)
    [problem] = graph.info.problems
    assert "`DT_FLOAT3` (line 7), `hint` (line 13)" in problem.message
    text = gzip.decompress(to_bytes(graph, "out.pbtxt.gz")).decode()
    assert "type: DT_FLOAT3" in text
    assert 'hint { a: [1] b < c: "}" > }' in text
    assert to_bytes(graph, "out.pb") == to_bytes(read(PBTXT.replace("type: DT_FLOAT", "")), "out.pb")
