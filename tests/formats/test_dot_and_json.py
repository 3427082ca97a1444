import json
import re

import networkx
import numpy as np
import pygraphviz
import pytest
from google.protobuf import json_format

import passlens
from passlens.dialects.tensorflow import WEIGHTS_MISSING
from passlens.formats.dot.parser import parse_dot
from passlens.formats.dot.writer import to_dot
from passlens.formats.node_link.networkx_graphs import to_networkx
from passlens.formats.node_link.writer import to_node_link
from passlens.formats.tensorflow.graphdef_writer import to_graph_def
from passlens.formats.writing import to_bytes
from passlens.graph import Graph
from passlens.graph.dtypes import BOOL, FLOAT32, INT32, DType
from passlens.graph.tensors import from_array, to_array
from passlens.graph.values import AttrPlaceholder, FunctionRef, Shape
from passlens.passes.diff import diff
from support.files import CONTAINERS, DOT, GE_PROTO, read, refusal, remarks, wiring
from support.reference import ROOT, load_case

ODD_NAMES = [
    'say "hi"',
    "back\\",
    "\\n\\N",
    "two\nlines",
    "<b>&amp;</b>",
    "a:1",
    "node",
    "名前",
    "\x1b[2J",
    "x" * 20_000,
]
ROUND_TRIPS = {
    "DOT": lambda graph: read(to_bytes(graph, "x.dot")),
    "JSON": lambda graph: read(to_bytes(graph, "x.json")),
    "networkx": lambda graph: passlens.load(to_networkx(graph)),
    "networkx's JSON": lambda graph: read(
        json.dumps(networkx.node_link_data(to_networkx(graph), edges="links"))
    ),
}


def odd_graph():
    graph = Graph()
    values = {
        "bytes": "\udcff\x00",
        "nan": float("nan"),
        "whole": 2.0,
        "big": 2**62,
        "types": (INT32.ref, DType(77)),
        "shapes": (Shape(None), Shape((-1, 2))),
        "func": FunctionRef("f", (("T", BOOL),)),
        "placeholder": AttrPlaceholder("T"),
        "nothing": None,
        "empty": (),
    }
    node = graph.add("first", "Mine", attrs=values)
    for name in ODD_NAMES:
        node = graph.add(name, name, [node.out(2), node.out(2)], [node.id], device=name, attrs={name: name})
    return graph


@pytest.mark.parametrize("way", ROUND_TRIPS)
@pytest.mark.parametrize(
    "make",
    [
        odd_graph,
        lambda: load_case("while_with_cond"),
        lambda: load_case("devices_loop_two"),
        lambda: passlens.load(CONTAINERS / "saved_model_tf2"),
        lambda: read(GE_PROTO),
    ],
)
def test_a_graph_comes_back_the_same(make, way):
    graph = make()
    back = ROUND_TRIPS[way](graph)
    difference = diff(graph, back)
    assert (bool(difference), difference.renamed, remarks(back)) == (False, [], [])
    assert back.info.dialect == graph.info.dialect
    assert not diff(read(to_bytes(graph, "x.pb")), read(to_bytes(back, "x.pb")))


def test_graphviz_reads_and_draws_what_is_written():
    graph = odd_graph()
    graph.remove(graph.nodes()[-1])
    drawn = pygraphviz.AGraph(string=to_dot(graph))
    assert (len(drawn.nodes()), len(drawn.edges())) == (10, 27)
    assert "&lt;b&gt;&amp;amp;&lt;/b&gt;" in drawn.draw(format="svg", prog="dot").decode()


def test_what_graphviz_has_laid_out_is_still_the_same_graph():
    graph = load_case("while_with_cond")
    assert not diff(graph, read(pygraphviz.AGraph(string=to_dot(graph)).draw(format="dot", prog="dot")))


def test_large_weights_are_left_out_of_dot_and_marked():
    graph = Graph()
    graph.add("w", "Const", attrs={"value": from_array(np.ones((50, 50)), FLOAT32)})
    assert dict(read(to_dot(graph)).find("w").attrs) == {WEIGHTS_MISSING: Shape((50, 50))}


def test_dot_written_by_hand():
    graph = read(DOT)
    assert wiring(graph) == {
        "x": "Placeholder",
        "p": "Placeholder",
        "два слова": "Const ^p",
        "s": "Switch x:0 p:0",
        "neg": "Neg s:1",
        "m": "Merge neg:0 s:0",
    }
    constant = graph.find("два слова")
    assert (graph.find("p").attrs["dtype"], constant.attrs["dtype"]) == (BOOL, INT32)
    assert to_array(constant.attrs["value"]) == 2


def test_dot_without_ops_goes_by_labels():
    graph = read(
        'digraph { s [label="s\\nSwitch" color=red shape=box]; s -> Neg [label=T]; s:s -> b:1; a -> b }'
    )
    assert wiring(graph) == {"s": "Switch", "Neg": "Neg s:1", "b": "Unknown a:0 s:0", "a": "Unknown"}
    assert not graph.find("s").attrs


