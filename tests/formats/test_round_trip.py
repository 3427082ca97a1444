import pytest

from passlens.formats.graphdef_writer import to_graph_def
from support.needs import TENSORFLOW_MODELS, load_public
from support.reference import each_case, load_case


def assert_nothing_lost(graph):
    written, read = to_graph_def(graph), graph.info.graph_def
    assert written.SerializeToString(deterministic=True) == read.SerializeToString(deterministic=True)


@each_case()
def test_reference_cases_are_written_as_read(case):
    assert_nothing_lost(load_case(case))


@pytest.mark.parametrize("name", TENSORFLOW_MODELS)
def test_public_models_are_written_as_read(name):
    assert_nothing_lost(load_public(name))
