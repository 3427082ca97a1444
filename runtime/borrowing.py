"""What a run borrows from its graph's framework: the kernels that passlens lacks, and the checkpoint.

The framework starts only when a node needs it and has numbers for inputs. PASSLENS_BORROW=0 turns this off.
"""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..graph import Graph, Node, PasslensError, Problem
from ..graph.values import AttrPlaceholder
from ..graph.wording import plain, spell
from ..isolation.extras import ONNX, TENSORFLOW, Extra
from .frameworks import onnx_kernels, tensorflow_kernels
from .tokens import Task

Kernel = Callable[[Sequence[Any], Callable[[], None]], list[Any]]
"""From inputs and a `waiting` callback to outputs. Each is an array, a list of arrays, or None."""


class Lender(NamedTuple):
    extra: Extra
    kernel_for: Callable[[Graph, Node], Kernel | None]
    """None for a node outside the allowed set."""
    call_defaults: Callable[[Graph, Node], Mapping[str, Any]] = lambda graph, call: {}
    """The attributes that a call of a function may leave out."""


LENDERS = {
    "tensorflow": Lender(TENSORFLOW, tensorflow_kernels.kernel_for),
    "onnx": Lender(ONNX, onnx_kernels.kernel_for, onnx_kernels.call_defaults),
}
"""By dialect."""


def _is_enabled() -> bool:
    return os.environ.get("PASSLENS_BORROW") != "0"


def can_borrow(graph: Graph, node: Node) -> bool:
    lender = LENDERS.get(graph.info.dialect)
    return bool(_is_enabled() and lender and lender.extra.is_installed and lender.kernel_for(graph, node))


def restores_variables(graph: Graph) -> bool:
    """Whether a run that borrows starts from a checkpoint."""
    lender = LENDERS.get(graph.info.dialect)
    return bool(_is_enabled() and lender and graph.info.checkpoint and lender.extra.is_installed)


class Borrower:
    """For one run. It notes what the framework would have supplied, had it been installed."""

    def __init__(self, graph: Graph, *, kernels: bool, weights: bool) -> None:
        self._graph, self._lender = graph, LENDERS.get(graph.info.dialect) if _is_enabled() else None
        self._wants_kernels, self._wants_weights = kernels, weights
        self._kernels: dict[tuple[int, ...], Kernel | None] = {}
        self._lacking: dict[str, None] = {}
        self.problems: list[Problem] = []
        self.waiting: Callable[[], None] = lambda: None
        """Called now and then while the framework works. It raises to cancel."""

    @property
    def is_active(self) -> bool:
        return bool(self._lender and self._wants_kernels and self._lender.extra.is_installed)

    def kernel(self, task: Task) -> Kernel | None:
        lender = self._lender
        if not (lender and self._wants_kernels):
            return None
        key = _key(task)
        if key not in self._kernels:
            node = _with_bound_attributes(lender, self._graph, task)
            kernel = lender.kernel_for(self._graph, node)
            if kernel and not lender.extra.is_installed:
                kernel = self._lacking[node.op] = None
            self._kernels[key] = kernel
        return self._kernels[key]

    def give_up(self, task: Task) -> None:
        self._kernels[_key(task)] = None

    @cached_property
    def weights(self) -> Mapping[str, np.ndarray]:
        """By the name of the variable's node."""
        if not (self._lender and self._wants_weights and self._graph.info.checkpoint):
            return {}
        if not self._lender.extra.is_installed:
            self._lacking = {"the variables in the checkpoint": None, **self._lacking}
            return {}
        from .frameworks.checkpoints import variable_values  # Imported lazily, as it brings the readers.

        try:
            return variable_values(self._graph, self.waiting)
        except PasslensError as error:
            message = f"The variables are opaque, because {str(error).rstrip('.')}."
            self.problems.append(Problem("warning", "checkpoint-unread", message))
            return {}

    def advice(self) -> str:
        """One line on what would turn this run's opaque values into numbers; empty if nothing would."""
        if not (self._lender and self._lacking):
            return ""
        return self._lender.extra.missing(f"Getting numbers for {plain(spell(list(self._lacking), str))}")


def _calls_around(task: Task) -> Iterator[Node]:
    """The nodes that call a function by its name, from the inside out."""
    caller = task.iteration.frame.activation.caller
    while caller:
        if caller.actor.is_call:
            yield caller.actor.node
        caller = caller.iteration.frame.activation.caller


def _key(task: Task) -> tuple[int, ...]:
    return (task.actor.node.id, *(call.id for call in _calls_around(task)))


def _with_bound_attributes(lender: Lender, graph: Graph, task: Task) -> Node:
    """In a function, an attribute may stand for one of the call's, or else for the function's default."""
    attrs = task.actor.node.attrs
    for call in _calls_around(task):
        given = {**lender.call_defaults(graph, call), **call.attrs}
        unbound = {name: value.name for name, value in attrs.items() if isinstance(value, AttrPlaceholder)}
        attrs = attrs.without(*unbound).updated(
            **{name: given[of] for name, of in unbound.items() if of in given}
        )
    return task.actor.node._replace(attrs=attrs)
