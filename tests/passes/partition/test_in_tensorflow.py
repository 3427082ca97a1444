"""A partitioned graph has no edge left between devices, so a session runs our Sends and Recvs as they are."""

import numpy as np

from passlens.dialects.tensorflow import kinds
from support.needs import needs_tensorflow
from support.partitions import staged
from support.real_tensorflow import run_in_tensorflow
from support.reference import each_case, expected, load_case


@needs_tensorflow
@each_case(lambda case: case.startswith("devices_"))
def test_a_session_gives_the_recorded_values(case):
    graph, answers = staged(load_case(case), "partition").graph.fork(), expected(case)
    for node in graph.nodes():
        graph.update(node, name=node.name.removeprefix("_"))
    sends = [node.name for node in graph.nodes() if node.op in kinds.SEND]
    assert answers["runs"]
    for recorded in answers["runs"]:
        got = run_in_tensorflow(graph, recorded["feeds"], [*answers["fetches"], *sends], answers["init"])
        assert "values" in got, got
        for tensor, value in recorded["values"].items():
            np.testing.assert_allclose(got["values"][tensor], value, rtol=1e-5)
