"""ONNX Runtime, onnxscript, onnxoptimizer and onnxslim. Their own code runs only in a worker."""

import os
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

from ....graph import Graph
from ....isolation.extras import ONNX, Extra
from . import onnx_usage
from .optimizer import Optimizer, Package, ToolPass, Usage

# ONNX Runtime logs its transformers, but not the rules in these. It ignores a name that it does not have.
_RULES = {
    "Level1_RuleBasedTransformer": """EliminateIdentity EliminateSlice UnsqueezeElimination EliminateDropout
        ExpandElimination CastElimination CastChainElimination PreShapeNodeElimination NoopElimination
        DivMulFusion FuseReluClip GemmSumFusion GemmTransposeFusion NotWhereFusion ConvAddFusion ConvMulFusion
        ConvBNFusion Pad_Fusion MatMul_BatchNormalization_Fusion LabelEncoderFusion""",
    "Level2_RuleBasedTransformer": "ClipQuantRewrite ReluQuantRewrite",
}
_PROBE = '<ir_version: 8, opset_import: ["": 17]> probe (float[1] x) => (float[1] y) { y = Neg(x) }'


def encode_onnx(graph: Graph) -> bytes:
    from ....formats.writing import to_bytes

    return to_bytes(graph, ".onnx")


def decode_onnx(data: bytes, original: Graph) -> Graph:
    from ....formats.onnx.reader import read_onnx
    from ....formats.protobuf.foreign_schemas import onnx_message
    from ....formats.protobuf.parsing import parse_binary

    model = parse_binary(onnx_message("ModelProto"), data)
    return read_onnx(model, original.info.derived(len(data)), original.info.model.external.model_file)


def parse_onnx(data: bytes) -> Any:
    ONNX.require("A pass on a ModelProto")
    import onnx

    return onnx.load_from_string(data)


def _probe() -> Any:
    from onnx import parser

    return parser.parse_model(_PROBE)


# ONNX Runtime


def _session(model: bytes, level: str, off: frozenset[str], **settings: Any) -> None:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = getattr(
        onnxruntime.GraphOptimizationLevel, f"ORT_ENABLE_{level.upper()}"
    )
    for name, value in settings.items():
        setattr(options, name, value)
    onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"], disabled_optimizers=sorted(off))


def _runtime_passes(level: str) -> list[ToolPass]:
    with tempfile.TemporaryFile() as log:
        terminal = os.dup(2)
        os.dup2(log.fileno(), 2)
        try:
            _session(_probe().SerializeToString(), level, frozenset(), log_severity_level=0)
        finally:
            os.dup2(terminal, 2)
            os.close(terminal)
        log.seek(0)
        names = re.findall(
            r"GraphTransformer (\S+) modified", log.read().decode(errors="replace").replace("\0", "")
        )
    if not names:
        raise RuntimeError("this version of ONNX Runtime does not log the names of its passes")
    rules = {name: [ToolPass(rule, name) for rule in _RULES.get(name, "").split()] for name in names}
    return [each for name in rules for each in (ToolPass(name), *rules[name])]


def _run_runtime(model: bytes, level: str, off: frozenset[str]) -> bytes:
    with tempfile.TemporaryDirectory(prefix="passlens-") as folder:
        path = Path(folder, "optimized.onnx")
        _session(model, level, off, optimized_model_filepath=str(path), log_severity_level=4)
        return path.read_bytes()


# onnxscript. It has no switches, so its passes and rules are patched to check whether they may run.


def _script_rules() -> dict[int, str]:
    """By `id`. A rule that has no name is given that of its pattern."""
    from onnxscript import rewriter

    names = {}
    for number, rule in enumerate(rewriter._DEFAULT_REWRITE_RULES):
        pattern = getattr(getattr(rule, "_replacement_pattern", None), "_function", None)
        names[id(rule)] = re.sub(r"[^\w.-]", "_", rule.name or getattr(pattern, "__name__", f"rule_{number}"))
    return names


