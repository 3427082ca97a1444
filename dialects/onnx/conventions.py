"""Which of ONNX's ops a picture names a group for."""

from ...graph.conventions import Conventions

CONVENTIONS = Conventions(
    layer_ops={"Conv", "MatMul", "Gemm", "Einsum", "LSTM", "GRU"},
    routine_ops={"Shape", "Reshape", "Cast", "Unsqueeze"},
)