LANGUAGE = """/* c */ STRICT DiGraph "g" { // c
    node [op=A]; rankdir=LR; a; subgraph cluster_x { node [op=B] b, c [k="x" + "y"]; a -> d }
    {a b} -> {e; f} -> 1.5 [w=2][v=<<i>h</i>>]; a -> d [w=3]; é -> "long\\
name"
# line
}"""


@pytest.mark.parametrize(
    "text",
    [
        LANGUAGE,
        "digraph { subgraph s { node [op=A] a { b } } subgraph s { c } -> x; y -> subgraph s { } }",
        "digraph { subgraph s { a } subgraph t { subgraph s { b } -> c } }",
        "digraph { a -> b [key=k, w=1]; a -> b [key=k, w=2]; a -> b [key=l]; a -> b; a -> b }",
        "strict digraph { edge [w=1]; a -> b [w=5]; a -> b }",
    ],
)
def test_the_dot_language_is_read_as_graphviz_reads_it(text):
    ours, theirs = parse_dot(text), pygraphviz.AGraph(string=text)
    assert ours.nodes == {
        node: {key: node.attr[key] for key in ("op", "k") if node.attr[key]} for node in theirs
    }
    assert sorted((a, b, attrs.get("w", "")) for a, b, attrs in ours.edges) == sorted(
        (*edge, edge.attr["w"] or "") for edge in theirs.edges()
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("digraph {\n a -> ;\n}", "line 2: expected a name, not `;`"),
        ('digraph {\n\n a [op="x];\n}', "line 3"),
        ("digraph {\n a -> b", "line 2: the file is cut off"),
        ("graph { a -- b }", "undirected"),
        ("digraph { a -> b [dst_port=0]; c -> b [dst_port=0] }", "two edges into input 0 of `b`"),
        ("digraph { a -> b [src_port=left] }", "port is `left`"),
        ("digraph " + "{" * 5000, "nested"),
    ],
)
def test_faults_in_dot_are_named(text, cause):
    assert cause in refusal(text)


def test_json_written_by_hand_or_by_d3():
    by_id = (
        '{"nodes": [{"id": 1, "op": "Const", "value": [1.5, 2]}, 2,], /* c */ "links": [[1, 2], ["gone", 2]]}'
    )
    assert wiring(read(by_id)) == {"1": "Const", "2": "Unknown 1:0 gone:0"}
    assert to_array(read(by_id).find("1").attrs["value"]).tolist() == [1.5, 2]
    by_position = (
        '{"nodes": [{"name": "a"}, {"name": "b", "extra": {"x": 1}}], "links": [{"source": 1, "target": 0}]}'
    )
    assert (wiring(read(by_position)), remarks(read(by_position))) == (
        {"a": "Unknown b:0", "b": "Unknown"},
        ["unknown-field"],
    )


def test_json_from_a_table_has_nulls_and_whole_numbers_with_a_point():
    nodes = [{"id": "a", "op": None, "name": None}, {"id": "b", "op": "Neg"}]
    edges = [{"source": "a", "target": "b", "src_port": None, "dst_port": 0.0}]
    document = {"graph": {"passlens": 1.0}, "nodes": nodes, "edges": edges}
    assert wiring(read(json.dumps(document))) == {"a": "Unknown", "b": "Neg a:0"}
    assert "dialect `mine`" in refusal(json.dumps(document | {"graph": {"dialect": "mine"}}))


def test_our_json_has_a_version_and_is_networkx_s_layout():
    document = to_node_link(read(DOT))
    assert document["graph"]["passlens"] == 1
    assert networkx.node_link_graph(document, edges="edges").edges["s", "neg", 0] == {
        "src_port": 1,
        "dst_port": 0,
    }


def test_networkx_inputs_come_in_the_order_that_they_were_added():
    source = networkx.DiGraph()
    source.add_nodes_from(["a", "b", ("sub", {"op": "Sub"})])
    source.add_edges_from([("b", "sub"), ("a", "sub")])
    assert wiring(passlens.load(source))["sub"] == "Sub b:0 a:0"


def test_a_graph_def_in_json_opens():
    graph = passlens.load(CONTAINERS / "saved_model_tf2")
    assert not diff(graph, read(json_format.MessageToJson(to_graph_def(graph))))


def test_the_examples_in_the_manual_open():
    manual = (ROOT / "docs" / "formats.md").read_text()
    dot, document = (read(block) for block in re.findall(r"^```(?:dot|json)\n.*?^```", manual, re.S | re.M))
    assert wiring(dot)["m"] == "Merge s:0 neg:0"
    assert wiring(document) == {"two": "Const", "y": "Neg two:0"}
