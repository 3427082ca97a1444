"""How a framework names things, and which ops its users look for. Only pictures depend on this."""

import re
from collections.abc import Collection
from dataclasses import dataclass

_NOTHING = re.compile(r"(?!)")


@dataclass(frozen=True)
class Conventions:
    layer_ops: Collection[str] = ()
    """A model's layers are known by these: convolutions and matrix products."""
    routine_ops: Collection[str] = ()
    """They only reshape, cast, measure or hand in a value, and so say little about what a group is for."""
    arithmetic_ops: Collection[str] = ()
    """Sums, products, comparisons and the like, which say only a little more."""
    trigger_ops: Collection[str] = ()
    """They run even if their inputs are dead, and so lie in no branch."""
    housekeeping_ops: re.Pattern[str] = _NOTHING
    housekeeping_names: re.Pattern[str] = _NOTHING
    """The ops, and the top-level names, of savers, initialisers and summaries."""
    data_source_ops: re.Pattern[str] = _NOTHING
    """They bring in data that nobody feeds, from an input pipeline or a queue."""
    callback_ops: Collection[str] = ()
    """They call code of the program that built the graph, which the file does not hold."""
    op_affixes: re.Pattern[str] = _NOTHING
    """What marks a variant of an op, and is left out of titles."""
    name_affixes: re.Pattern[str] = _NOTHING
    """What the framework adds to the names of nodes, functions and frames, and is left out of titles."""
    gradient_scope: str | None = None
    """Part of the name of every node that computes a gradient."""
    predicate_copy: str | None = None
    """The name, within a conditional's scope, of its own copy of its predicate."""
    control_loop_scopes: tuple[str, ...] = ()
    """The start of the name of each node that only keeps a device in step with a loop."""

    def op_title(self, op: str) -> str:
        return self.op_affixes.sub("", op) or op

    def bare_name(self, name: str) -> str:
        return self.name_affixes.sub("", name)

    def is_in_control_loop(self, name: str) -> bool:
        return name.startswith(self.control_loop_scopes)
