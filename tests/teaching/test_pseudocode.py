from textwrap import dedent

import pytest

import passlens
from passlens.graph.functions import reachable_functions
from passlens.passes.tensorflow.frames import frames_of
from passlens.teaching.compiler import FORMS, compile_program
from passlens.teaching.pseudocode import as_text, pseudocode_of
from passlens.teaching.pseudocode.lines import walk
from passlens.teaching.samples import load_sample
from support.needs import load_public
from support.reference import each_case, load_case


def headings(graph):
    return ["  " * depth + str(line) for depth, line in walk(pseudocode_of(graph)) if line.keyword]


def assert_lists_every_node_once(graph):
    bodies = ["", *reachable_functions(graph, graph.nodes())]
    expected = sorted(node.id for body in bodies for node in graph.nodes(body) if not node.is_implicit)
    assert sorted(node for line in pseudocode_of(graph) for node in line.nodes()) == expected


def test_a_small_graph_in_full():
    assert as_text(pseudocode_of(load_sample("nested_branches"))) == dedent("""\
        x, y, p, q
        if p:
            if q:
                Mul
            else:
                Add
        else:
            Neg
        out0
    """)


@pytest.mark.parametrize("form", FORMS)
def test_it_gives_back_the_shape_of_the_program(form):
    source = dedent("""
        def f(x: int, y: int, p: bool):
            if p:
                x, y = -x, -y
            else:
                while x > y:
                    x -= 1
            while x < 9:
                if p:
                    x += 2
                else:
                    x += 1
            if p:
                x = x * y
            else:
                x = -x
            return x
    """)
    found = headings(compile_program(source, form).graph)
    assert found == [
        "if p:",
        "else:",
        "  while Greater:",
        "while Less:",
        "  if p:",
        "  else:",
        "if p:",
        "else:",
    ]


def test_dead_nodes_are_set_apart():
    assert "never:" in headings(load_sample("dead_branch"))


def test_a_case_reads_the_same_before_and_after_lowering():
    graph = load_case("tf2_case")
    lowered = passlens.run_pipeline(graph, "lower").graph
    assert headings(graph)[1:] == headings(lowered)[1:] == ["  case 0:", "  case 1:", "  case 2:"]


@each_case()
def test_every_node_is_on_one_line(case):
    assert_lists_every_node_once(load_case(case))


def test_each_loop_of_a_real_model_is_written_once():
    graph = load_public("tfnet_lstm_crf_ner.meta.gz")
    assert_lists_every_node_once(graph)
    assert sum("while " in heading for heading in headings(graph)) == len(frames_of(graph).loops)
