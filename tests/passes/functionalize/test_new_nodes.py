import pytest

from passlens.graph.dtypes import LAYOUTS, STRING, DType
from passlens.graph.tensors import from_array
from passlens.passes.tensorflow.functionalize.new_nodes import filler


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_filler_is_the_zero_that_numpy_would_write(name):
    dtype = DType.named(name)
    assert filler(dtype)["attrs"]["value"] == from_array("" if dtype == STRING else 0, dtype)
