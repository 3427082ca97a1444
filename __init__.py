"""passlens: compiler passes on the control flow of dataflow graphs.

The names in `__all__` are the public API; see docs/api.md. Everything else may change.
"""

import importlib
from typing import TYPE_CHECKING, Any

# Each name is imported on first use, so that a command pays only for what it needs.
if TYPE_CHECKING:
    from .formats.loading import load
    from .formats.saving import save
    from .graph import Graph, LoadError, PasslensError
    from .passes.engine.pipeline import run_pipeline

_HOMES = {
    "Graph": ".graph",
    "LoadError": ".graph",
    "PasslensError": ".graph",
    "load": ".formats.loading",
    "run_pipeline": ".passes.engine.pipeline",
    "save": ".formats.saving",
}

__all__ = [
    "Graph",
    "LoadError",
    "PasslensError",
    "load",
    "run_pipeline",
    "save",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name], __name__), name)


def __dir__() -> list[str]:
    return __all__
