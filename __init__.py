"""passlens: compiler passes on the control flow of dataflow graphs.

The names in `__all__` are the public API; see docs/api.md. Everything else may change.
"""

import importlib
from typing import TYPE_CHECKING, Any

from .graph.display import renderers as _renderers

# Each name is imported on first use, so that a command pays only for what it needs.
if TYPE_CHECKING:
    from .bisection.search import bisect
    from .components.embedding import show, wsgi_app
    from .formats.loading import load
    from .formats.node_link.networkx_graphs import to_networkx
    from .formats.saving import save
    from .graph import Graph, LoadError, Node, Output, PasslensError
    from .passes.check.targets import check
    from .passes.diff import diff
    from .passes.engine import Context, Refusal, analysis, rewrite
    from .passes.engine.pipeline import run_pipeline
    from .passes.engine.tracing import trace
    from .passes.foreign.plugins import graphdef_pass, onnx_pass
    from .passes.verification import verify
    from .runtime import Opaque, register_kernel, run

_NAMES_BY_MODULE = {
    ".bisection.search": ("bisect",),
    ".components.embedding": ("show", "wsgi_app"),
    ".formats.loading": ("load",),
    ".formats.node_link.networkx_graphs": ("to_networkx",),
    ".formats.saving": ("save",),
    ".graph": ("Graph", "LoadError", "Node", "Output", "PasslensError"),
    ".passes.check.targets": ("check",),
    ".passes.diff": ("diff",),
    ".passes.engine": ("Context", "Refusal", "analysis", "rewrite"),
    ".passes.engine.pipeline": ("run_pipeline",),
    ".passes.engine.tracing": ("trace",),
    ".passes.foreign.plugins": ("graphdef_pass", "onnx_pass"),
    ".passes.verification": ("verify",),
    ".runtime": ("Opaque", "register_kernel", "run"),
}
_HOMES = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names}

__all__ = [
    "Context",
    "Graph",
    "LoadError",
    "Node",
    "Opaque",
    "Output",
    "PasslensError",
    "Refusal",
    "analysis",
    "bisect",
    "check",
    "diff",
    "graphdef_pass",
    "load",
    "onnx_pass",
    "register_kernel",
    "rewrite",
    "run",
    "run_pipeline",
    "save",
    "show",
    "to_networkx",
    "trace",
    "verify",
    "wsgi_app",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name], __name__), name)


def _figures() -> Any:
    return importlib.import_module(".views.export.figures", __name__)


_renderers.update(
    graph=lambda graph: _figures().graph_svg(graph), pipeline=lambda result: _figures().pipeline_frame(result)
)


def __dir__() -> list[str]:
    return __all__
