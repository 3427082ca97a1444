"""A parsed module as plain data, which the worker can send back. It is flat, so no depth exhausts a stack."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...graph.types import Type

BYTECODE_MAGIC = b"ML\xefR"


class Dense(NamedTuple):
    """A constant's elements. A splat has only one."""

    dtype: str
    dims: tuple[int, ...]
    content: bytes
    is_splat: bool = False


class Symbol(NamedTuple):
    name: str


class Value(NamedTuple):
    type: Type
    text: str
    """The type as MLIR writes it."""
    is_exact: bool = True
    """Whether `type` says all that `text` does."""
    name: str = ""
    """What a person called it, if anything."""


@dataclass
class Op:
    """Values and regions are positions in the module's lists."""

    name: str
    operands: list[int] = field(default_factory=list)
    results: list[int] = field(default_factory=list)
    attrs: dict[str, Any] = field(default_factory=dict)
    regions: list[int] = field(default_factory=list)
    source: str = ""
    """As in `model.py:12`."""
    path: str = ""
    """The name in its location, as in `jit(f)/layer/add`."""
    infers_types: bool = False
    """Whether its operands and attributes decide the types of its results."""


@dataclass
class Region:
    """One block. Its terminator is gone, unless that does more than return `results`."""

    arguments: list[int] = field(default_factory=list)
    ops: list[Op] = field(default_factory=list)
    results: list[int] = field(default_factory=list)
    is_empty: bool = False
    """It has no block, as the body of a declaration has none."""


@dataclass
class Module:
    """Region 0 is the module's body."""

    attrs: dict[str, Any] = field(default_factory=dict)
    regions: list[Region] = field(default_factory=list)
    values: list[Value] = field(default_factory=list)
    fault: str = ""
    """Why MLIR's verifier rejects it, if it does."""
    declarations: str = ""
    """The text of its symbols other than functions, without which a dump of one function may not parse."""

    def new_value(self, value: Value) -> int:
        self.values.append(value)
        return len(self.values) - 1

    def regions_under(self, regions: list[int]) -> Iterator[Region]:
        pending = list(regions)
        for index in pending:
            yield self.regions[index]
            pending += (inner for op in self.regions[index].ops for inner in op.regions)


def is_function(op: Op) -> bool:
    return "function_type" in op.attrs and isinstance(op.attrs.get("sym_name"), str) and len(op.regions) == 1
