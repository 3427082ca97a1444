"""The registry of dialects. Each folder here is one, and says what its framework's ops mean."""

import importlib
import pkgutil
from functools import cache

from ..graph import Graph, PasslensError
from ..graph.dialect import Dialect

_registered: dict[str, Dialect] = {}


def register_dialect(dialect: type[Dialect]) -> type[Dialect]:
    """A class decorator."""
    _registered[dialect.name] = dialect()
    return dialect


def dialect_of(graph: Graph) -> Dialect:
    return _registered.get(graph.info.dialect) or dialect_named(graph.info.dialect)


def dialect_named(name: str) -> Dialect:
    known = all_dialects()
    if name not in known:
        raise PasslensError(f"there is no dialect `{name}`; the dialects are {', '.join(known)}")
    return known[name]


def all_dialects() -> dict[str, Dialect]:
    _import_builtin_dialects()
    return dict(sorted(_registered.items()))


@cache
def _import_builtin_dialects() -> None:
    for module in pkgutil.iter_modules(__path__, f"{__name__}."):
        if module.ispkg:
            importlib.import_module(module.name)
