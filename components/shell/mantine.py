"""Imports only the Mantine components that the app uses. The rest would double the time that Dash takes."""

import importlib.util
import sys
from types import ModuleType
from typing import Any

_PACKAGE = "dash_mantine_components"

USED_MODULES = (
    ".MantineProvider",
    ".Menu",
    ".MenuDivider",
    ".MenuDropdown",
    ".MenuItem",
    ".MenuLabel",
    ".MenuTarget",
    ".Modal",
    ".Select",
    ".Stack",
    ".TextInput",
)
"""Dash describes a class to the page only if it was imported before the page was sent."""


def import_mantine() -> None:
    """Stands in for the module that imports every component. Any other is imported when it is first named."""
    if _PACKAGE in sys.modules:
        return
    index: Any = ModuleType(f"{_PACKAGE}._imports_")
    index.__all__ = []
    sys.modules[index.__name__] = index
    package: Any = importlib.import_module(_PACKAGE)

    def component(name: str) -> type:
        if not importlib.util.find_spec(f"{_PACKAGE}.{name}"):
            raise AttributeError(f"module {_PACKAGE!r} has no attribute {name!r}")
        found = getattr(importlib.import_module(f"{_PACKAGE}.{name}"), name)
        setattr(package, name, found)  # In place of the module of that name.
        return found

    package.__getattr__ = component
    for module in USED_MODULES:
        component(module.removeprefix("."))
