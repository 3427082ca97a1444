import numpy as np
import pytest

from passlens.graph import LimitError, PasslensError
from passlens.graph.dtypes import INT32, DType
from passlens.graph.schema import message
from passlens.graph.tensors import from_array, to_array
from passlens.graph.values import Shape, Tensor


def stored(dtype, dims, **fields):
    proto = message("TensorProto")(dtype=DType.named(dtype), **fields)
    Shape(dims).write(proto.tensor_shape)
    return Tensor(proto)


def test_a_short_list_repeats_its_last_value_and_an_empty_one_means_zeros():
    assert to_array(stored("int32", (4,), int_val=[1, 2])).tolist() == [1, 2, 2, 2]
    assert to_array(stored("float32", (2,))).tolist() == [0, 0]
    assert to_array(stored("string", (2,))).tolist() == [b"", b""]


def test_half_values_are_bit_patterns():
    assert to_array(stored("float16", (), half_val=[0x3C00])) == 1
    assert to_array(stored("bfloat16", (), half_val=[0x4000])) == 2


def test_a_huge_shape_is_refused_before_it_is_expanded():
    with pytest.raises(LimitError, match="--max-tensor-elements"):
        to_array(stored("int32", (10**6, 10**6), int_val=[1]))


@pytest.mark.parametrize("dtype", ["int32", "string"])
@pytest.mark.parametrize("content", [b"12345", b"\0" * 2, b"\0" * 16, b"\xff" * 16])
def test_content_of_the_wrong_length_is_an_error(dtype, content):
    with pytest.raises(PasslensError, match="do not fit"):
        to_array(stored(dtype, (3,), tensor_content=content))


def test_strings_can_be_packed_behind_their_lengths():
    packed = stored("string", (3,), tensor_content=b"\x01\x00\x82\x01a" + b"b" * 130)
    assert to_array(packed).tolist() == [b"a", b"", b"b" * 130]


def test_bfloat16_rounds_to_the_nearest_value():
    written = to_array(from_array([0.1, 1 + 2**-8, np.inf, np.nan], DType.named("bfloat16")))
    np.testing.assert_array_equal(written, [0.10009765625, 1, np.inf, np.nan])


@pytest.mark.parametrize(
    "dtype", ["bool", "int8", "int64", "uint64", "float16", "bfloat16", "float64", "complex64"]
)
@pytest.mark.parametrize("value", [1, [[1, 0], [0, 1]], []])
def test_values_round_trip(dtype, value):
    np.testing.assert_array_equal(to_array(from_array(value, DType.named(dtype))), value)


def test_a_scalar_is_written_readably():
    assert list(from_array(7, INT32).proto.int_val) == [7]
