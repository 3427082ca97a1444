import numpy as np
import pytest

from passlens.passes.check import problems_of
from passlens.passes.tensorflow.reproducer import reproducer
from support.faults import FAULTS, constant, errors_of, ops_of, typed
from support.needs import load_public, needs_tensorflow
from support.real_tensorflow import imported
from support.reference import each_case, load_case


@pytest.mark.parametrize("name", FAULTS)
def test_the_nodes_of_a_finding_reproduce_it(name):
    fault = FAULTS[name]
    problem = problems_of(fault.graph.fork(fetches=(fault.fetch,)))[0]
    small = reproducer(fault.graph, problem.nodes).fork(fetches=(fault.fetch,))
    assert fault.code in [found.code for found in problems_of(small)]


@each_case(lambda case: case.startswith(("while_", "tf2_", "variable_")))
def test_a_part_of_a_sound_graph_is_sound(case):
    graph = load_case(case)
    for node in graph.all_nodes()[::7]:
        small = reproducer(graph, [node.id])
        assert node.id in small
        assert errors_of(small) == []


def test_what_is_merely_upstream_becomes_placeholders_and_no_weights_go_along():
    graph = typed(
        *("x Placeholder", "deep Neg x", "parts Unpack deep", "w Const", "one Const"),
        "out AddN parts:1 parts:2 w one ^deep",
        w=constant(np.ones(100)),
        parts={"num": 3},
        out={"N": 4},
    )
    small = reproducer(graph, [graph.find("out").id])
    assert [(node.name, node.op) for node in small.nodes()] == [
        *(
            ("deep", "NoOp"),
            ("parts", "Placeholder"),
            ("w", "Placeholder"),
            ("one", "Const"),
            ("out", "AddN"),
        ),
        ("parts_output_2", "Placeholder"),
    ]


@needs_tensorflow
def test_a_node_in_a_real_model_s_loop_comes_with_that_loop_and_imports():
    model = load_public("mtcnn_frozen.pb.gz")
    small = reproducer(model, [next(node.id for node in model.nodes() if node.op == "LoopCond")])
    assert {"Enter", "Merge", "NextIteration"} <= ops_of(small)
    assert len(imported(small).get_operations()) < model.size() / 10
