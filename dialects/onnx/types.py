"""What ONNX's standard ops say of the element types of their outputs."""

from ...graph import Node
from ...graph.dialect import op_set
from ...graph.dtypes import BOOL, INT64, DType

ELEMENT_TYPES = {
    1: "float32", 2: "uint8", 3: "int8", 4: "uint16", 5: "int16", 6: "int32", 7: "int64", 8: "string",
    9: "bool", 10: "float16", 11: "float64", 12: "uint32", 13: "uint64", 14: "complex64", 15: "complex128",
    16: "bfloat16", 17: "float8_e4m3fn", 18: "float8_e4m3fnuz", 19: "float8_e5m2", 20: "float8_e5m2fnuz",
    21: "uint4", 22: "int4", 25: "uint2", 26: "int2",
}  # fmt: skip
"""By their numbers in TensorProto.DataType."""

GIVES_BOOL = op_set("""
    And Equal Greater GreaterOrEqual IsInf IsNaN Less LessOrEqual Not OptionalHasElement Or Xor
""")
GIVES_INT64 = op_set("ArgMax ArgMin NonMaxSuppression NonZero SequenceLength Shape Size")
_LIKE_FIRST_INPUT = op_set("""
    Abs Acos Add Asin Atan AveragePool BatchNormalization BitShift BitwiseAnd BitwiseNot BitwiseOr BitwiseXor
    Ceil Celu Clip Compress Concat Conv ConvTranspose Cos Cosh CumSum DepthToSpace Div Dropout Einsum Elu Erf
    Exp Expand Flatten Floor GRU Gather GatherElements GatherND Gelu Gemm GlobalAveragePool GlobalMaxPool
    GridSample GroupNormalization HardSigmoid HardSwish Hardmax InstanceNormalization LRN LSTM
    LayerNormalization LeakyRelu Log LogSoftmax LpNormalization MatMul Max MaxPool Mean Min Mish Mod Mul Neg
    PRelu Pad Pow RNN Range Reciprocal ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean
    ReduceMin ReduceProd ReduceSum ReduceSumSquare Relu Reshape Resize ReverseSequence Round STFT
    ScatterElements ScatterND Selu Sigmoid Sign Sin Sinh Slice Softmax Softplus Softsign SpaceToDepth Split
    Sqrt Squeeze Sub Sum Tan Tanh Tile TopK Transpose Trilu Unique Unsqueeze Upsample
""")
_OUTPUTS_ALIKE = frozenset({"GRU", "LSTM", "RNN", "Split"})
_THEN_INDICES = frozenset({"MaxPool", "TopK", "Unique"})
_LIKE_INPUT = {"Where": 1, "CastLike": 1, "OneHot": 2}


def dtype_rule(node: Node, port: int) -> DType | int | None:
    op = node.op
    if port and op not in _OUTPUTS_ALIKE:
        return INT64 if op in _THEN_INDICES else None
    if op == "Cast":
        return DType.named(name) if (name := ELEMENT_TYPES.get(node.attr("to", 0))) else None
    if op == "ConstantOfShape":
        return getattr(node.attrs.get("value"), "dtype", None)
    if op in GIVES_BOOL or op in GIVES_INT64:
        return BOOL if op in GIVES_BOOL else INT64
    return 0 if op in _LIKE_FIRST_INPUT else _LIKE_INPUT.get(op)
