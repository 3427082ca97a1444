"""`mlir{pipeline=...}`: the passes that jaxlib registers, each as a stage.

A URL can name passes, so only the passes and options listed here are run. None of them reads or writes a
file, prints, or takes a pipeline of its own.
"""

import re
from collections.abc import Iterator
from functools import partial
from typing import Annotated

from ...graph import PasslensError
from ...graph.wording import suggestion
from ..diff.difference import diff_graphs
from ..dumps.become import become
from ..engine import Context, Refusal, rewrite
from ..engine.registry import Pass

ALLOWED = {
    "canonicalize": ("top-down", "region-simplify", "max-iterations", "max-num-rewrites"),
    "control-flow-sink": (),
    "cse": (),
    "inline": ("inlining-threshold", "max-iterations"),
    "loop-invariant-code-motion": (),
    "loop-invariant-subset-hoisting": (),
    "mem2reg": ("region-simplify",),
    "remove-dead-values": ("canonicalize",),
    "sccp": (),
    "sroa": (),
    "strip-debuginfo": (),
    "symbol-dce": (),
    "symbol-privatize": ("exclude",),
    "topological-sort": (),
    "trivial-dce": ("recursive", "remove-blocks"),
    "chlo-legalize-to-high-level-mhlo": (),
    "chlo-legalize-to-hlo": (),
    "chlo-legalize-to-stablehlo": (),
    "expand-hlo-tuples": ("entry-function",),
    "hlo-legalize-to-stablehlo": ("allow-experimental-features", "allow-xla-features"),
    "mhlo-collapse-elementwise-map": (),
    "mhlo-flatten-tuple": (),
    "mhlo-legalize-dot-to-dot-general": (),
    "mhlo-legalize-einsum-to-dot-general": (),
    "mhlo-legalize-torch-index-select-to-gather": (),
    "mhlo-legalize-trigonometric-to-approximation": (),
    "mhlo-sink-constants-to-control-flow": (),
    "sdy-close-shardings": (),
    "sdy-drop-sharding-and-mesh": (),
    "sdy-inline-meshes": (),
    "sdy-lift-inlined-meshes": (),
    "shape-legalize-to-stablehlo": (),
    "stablehlo-canonicalize-dynamism": (),
    "stablehlo-check-shape-assertions": ("enable-shape-assertions",),
    "stablehlo-compatibility-expander": ("target",),
    "stablehlo-complex-math-expander": (),
    "stablehlo-convert-to-signless": (),
    "stablehlo-legalize-composite-to-call": ("except",),
    "stablehlo-legalize-deprecated-ops": ("fail-on-unused",),
    "stablehlo-legalize-qdq-to-quantized-op": (),
    "stablehlo-legalize-quant-to-math": (),
    "stablehlo-legalize-quantized-op-to-qdq": (),
    "stablehlo-legalize-to-hlo": ("convert-xla-supported-stablehlo",),
    "stablehlo-legalize-to-linalg": ("enable-primitive-ops", "capture-scalar-inputs"),
    "stablehlo-refine-arguments": ("types",),
    "stablehlo-refine-shapes": (),
    "xla-prepare-for-export": (),
}
"""With the options of each."""

_MOST_PASSES = 100
_ITEM = re.compile(r"[\s,]*(?:([\w.]+)\s*\(|(\))|([\w-]+)(?:\{([^{}]*)\})?)[\s,]*", re.ASCII)
_OPTION = re.compile(r"([\w-]+)(?:=[\w.,<>?-]+)?", re.ASCII)


def _expand(whole: Pass, pipeline: str) -> tuple[Pass, ...]:
    stages = [
        Pass(
            f"{whole.name}/{name}",
            "rewrite",
            f"MLIR's pass `{text}`.",
            partial(_run, text, not position),
            {},
            whole.dialects,
        )
        for position, (name, text) in enumerate(_passes_in(pipeline))
    ]
    if not 0 < len(stages) <= _MOST_PASSES:
        raise PasslensError(f"an MLIR pipeline must have from 1 to {_MOST_PASSES} passes")
    return tuple(stages)


@rewrite("mlir", dialects=("mlir",), expand=_expand)
def mlir(
    ctx: Context,
    pipeline: Annotated[str, "as for mlir-opt's --pass-pipeline"] = "inline,canonicalize,cse,symbol-dce",
) -> None:
    """Run MLIR's passes with jaxlib, one after another."""


def _passes_in(pipeline: str) -> Iterator[tuple[str, str]]:
    """Each pass's name, and a pipeline of it alone, to run on the module. That is put together afresh."""
    anchors: list[str] = []
    position = 0
    while position < len(pipeline) and (item := _ITEM.match(pipeline, position)):
        anchor, closes, name, options = item.groups()
        if closes and not anchors:
            break
        position = item.end()
        if anchor:
            anchors.append(anchor)
        elif closes:
            anchors.pop()
        else:
            within = anchors[anchors[:1] == ["builtin.module"] :]
            yield name, "(".join([*within, _checked(name, (options or "").split())]) + ")" * len(within)
    if anchors or pipeline[position:].strip():
        raise PasslensError(f"cannot read the pipeline `{pipeline}`: write it as in `inline,func.func(cse)`")


def _checked(name: str, options: list[str]) -> str:
    if name not in ALLOWED:
        hint = suggestion(name, ALLOWED, "its passes are")
        raise PasslensError(f"mlir does not run a pass named `{name}`; {hint}")
    for option in options:
        if not (match := _OPTION.fullmatch(option)) or match[1] not in ALLOWED[name]:
            hint = f"it takes {', '.join(ALLOWED[name])}" if ALLOWED[name] else "it takes none"
            raise PasslensError(f"mlir does not pass the option `{option}` to `{name}`; {hint}")
    return f"{name}{{{' '.join(options)}}}" if options else name


def _run(text: str, is_first: bool, ctx: Context) -> None:
    """From the file again, with the earlier passes: a pass may make ops that jaxlib cannot parse."""
    from ...formats.mlir.parsing import parse
    from ...formats.mlir.reader import Origin, read_mlir
    from ...isolation.extras import XLA

    XLA.require("The pass `mlir`")
    info = ctx.before.info
    if not (isinstance(info.model, Origin) and info.model.data):
        raise Refusal(
            "MLIR's passes need a whole module, as MLIR's own text or bytecode.", code="tool-failed"
        )
    if is_first:
        as_read = parse(info.model.data, info.model.file_name, info.model.passes)
        if diff_graphs(ctx.before, read_mlir(as_read, info, info.model)):
            template = "MLIR's passes start from the file, so they would lose an earlier pass's edits."
            raise Refusal(template, code="tool-failed")
    origin = info.model._replace(passes=(*info.model.passes, text))
    try:
        module = parse(origin.data, origin.file_name, origin.passes, waiting=lambda: ctx.progress(0, 1))
    except PasslensError as error:
        raise Refusal("{} failed: {}", text, str(error), code="tool-failed") from None
    result = read_mlir(module, info.derived(len(origin.data)), origin)
    ctx.report_all(problem for problem in result.info.problems if problem not in info.problems)
    become(ctx, result)
