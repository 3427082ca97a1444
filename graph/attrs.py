"""A node's attributes: immutable, and decoded when first read."""

from collections.abc import Collection, Hashable, Iterator, Mapping
from typing import Any

from .schema import Proto, message
from .values import FunctionRef, decode, encode, structure

_REMOVED: Any = object()


class Attrs(Mapping[str, Any]):
    """Values (see `graph.values`) laid over the NodeDef that a node was read from, if any.

    Keeping that NodeDef is what lets a save keep debug info and unknown fields, and a load skip weights.
    """

    __slots__ = ("_decoded", "_lacks", "_spelling", "_values", "foreign", "source")

    def __init__(
        self, values: Mapping[str, Any] | None = None, source: Proto = None, foreign: Any = None
    ) -> None:
        self._values = values
        self._decoded: dict[Hashable, Any] | None = None
        self._lacks: str | None = None
        """The last name that `source` was found to lack, since passes keep asking every node for `_class`."""
        self._spelling: tuple[Collection[str], Hashable] | None = None
        self.source = source
        self.foreign = foreign
        """What the writer of another format needs in order to keep all that it read of this node."""

    def get(self, name: str, default: Any = None, /) -> Any:  # pyright: ignore[reportIncompatibleMethodOverride]
        if self._values and name in self._values:
            value = self._values[name]
            return default if value is _REMOVED else value
        if self._decoded and name in self._decoded:
            return self._decoded[name]
        if self.source is None or name == self._lacks:
            return default
        if name not in (stored := self.source.attr):
            self._lacks = name
            return default
        if self._decoded is None:
            self._decoded = {}
        value = self._decoded[name] = decode(stored[name])
        return value

    def __getitem__(self, name: str) -> Any:
        value = self.get(name, _REMOVED)
        if value is _REMOVED:
            raise KeyError(name)
        return value

    def __contains__(self, name: Any) -> bool:
        if self._values and name in self._values:
            return self._values[name] is not _REMOVED
        if self.source is None or name == self._lacks:
            return False
        if (self._decoded and name in self._decoded) or name in self.source.attr:
            return True
        self._lacks = name
        return False

    def __iter__(self) -> Iterator[str]:
        values = self._values or {}
        names = values if self.source is None else {*values, *self.source.attr}
        return iter(sorted([name for name in names if values.get(name) is not _REMOVED]))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __eq__(self, other: object) -> bool:
        if self is other:
            return True
        if not isinstance(other, Attrs):
            return False
        if not self._values and not other._values and self.source == other.source:
            return True
        if set(self) != set(other):
            return False
        # With one source, only what is laid over it can differ, so spare the weights.
        names = {*(self._values or ()), *(other._values or ())} if self.source is other.source else self
        pairs = ((self.get(name), other.get(name)) for name in names)
        return all(a is b or structure(a) == structure(b) for a, b in pairs)

    def __hash__(self) -> int:
        return hash(tuple(self))

    def __repr__(self) -> str:
        return f"Attrs({dict(self)})"

    def remember(self, key: tuple[Hashable, ...], derived: Any) -> None:
        """Keep something costly that follows from these attributes, for as long as they live."""
        self._decoded = {**(self._decoded or {}), key: derived}

    def recall(self, key: tuple[Hashable, ...]) -> Any:
        return self._decoded.get(key) if self._decoded else None

    def function_valued(self) -> list[tuple[str, Any]]:
        """The attributes that hold a FunctionRef or a list of them, found without decoding the rest."""
        names = {name for name, value in (self._values or {}).items() if _names_functions(value)}
        if self.source is not None:
            names.update(name for name, v in self.source.attr.items() if v.HasField("func") or v.list.func)
        return [(name, value) for name in sorted(names) if _names_functions(value := self.get(name))]

    def updated(self, /, **values: Any) -> "Attrs":
        return Attrs({**(self._values or {}), **values}, self.source, self.foreign)

    def without(self, *names: str) -> "Attrs":
        return self.updated(**dict.fromkeys(names, _REMOVED))

    @property
    def has_changes(self) -> bool:
        """Whether anything is laid over the source."""
        return bool(self._values)

    def write_changes(self, stored: Proto) -> None:
        """Bring `stored`, a copy of the source's attribute map, up to date."""
        for name, value in (self._values or {}).items():
            if value is not _REMOVED:
                encode(value, stored[name])
            elif name in stored:
                del stored[name]

    def spelling(self, but_for: Collection[str] = ()) -> Hashable:
        """Equal only if all attributes `but_for` those are, and not always then. It decodes nothing."""
        if but_for and self.source is None:  # Kept, since the dumps of one program share their attributes.
            if self._spelling is None or self._spelling[0] is not but_for:
                kept = {name: value for name, value in (self._values or {}).items() if name not in but_for}
                self._spelling = but_for, structure(kept)
            return self._spelling[1]
        stored = None if self.source is None else Attrs(None, self.source).encoded()
        return stored, structure(self._values or {})

    def encoded(self) -> bytes:
        """The attributes as a NodeDef holds them. It raises TypeError for a value that none can."""
        holder = message("NodeDef")()
        if self.source is not None:
            holder.attr.MergeFrom(self.source.attr)
        self.write_changes(holder.attr)
        return holder.SerializeToString(deterministic=True)


def _names_functions(value: Any) -> bool:
    if isinstance(value, (tuple, list)) and value and isinstance(value[0], FunctionRef):
        return all(isinstance(item, FunctionRef) for item in value)
    return isinstance(value, FunctionRef)


NO_ATTRS = Attrs()
