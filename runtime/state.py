"""What a run has besides its tokens: variables, choices, and the record of what it did."""

import weakref
from typing import Any, NamedTuple

import numpy as np

from ..graph import Graph, Node, Problem, limits
from .borrowing import Borrower
from .choices import Chooser
from .faults import Fault
from .settings import Settings
from .tokens import Tag, Task, tag_words
from .values import Opaque, Ref, Value, Variable

COUNTED_BYTES = 2**12


class Effect(NamedTuple):
    """Something that a run did apart from its results."""

    kind: str
    """`write`, `error`, `call` (an op with an unknown effect) or `source` (one that only makes a value)."""
    subject: str
    """The variable written, or else the op."""
    value: Value
    node: int
    tag: Tag


class State:
    def __init__(self, graph: Graph, settings: Settings) -> None:
        from .kernels import kernels_of, stateful_kernels_of  # Imported lazily, to avoid a cycle.

        self.graph, self.settings, self.probe = graph, settings, settings.probe
        self.kernels = kernels_of(graph.info.dialect)
        self.stateful_kernels = stateful_kernels_of(graph.info.dialect)
        self.borrower = Borrower(
            graph,
            kernels=self.probe.borrows if self.probe else settings.borrows,
            weights=settings.borrows and not self.probe,
        )
        self.chooser = Chooser(settings.seed, settings.choices)
        self.variables: dict[str, Variable] = {}
        self.effects: list[Effect] = []
        """Kept only under a probe, as it grows with the run."""
        self.covered: set[tuple[Any, int]] = set()
        """(predicate or functional node, branch taken)."""
        self.detours: dict[tuple[Any, int], dict[str, int]] = {}
        """Under a probe, for a branch that an opaque value did not take, the choices that would."""
        self.warnings: dict[tuple[str, int], Problem] = {}
        self._bytes = 0

    def variable(self, name: str) -> Variable:
        if name not in self.variables:
            self.variables[name] = Variable(name)
        return self.variables[name]

    def variable_behind(self, handle: Value) -> Variable | None:
        """A queue, table or iterator has an opaque handle; its contents are held like a variable's."""
        if type(handle) is Ref:
            return handle.variable
        if type(handle) is Opaque:
            return self.variable(handle.name)
        return handle if type(handle) is Variable else None

    def write(self, task: Task, variable: Variable, value: Value) -> None:
        variable.value, variable.is_set = value, True
        self.log(task, "write", variable.name, value)

    def log(self, task: Task, kind: str, subject: str, value: Value) -> None:
        if self.probe:
            self.effects.append(Effect(kind, subject, value, task.actor.node.id, task.iteration.tag))

    def label(self, node: Node) -> str:
        return self.probe.labels.get(node.id, "") if self.probe else node.name

    def fail(self, task: Task, cause: str, code: str = "kernel-error") -> None:
        """End the run, or return if the node is to give opaque values instead."""
        node, tag = task.actor.node, task.iteration.tag
        if self.probe:
            self.log(task, "error", task.actor.operation.name, cause)
        elif code == "kernel-error" and self.chooser.decisions:
            doubt = "No real input may lead down the branches chosen, so its value is left opaque"
            self.warn("error-after-choice", f"failed: {cause.rstrip('. ')}. {doubt}", task)
        else:
            where = f" in {tag_words(tag)}" if tag else ""
            op = "" if node.name.endswith(node.op) else f" ({node.op})"
            raise Fault(code, f"`{node.name}`{op} failed{where}: {cause.rstrip('. ')}.", node)

    def warn(self, code: str, complaint: str, task: Task) -> None:
        node = task.actor.node
        problem = Problem("warning", code, f"`{node.name}` {complaint}.", (node.id,))
        self.warnings.setdefault((code, node.id), problem)

    def hold(self, array: np.ndarray, size: int) -> None:
        """Count a new array against the limit on memory, for as long as it lives."""
        self._bytes += size
        weakref.finalize(array, self._free, size)
        limits.RUN_BYTES.check(self._bytes, "this run")

    def _free(self, size: int) -> None:
        self._bytes -= size
