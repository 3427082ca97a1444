"""Other people's optimizers. Each is run whole in a worker, with some of its passes switched off."""

from .grappler import GRAPPLER
from .onnx_tools import ONNXOPTIMIZER, ONNXRUNTIME, ONNXSCRIPT, ONNXSLIM
from .optimizer import Optimizer, ToolPass

__all__ = ["GRAPPLER", "ONNXOPTIMIZER", "ONNXRUNTIME", "ONNXSCRIPT", "ONNXSLIM", "Optimizer", "ToolPass"]
