"""The optional frameworks, and what to say when one is not installed."""

import importlib.util
from functools import cache
from typing import NamedTuple

from ..graph import PasslensError


class MissingExtra(PasslensError):
    """The message has the install command."""


class Extra(NamedTuple):
    name: str
    """As in pyproject.toml."""
    title: str
    module: str

    @property
    def is_installed(self) -> bool:
        """Found without importing it."""
        return _can_import(self.module)

    @property
    def install_command(self) -> str:
        return f"pip install 'passlens[{self.name}]'"

    def missing(self, task: str) -> str:
        """`task` begins the sentence, as in "Reading a checkpoint"."""
        return f"{task} needs {self.title}: {self.install_command}"

    def require(self, task: str) -> None:
        if not self.is_installed:
            raise MissingExtra(self.missing(task))


TENSORFLOW = Extra("tensorflow", "TensorFlow", "tensorflow")
ONNX = Extra("onnx", "ONNX", "onnx")
XLA = Extra("xla", "jaxlib", "jaxlib")


@cache
def _can_import(module: str) -> bool:
    return importlib.util.find_spec(module) is not None
