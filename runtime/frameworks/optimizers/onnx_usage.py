"""How each ONNX optimizer is called without passlens: the source of a bug report's script."""

from collections.abc import Sequence

from .optimizer import ToolPass, Usage

_RUN_PLAINLY = """

def run(model):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
    return session.run({fetches!r}, {{each.name: feeds[each.name] for each in session.get_inputs()}})


model = original = path.read_bytes(){calls}
expected, got = run(original), run(model)
"""
_RUN_WITH_ONNX = """
import onnx
from onnx.reference import ReferenceEvaluator

try:
    import onnxruntime
except ImportError:
    onnxruntime = None


def run(model):
    onnx.checker.check_model(model)
    model_inputs = {{each.name for each in onnx.load_from_string(model).graph.input}}
    given = {{name: value for name, value in feeds.items() if name in model_inputs}}
    if onnxruntime is None:
        return ReferenceEvaluator(model).run({fetches!r}, given)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"]).run({fetches!r}, given)


model = original = path.read_bytes(){calls}
expected, got = run(original), run(model)
"""
_RUNTIME_CALL = """with tempfile.TemporaryDirectory() as folder:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_{level}
    options.optimized_model_filepath = str(Path(folder, "optimized.onnx"))
    onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"]{off})
    model = Path(options.optimized_model_filepath).read_bytes()"""


def _names(departures: Sequence[ToolPass], *, is_default: bool = True) -> list[str]:
    return [each.name for each in departures if each.is_default == is_default]


def _runtime_off(names: Sequence[str]) -> str:
    return f"disabled_optimizers={list(names)!r}"


def _runtime_call(level: str, departures: Sequence[ToolPass]) -> str:
    off = f", {_runtime_off(_names(departures))}" if departures else ""
    return "import tempfile\n" + _RUNTIME_CALL.format(level=level.upper(), off=off)


def _script_call(level: str, departures: Sequence[ToolPass]) -> str:
    """It has no switches, so it runs whole."""
    return _on_proto("onnxscript.optimizer", "onnxscript.optimizer.optimize")


def _optimizer_off(names: Sequence[str]) -> str:
    return f"passes=[p for p in onnxoptimizer.get_fuse_and_elimination_passes() if p not in {list(names)!r}]"


def _optimizer_call(level: str, departures: Sequence[ToolPass]) -> str:
    options = f", {_optimizer_off(_names(departures))} + {_names(departures, is_default=False)!r}"
    return _on_proto("onnxoptimizer", "onnxoptimizer.optimize", options if departures else "")


def _slim_off(names: Sequence[str]) -> str:
    """Its groups are named in lower case, and its patterns are not."""
    groups = [name for name in names if name.islower()]
    patterns = [name for name in names if not name.islower()]
    options = {"skip_optimizations": groups, "skip_fusion_patterns": patterns}
    return ", ".join(f"{option}={value!r}" for option, value in options.items() if value)


def _slim_call(level: str, departures: Sequence[ToolPass]) -> str:
    return _on_proto("onnxslim", "onnxslim.slim", f", {_slim_off(_names(departures))}" if departures else "")


def _on_proto(module: str, function: str, options: str = "") -> str:
    call = f"{function}(onnx.load_from_string(model){options})"
    return f"import onnx, {module}\nmodel = {call}.SerializeToString()"


RUNTIME = Usage("\nimport onnxruntime\n" + _RUN_PLAINLY, _runtime_call, _runtime_off)
SCRIPT = Usage(_RUN_WITH_ONNX, _script_call, lambda names: "")
OPTIMIZER = Usage(_RUN_WITH_ONNX, _optimizer_call, _optimizer_off)
SLIM = Usage(_RUN_WITH_ONNX, _slim_call, _slim_off)
