"""What a run borrows from its graph's framework: the kernels that passlens lacks, and the checkpoint.

The framework starts only when a node needs it and has numbers for inputs. PASSLENS_BORROW=0 turns this off.
"""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..graph import Graph, Node, PasslensError, Problem
from ..graph.wording import plain, spell
from .frameworks import tensorflow_kernels
from .frameworks.extras import TENSORFLOW, Extra
from .operation import Operation

Kernel = Callable[[Sequence[np.ndarray], Callable[[], None]], list[np.ndarray]]


class Lender(NamedTuple):
    extra: Extra
    kernel_for: Callable[[Graph, Node], Kernel | None]
    """None for a node outside the allowed set."""


LENDERS = {"tensorflow": Lender(TENSORFLOW, tensorflow_kernels.kernel_for)}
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
        self._kernels: dict[int, Kernel | None] = {}
        self._lacking: dict[str, None] = {}
        self.problems: list[Problem] = []
        self.waiting: Callable[[], None] = lambda: None
        """Called now and then while the framework works. It raises to cancel."""

    def kernel(self, operation: Operation) -> Kernel | None:
        lender, node = self._lender, operation.node
        if not (lender and self._wants_kernels):
            return None
        if node.id not in self._kernels:
            kernel = lender.kernel_for(self._graph, node)
            if kernel and not lender.extra.is_installed:
                kernel = self._lacking[node.op] = None
            self._kernels[node.id] = kernel
        return self._kernels[node.id]

    def give_up(self, node: Node) -> None:
        self._kernels[node.id] = None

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
