"""Which of ONNX's ops a picture names a group for."""

from ...graph.conventions import Conventions
from ...graph.dialect import op_set

CONVENTIONS = Conventions(
    layer_ops={"Conv", "MatMul", "Gemm", "Einsum", "LSTM", "GRU"},
    routine_ops=op_set("""
        Shape Size Reshape Cast Unsqueeze Squeeze Transpose Expand Slice Concat Range ConstantOfShape
    """),
    arithmetic_ops=op_set("""
        Add Sub Mul Div Neg Pow Sqrt Exp Log Abs Floor Ceil Min Max ReduceSum ReduceMean Less Greater Equal
        Where And Or Not
    """),
)
