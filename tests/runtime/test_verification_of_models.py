"""Real models, which run only through opaque values."""

import pytest

import passlens
from passlens import verify
from passlens.dialects.tensorflow import kinds
from support.execution import by_running
from support.needs import load_public
from support.planting import with_swapped_branches, without_control_edge


def test_a_training_graph_full_of_races_raises_no_false_alarm():
    graph = load_public("impala_agent.pbtxt.gz")
    verdict = by_running(
        graph, passlens.run_pipeline(graph, "transfer-control-edges partition").graph, runs=2
    )
    assert verdict.outcome == "same" and "through opaque values" in verdict.summary


def test_a_swapped_switch_is_caught():
    graph = load_public("mtcnn_frozen.pb.gz")
    verdict = verify(graph, with_swapped_branches(graph, graph.find("rnet/cond/conv2/Conv2D/Switch")))
    assert verdict.outcome == "differs"
    assert verdict.nodes[0].startswith("rnet/cond/")


def test_swapped_functions_of_an_if_are_caught():
    graph = load_public("mtcnn_frozen.pb.gz")
    converted = passlens.run_pipeline(graph, "functionalize").graph
    assert verify(graph, converted, runs=2).outcome == "same"
    choice = next(node for node in converted.nodes() if node.op in kinds.IF)
    attrs, faulty = choice.attrs, converted.fork()
    faulty.update(
        choice, attrs=attrs.updated(then_branch=attrs["else_branch"], else_branch=attrs["then_branch"])
    )
    assert verify(graph, faulty).outcome == "differs"


@pytest.mark.parametrize("position", [0, 17])
def test_a_dropped_control_edge_before_an_update_is_caught(position):
    """Adam's `beta1_power` may be multiplied only after every ApplyAdam has read it."""
    graph = load_public("tfnet_vd_cnn.meta.gz")
    product = graph.find("loss/optimizer/mul")
    reader = [graph[src] for src in product.controls if graph[src].op == "ApplyAdam"][position]
    faulty = without_control_edge(graph, reader, product)
    verdict = verify(graph, faulty)
    assert verdict.outcome == "differs"
    assert f"`loss/optimizer/Assign` no longer waits for `{reader.name}`" in verdict.summary


def test_a_fault_in_a_function_of_an_op_without_a_kernel_is_caught():
    graph = load_public("ascend_geop_while_loop.pbtxt")
    faulty = graph.fork()
    faulty.update(next(node for node in graph.all_nodes() if node.op.startswith("Add")), op="Sub")
    assert verify(graph, graph.fork()).outcome == "same"
    assert verify(graph, faulty).outcome == "differs"


def test_every_branch_of_an_image_pipeline_is_covered():
    graph = load_public("ssd300_train.pbtxt.gz")
    verdict = by_running(graph, graph.fork())
    assert (verdict.outcome, verdict.branches_covered, verdict.branches) == ("same", 54, 54)
