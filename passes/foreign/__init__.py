"""Other people's optimizers as passes. Each expands to one stage for each of the tool's own passes."""

from typing import Annotated, Literal

from ..engine import Context, rewrite
from .stages import expander

_Only = Annotated[tuple[str, ...], "the only passes to run, by the tool's own names"]
_Skip = Annotated[tuple[str, ...], "passes to switch off"]


@rewrite("grappler", expand=expander("GRAPPLER"))
def grappler(ctx: Context, passes: _Only = (), skip: _Skip = ()) -> None:
    """Run TensorFlow's Grappler, one optimizer after another."""


@rewrite("onnxruntime", dialects=("onnx",), expand=expander("ONNXRUNTIME"))
def onnxruntime(
    ctx: Context,
    level: Annotated[Literal["basic", "extended", "all"], "`all` suits only this machine's CPU"] = "extended",
    passes: _Only = (),
    skip: _Skip = (),
) -> None:
    """Run ONNX Runtime's graph optimizations for the CPU, one transformer or rule after another."""


@rewrite("onnxscript", dialects=("onnx",), expand=expander("ONNXSCRIPT"))
def onnxscript(ctx: Context, passes: _Only = (), skip: _Skip = ()) -> None:
    """Run onnxscript's optimizer, one pass or rewrite rule after another."""


@rewrite("onnxoptimizer", dialects=("onnx",), expand=expander("ONNXOPTIMIZER"))
def onnxoptimizer(ctx: Context, passes: _Only = (), skip: _Skip = ()) -> None:
    """Run onnxoptimizer's fusions and eliminations, one after another."""


@rewrite("onnxslim", dialects=("onnx",), expand=expander("ONNXSLIM"))
def onnxslim(ctx: Context, passes: _Only = (), skip: _Skip = ()) -> None:
    """Run onnxslim, one group of optimizations or one pattern after another."""
