"""A dict and a list that journal their changes."""

from collections.abc import Iterable
from typing import Any, SupportsIndex

from .journal import Edit


class RecordedTable(dict[Any, Any]):
    def __init__(self, title: str, edits: list[Edit]) -> None:
        self._title, self._edits = title, edits

    def retire(self) -> None:
        """Leave the journal. The algorithm may still hold the table, so its contents stay."""
        self._edits.extend(Edit(self._title, key, value, None) for key, value in self.items())
        self._edits = []

    def __setitem__(self, key: Any, value: Any) -> None:
        self._edits.append(Edit(self._title, key, self.get(key), value))
        super().__setitem__(key, value)

    def __delitem__(self, key: Any) -> None:
        self._edits.append(Edit(self._title, key, self[key], None))
        super().__delitem__(key)

    def pop(self, key: Any, *default: Any) -> Any:  # pyright: ignore[reportIncompatibleMethodOverride]
        if key in self:
            self._edits.append(Edit(self._title, key, self[key], None))
        return super().pop(key, *default)

    def popitem(self) -> tuple[Any, Any]:
        key, value = super().popitem()
        self._edits.append(Edit(self._title, key, value, None))
        return key, value

    def setdefault(self, key: Any, default: Any = None) -> Any:
        if key not in self:
            self[key] = default
        return self[key]

    def update(self, *args: Any, **kwargs: Any) -> None:  # pyright: ignore[reportIncompatibleMethodOverride]
        for key, value in dict(*args, **kwargs).items():
            self[key] = value

    def clear(self) -> None:
        for key in list(self):
            del self[key]


class RecordedStack(list[Any]):
    """Journalled as a table from position to item."""

    def __init__(self, title: str, edits: list[Edit]) -> None:
        self._title, self._edits = title, edits

    def retire(self) -> None:
        """Leave the journal. The algorithm may still hold the stack, so its contents stay."""
        self._edits.extend(Edit(self._title, at, self[at], None) for at in reversed(range(len(self))))
        self._edits = []

    def append(self, item: Any) -> None:
        self._edits.append(Edit(self._title, len(self), None, item))
        super().append(item)

    def extend(self, items: Iterable[Any]) -> None:
        for item in items:
            self.append(item)

    def pop(self, index: SupportsIndex = -1) -> Any:
        if index not in (-1, len(self) - 1):
            raise IndexError("a recorded stack changes only at its end")
        item = super().pop()
        self._edits.append(Edit(self._title, len(self), item, None))
        return item

    def clear(self) -> None:
        while self:
            self.pop()
