"""The types of values, in any dialect. `str` of one is how the user sees it."""

from dataclasses import dataclass
from typing import TypeAlias

from .dtypes import UNKNOWN, DType
from .values import Shape

Dimension: TypeAlias = int | str | None
"""A size, the name of a symbolic one, or None if it is unknown."""


@dataclass(frozen=True, slots=True)
class TensorType:
    dtype: DType = UNKNOWN
    dims: tuple[Dimension, ...] | None = None
    """None if even the rank is unknown."""

    @classmethod
    def of(cls, dtype: DType, shape: Shape) -> "TensorType":
        return cls(dtype, shape.dims and tuple(None if size < 0 else size for size in shape.dims))

    @property
    def shape(self) -> Shape:
        """With symbolic dimensions as unknown ones."""
        if self.dims is None:
            return Shape(None)
        return Shape(tuple(size if isinstance(size, int) else -1 for size in self.dims))

    def __str__(self) -> str:
        sizes = "*" if self.dims is None else ", ".join("?" if d is None else str(d) for d in self.dims)
        return f"{self.dtype or '?'}[{sizes}]"


@dataclass(frozen=True, slots=True)
class TupleType:
    items: "tuple[Type, ...]"

    def __str__(self) -> str:
        return f"({', '.join(map(str, self.items))})"


@dataclass(frozen=True, slots=True)
class SequenceType:
    element: "Type"

    def __str__(self) -> str:
        return f"sequence<{self.element}>"


@dataclass(frozen=True, slots=True)
class OptionalType:
    element: "Type"

    def __str__(self) -> str:
        return f"optional<{self.element}>"


@dataclass(frozen=True, slots=True)
class TokenType:
    """Carries no data, and only orders side effects."""

    def __str__(self) -> str:
        return "token"


Type: TypeAlias = TensorType | TupleType | SequenceType | OptionalType | TokenType

UNKNOWN_TYPE = TensorType()


def symbols_in(value_type: Type) -> list[str]:
    """The names of its symbolic dimensions."""
    match value_type:
        case TensorType(_, dims):
            return [dim for dim in dims or () if isinstance(dim, str)]
        case TupleType(items):
            return [dim for item in items for dim in symbols_in(item)]
        case SequenceType(element) | OptionalType(element):
            return symbols_in(element)
    return []


def with_size(value_type: Type, symbol: str, size: int) -> Type:
    match value_type:
        case TensorType(dtype, dims) if dims:
            return TensorType(dtype, tuple(size if dim == symbol else dim for dim in dims))
        case TupleType(items):
            return TupleType(tuple(with_size(item, symbol, size) for item in items))
        case SequenceType(element) | OptionalType(element):
            return type(value_type)(with_size(element, symbol, size))
    return value_type
