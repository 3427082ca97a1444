"""Every run that TensorFlow recorded, on the graph as given and as each rewrite leaves it."""

import passlens
from support.execution import assert_runs_as_recorded
from support.reference import each_case, expected, load_case

SEEDS = (0, 1, 2)


def is_well_formed(case):
    return not case.startswith("bad_")


def rewritten(case, passes):
    result = passlens.run_pipeline(load_case(case), passes, fetches=expected(case)["fetches"])
    assert not result.failure
    return result.graph


@each_case()
def test_as_given(case):
    assert_runs_as_recorded(load_case(case), case, SEEDS)


@each_case(is_well_formed)
def test_functionalized(case):
    graph = rewritten(case, "functionalize")
    assert not [node.name for node in graph.all_nodes() if node.op in ("Switch", "Merge", "Enter")]
    assert_runs_as_recorded(graph, case, SEEDS)


@each_case(is_well_formed)
def test_partitioned(case):
    assert_runs_as_recorded(rewritten(case, "partition"), case, SEEDS)