@contextmanager
def _filtered(may_run: Callable[[str], bool]) -> Iterator[None]:
    from onnx_ir import passes
    from onnxscript.rewriter import RewriteRule

    call, try_rewrite, rules, inside = passes.PassBase.__call__, RewriteRule.try_rewrite, _script_rules(), []

    def call_pass(self: Any, given: Any) -> Any:
        if inside or isinstance(self, passes.Sequential):
            return call(self, given)
        if not may_run(type(self).__name__):
            return passes.PassResult(given.model if isinstance(given, passes.PassResult) else given, False)
        inside.append(self)
        try:
            return call(self, given)
        finally:
            inside.pop()

    def try_rule(self: Any, *arguments: Any, **options: Any) -> Any:
        is_on = id(self) not in rules or may_run(rules[id(self)])
        return try_rewrite(self, *arguments, **options) if is_on else None

    with (
        patch.object(passes.PassBase, "__call__", call_pass),
        patch.object(RewriteRule, "try_rewrite", try_rule),
    ):
        yield


def _script_passes(level: str) -> list[ToolPass]:
    from onnxscript import optimizer

    seen: list[str] = []
    with _filtered(lambda name: bool(seen.append(name))):
        optimizer.optimize(_probe())
    rules = [ToolPass(rule, "RewritePass") for rule in _script_rules().values()]
    return [
        each for name in dict.fromkeys(seen) for each in (ToolPass(name), *rules * (name == "RewritePass"))
    ]


def _run_script(model: bytes, level: str, off: frozenset[str]) -> bytes:
    import onnx
    from onnxscript import optimizer

    with _filtered(lambda name: name not in off):
        return optimizer.optimize(onnx.load_from_string(model)).SerializeToString()


# onnxoptimizer


def _optimizer_passes(level: str) -> list[ToolPass]:
    import onnxoptimizer

    default = onnxoptimizer.get_fuse_and_elimination_passes()
    others = (name for name in onnxoptimizer.get_available_passes() if name not in default)
    return [*map(ToolPass, default), *(ToolPass(name, is_default=False) for name in others)]


def _run_optimizer(model: bytes, level: str, off: frozenset[str]) -> bytes:
    import onnx
    import onnxoptimizer

    names = [each.name for each in _optimizer_passes(level) if each.name not in off]
    return onnxoptimizer.optimize(onnx.load_from_string(model), names).SerializeToString()


# onnxslim


def _slim_passes(level: str) -> list[ToolPass]:
    from onnxslim.core import OptimizationSettings
    from onnxslim.core.pattern.registry import get_fusion_patterns

    rules = [ToolPass(name, "graph_fusion") for name in get_fusion_patterns()]
    groups = OptimizationSettings.keys()
    return [each for name in groups for each in (ToolPass(name), *rules * (name == "graph_fusion"))]


def _run_slim(model: bytes, level: str, off: frozenset[str]) -> bytes:
    import onnx
    import onnxslim

    skipped: Any = sorted(off)
    slimmed: Any = onnxslim.slim(
        onnx.load_from_string(model), skip_optimizations=skipped, skip_fusion_patterns=skipped
    )
    return slimmed.SerializeToString()


def _tool(extra: Extra, list_passes: Any, optimize: Any, usage: Usage) -> Optimizer:
    return Optimizer(extra.module, extra, list_passes, optimize, encode_onnx, decode_onnx, usage)


def _package(name: str) -> Package:
    return Package(name, name, name)


ONNXRUNTIME = _tool(
    Extra("onnx", "ONNX Runtime", "onnxruntime"), _runtime_passes, _run_runtime, onnx_usage.RUNTIME
)
ONNXSCRIPT = _tool(_package("onnxscript"), _script_passes, _run_script, onnx_usage.SCRIPT)
ONNXOPTIMIZER = _tool(_package("onnxoptimizer"), _optimizer_passes, _run_optimizer, onnx_usage.OPTIMIZER)
ONNXSLIM = _tool(_package("onnxslim"), _slim_passes, _run_slim, onnx_usage.SLIM)
