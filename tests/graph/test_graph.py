import math

import pytest

from passlens.dialects.effects import is_stateful
from passlens.dialects.ports import output_ports, output_type
from passlens.graph import CONTROL, Attrs, Edge, Graph, Node, Output, PasslensError
from passlens.graph.changes import Changes
from passlens.graph.dtypes import BOOL, FLOAT32, INT32
from passlens.graph.errors import ReadOnlyError
from support.sketch import sketch


@pytest.fixture
def graph():
    return sketch("a Const", "b Mul a a:0 ^a", "c Neg b")


def test_every_edge_is_recorded_at_both_ends(graph):
    assert graph[1].in_edges() == [Edge(0, 0, 1, 0), Edge(0, 0, 1, 1), Edge(0, CONTROL, 1, CONTROL)]
    assert sorted(graph.out_edges(0)) == sorted(graph[1].in_edges())


def test_edits_keep_both_ends_in_step(graph):
    graph.set_input(1, 0, Output(2))
    assert [edge.dst_port for edge in graph.out_edges(0)] == [CONTROL, 1]
    graph.remove(1)
    assert graph.out_edges(0) == graph.out_edges(2) == []


def test_a_repeated_control_input_survives_losing_one_copy():
    graph = sketch("a Const", "b NoOp ^a ^a")
    graph.update(1, controls=[0])
    assert graph.out_edges(0) == [Edge(0, CONTROL, 1, CONTROL)]


def test_a_fork_and_its_original_never_see_each_others_edits(graph):
    twin = graph.fork()
    twin.add("d", "Neg", [Output(0)])
    graph.remove(2)
    assert [node.name for node in graph.consumers(0)] == ["b"]
    assert [node.name for node in twin.consumers(0)] == ["b", "d"]
    assert (graph.has_consumers(1), twin.has_consumers(1)) == (False, True)


def test_an_id_survives_renaming_and_a_taken_name_gets_a_suffix(graph):
    graph.update(0, name="z")
    assert (graph.find("a"), graph.find("z").id) == (None, 0)
    assert graph.add("b", "NoOp").name == "b_1"


def test_redirect_moves_data_and_control_edges_separately(graph):
    other = graph.add("other", "Const")
    graph.redirect({Output(0, CONTROL): other.out()})
    assert (graph[1].inputs, graph[1].controls) == ((Output(0), Output(0)), (other.id,))


def test_undoing_the_edits_restores_order_and_nets_out(graph):
    before = graph.all_nodes()
    graph.remove(0)
    graph.add("a", "NoOp")
    for edit in graph.journal.edits[::-1]:
        graph.put(edit.key, edit.old)
    assert graph.all_nodes() == before
    assert not Changes.of(graph.journal.edits)


def test_changes_are_the_net_effect(graph):
    passing = graph.add("passing", "NoOp")
    graph.remove(passing)
    graph.set_input(2, 0, Output(0))
    changes = Changes.of(graph.journal.edits)
    assert (changes.added, changes.removed, list(changes.changed)) == ({}, {}, [2])
    assert (changes.removed_edges, changes.added_edges) == ({Edge(1, 0, 2, 0)}, {Edge(0, 0, 2, 0)})


def test_a_cached_analysis_lasts_until_the_next_edit(graph):
    first = graph.cached(Graph.all_nodes)
    assert graph.cached(Graph.all_nodes) is first
    graph.remove(2)
    assert len(graph.cached(Graph.all_nodes)) == 2


def test_an_unknown_tensor_is_named(graph):
    with pytest.raises(PasslensError, match="`nope`"):
        graph.tensor("nope:1")


def test_attributes_compare_by_stored_value():
    stored = sketch("a Const", a={"x": 1, "y": math.nan})[0].attrs
    assert stored == Attrs({"x": 1, "y": math.nan}) == stored.updated(x=1)
    assert stored != stored.updated(x=True)
    assert stored != stored.without("y")
    assert list(stored.updated(z="t").without("x")) == ["y", "z"]


def test_output_types_follow_from_the_op_table():
    graph = sketch(
        "v VariableV2", "m Merge v v", "u Custom", "n LogicalNot u", v={"dtype": FLOAT32}, m={"T": FLOAT32}
    )
    assert output_type(graph, Output(0)) == FLOAT32.ref
    assert [port.dtype for port in output_ports(graph, graph[1])] == [FLOAT32, INT32]
    assert output_ports(graph, graph[2]) is None
    assert output_type(graph, Output(2)) == BOOL


def test_writing_through_a_reference_and_unknown_ops_count_as_stateful():
    graph = sketch("a Assign", "b RefSwitch", "c Custom", "d Neg", "e RandomUniform")
    assert [is_stateful(graph, node) for node in graph.nodes()] == [True, False, True, False, True]


def test_a_view_refuses_edits_but_its_fork_is_independent(graph):
    graph.add("d", "Neg", [Output(0)])
    view = graph.view()
    for edit in (lambda: view.remove(2), lambda: view.add("a", "NoOp"), lambda: view.put_function("f", None)):
        with pytest.raises(ReadOnlyError):
            edit()
    twin = view.fork()
    twin.remove(2)
    graph.remove(3)
    assert [node.name for node in graph.nodes()] == ["a", "b", "c"]
    assert [node.name for node in twin.consumers(0)] == ["b", "d"]
    assert graph.add("a", "NoOp").name == "a_1"


def test_a_node_given_in_place_of_an_output_is_refused_at_that_edit(graph):
    with pytest.raises(ValueError, match="unpack"):
        graph.set_input(2, 0, graph[0])


def test_the_first_of_several_namesakes_is_found_whichever_come_and_go():
    graph = sketch("a Const", "b Const", "b Neg", "a Neg", "a Abs")
    assert [[node.id for node in nodes] for nodes in graph.namesakes()] == [[1, 2], [0, 3, 4]]
    first, twin = graph[0], graph.fork()
    graph.remove(0)
    graph.update(2, name="c")
    assert (graph.find("a").id, [node.id for node in graph.nodes()]) == (3, [1, 2, 3, 4])
    graph.put(0, first)
    graph.remove(3)
    assert [[node.id for node in nodes] for nodes in graph.namesakes()] == [[0, 4]]
    assert len(twin.namesakes()) == 2


def test_nodes_made_the_quick_way_have_every_field(graph):
    assert graph.add("d", "NoOp") == Node(3, "d", "NoOp")
    node = Node(*range(len(Node._fields)))
    assert node.on_device("x") == node._replace(device="x")


def test_reading_an_attribute_again_gives_the_same_answer():
    attrs = sketch("a Const", a={"x": 1})[0].attrs
    for _ in range(2):
        assert (attrs.get("y", 5), "y" in attrs, attrs.get("x"), "x" in attrs) == (5, False, 1, True)
    assert (attrs.updated(y=2).get("y"), attrs.without("x").get("x")) == (2, None)
