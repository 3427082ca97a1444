"""What a token can carry: a NumPy value, an opaque value, a variable, another resource, or nothing (dead)."""

import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import Any

import numpy as np

from ..dialects.literals import short_float

Value = Any

ARRAY_TYPES = (np.generic, np.ndarray)
_LISTED_ELEMENTS = 6


class Dead:
    def __repr__(self) -> str:
        return "dead"


DEAD = Dead()


@dataclass(frozen=True, slots=True)
class Opaque:
    """A value that was not computed. Two are equal when the same op made them from the same inputs."""

    key: bytes
    origin: str = field(compare=False)
    """The op that made it, or the name of the input that it stands for."""
    is_input: bool = field(default=False, compare=False)
    operands: tuple[Value, ...] = field(default=(), compare=False)
    """Its inputs, in the few cases where they bear on what may be chosen for it."""
    depth: int = field(default=0, compare=False)

    @classmethod
    def input(cls, name: str) -> "Opaque":
        return cls(digest([b"input", encoded(name)]), name, is_input=True)

    @classmethod
    def made(cls, op: str, inputs: Iterable[Value]) -> "Opaque":
        return cls(digest([encoded(op), *map(fingerprint, inputs)]), op)

    @property
    def name(self) -> str:
        """The same in every run. The key is spelled in letters, so that nobody takes it for the value."""
        letters = "".join(chr(ord("a") + byte % 26) for byte in self.key[:5])
        return self.origin if self.is_input else f"{self.origin}~{letters}"

    def __repr__(self) -> str:
        return f"‹{self.name}›"


class Resource:
    """A handle to mutable state, or a value that is no array. `name` identifies it across runs."""

    name: str

    def __repr__(self) -> str:
        return f"{type(self).__name__} {self.name}"

    @property
    def label(self) -> str:
        """For people. It need not identify the resource, and must be quick."""
        return repr(self)


class Variable(Resource):
    """A variable, or any state that only opaque ops touch. Until it is set, its value is opaque."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.value: Value = Opaque.input(name)
        self.is_set = self.is_restored = False

    @property
    def has_value(self) -> bool:
        return self.is_set or self.is_restored


class TensorSequence(Resource, list[Any]):
    """ONNX's sequence of arrays. Nothing changes one once it is made."""

    @property
    def name(self) -> str:  # pyright: ignore[reportIncompatibleVariableOverride]
        return Opaque.made(f"of {len(self)}", self).name

    @property
    def label(self) -> str:
        return f"sequence of {len(self):,}"


class Absent:
    """An optional with no value, or an input that was left out."""

    def __repr__(self) -> str:
        return "none"


ABSENT = Absent()


@dataclass(frozen=True, slots=True)
class Ref:
    """A reference to a variable, which is read when its consumer runs."""

    variable: Variable

    def __repr__(self) -> str:
        return f"ref {self.variable.name}"


def dereferenced(value: Value) -> Value:
    return value.variable.value if type(value) is Ref else value


def content_of(value: Value) -> Value:
    """What a variable holds now, by reference or by handle. Any other value is its own content."""
    return value.value if type(value) is Variable else dereferenced(value)


def is_array(value: Value) -> bool:
    return isinstance(value, ARRAY_TYPES)


def plain_value(value: Value) -> Value:
    """As Python spells it: a sequence is a list, and an absent value None."""
    return None if value is ABSENT else list(value) if type(value) is TensorSequence else value


def byte_count(value: Value) -> int:
    """The memory that an array's elements take; 0 for anything else."""
    if not is_array(value):
        return sum(map(byte_count, value)) if type(value) is TensorSequence else 0
    return value.nbytes + (sum(map(sys.getsizeof, value.flat)) if value.dtype == object else 0)


def encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


def digest(parts: Iterable[Any]) -> bytes:
    hasher = blake2b(digest_size=16)
    for part in parts:
        hasher.update(len(part).to_bytes(8))
        hasher.update(part)
    return hasher.digest()


def fingerprint(value: Value) -> bytes:
    """Bytes that identify a value, the same in every run and on every graph."""
    if type(value) is Opaque:
        return value.key
    if is_array(value):
        content = value.ravel().tolist() if value.dtype == object else [value.tobytes()]
        return digest([f"{value.dtype.str}{value.shape}".encode(), *content])
    if type(value) is Ref:
        return fingerprint(value.variable)
    return digest([encoded(repr(value))])


def same_value(a: Value, b: Value) -> bool:
    """Equality of type, shape and content. Floats may differ by rounding, and NaN equals NaN."""
    if not (is_array(a) and is_array(b)):
        are_sequences = isinstance(a, list) and isinstance(b, list) and len(a) == len(b)
        return all(map(same_value, a, b)) if are_sequences else fingerprint(a) == fingerprint(b)
    if a.dtype != b.dtype or a.shape != b.shape:
        return False
    if a.dtype.kind in "fc":
        return bool(np.allclose(a, b, rtol=1e-5, atol=1e-6, equal_nan=True))
    return bool(np.array_equal(a, b))


def to_json(value: Value, is_strict: bool = False) -> Any:
    """Nested lists. What is no array becomes an object, so that it cannot pass for a number or a string."""
    if value is None or value is ABSENT:
        return None
    if type(value) is TensorSequence:
        return [to_json(item, is_strict) for item in value]
    if type(value) is Opaque:
        return {"opaque": value.name}
    if not is_array(value):
        return {"dead": True} if value is DEAD else {"resource": repr(value)}
    if is_strict and value.dtype.kind == "f":
        items = np.asarray(value).astype(object)
        for word, test in (("NaN", np.isnan), ("Infinity", np.isposinf), ("-Infinity", np.isneginf)):
            items[test(value)] = word
        return items.tolist()
    if value.dtype.kind not in "Oc":
        return value.tolist()
    return np.array([_element(item) for item in value.flat], object).reshape(value.shape).tolist()


def _element(item: Any) -> str:
    return item.decode(errors="backslashreplace") if isinstance(item, bytes) else str(item)


def describe(value: Value, spell_float: Callable[[float], str] = repr) -> str:
    """A few characters, to label a token. A float has the fewest digits that identify it, as in Python."""
    if not is_array(value):
        return "done" if value is None else value.label if isinstance(value, Resource) else repr(value)
    if value.size > _LISTED_ELEMENTS or (not value.size and value.ndim > 1):
        return f"{'string' if value.dtype == object else value.dtype}{list(value.shape)}"
    if value.ndim:
        return "[" + ", ".join(describe(value[index, ...], spell_float) for index in range(len(value))) + "]"
    item = value.item()
    if isinstance(item, bytes):
        return f'"{_element(item[:40])}{"…" * (len(item) > 40)}"'
    # NumPy knows the digits for the value's own precision: 0.1, not 0.10000000149011612.
    return spell_float(float(str(value[()]))) if isinstance(item, float) else str(item).lower()


def brief(value: Value) -> str:
    """For an edge or a narrow column, where the name of an opaque value or a resource would not fit."""
    if isinstance(value, Resource | Ref):
        return "Ref" if type(value) is Ref else describe(value).partition(" ")[0]
    return "‹?›" if type(value) is Opaque else describe(value, short_float)
