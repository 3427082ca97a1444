"""Bounded caches that threads share, and the one budget for the files that their values keep in memory."""

import gc
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar
from weakref import WeakSet

from . import limits

T = TypeVar("T")

_ALWAYS_KEPT = 2  # So that two files of any size can be compared.
_WORTH_COLLECTING = 2**24


@dataclass(frozen=True, eq=False)
class Footprint:
    """The bytes of one file as it was read. They count once, however many values in the caches hold them."""

    size: int = 0


class _Entry(NamedTuple):
    value: Any
    weight: int
    footprints: tuple[Footprint, ...]


class SharedCache(Generic[T]):
    """Drops the least recently used values once their weights pass `capacity`; the newest always stays.

    `holds` names the files that a value keeps in memory. Once those of all caches together pass
    `--max-cached-bytes`, every value that holds the least recently used file is dropped, in every cache.

    Threads that ask for one missing key compute it once. If that fails, the next in line tries.
    """

    def __init__(
        self,
        capacity: int,
        weigh: Callable[[T], int] = lambda _: 1,
        holds: Callable[[T], Iterable[Footprint]] = lambda _: (),
    ) -> None:
        self._capacity, self._weigh, self._holds = capacity, weigh, holds
        self._entries: OrderedDict[Hashable, _Entry] = OrderedDict()
        self._weight = 0
        self._underway: dict[Hashable, threading.Event] = {}
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._entries)

    def peek(self, key: Hashable) -> T | None:
        with self._lock:
            if key not in self._entries:
                return None
            self._entries.move_to_end(key)
            return self._entries[key].value

    def get(self, key: Hashable, compute: Callable[[], T], waiting: Callable[[], None] = lambda: None) -> T:
        """`waiting` is called now and then while another thread computes the value. It may raise."""
        while True:
            with self._lock:
                if entry := self._entries.get(key):
                    self._entries.move_to_end(key)
                    break
                finished = self._underway.get(key)
                if finished is None:
                    self._underway[key] = threading.Event()
                    break
            while not finished.wait(0.1):
                waiting()
        entry = entry or self._compute(key, compute)
        if entry.footprints:
            _BUDGET.note_use(self, entry.footprints)
        return entry.value

    def _compute(self, key: Hashable, compute: Callable[[], T]) -> _Entry:
        try:
            value = compute()
            entry = _Entry(value, self._weigh(value), tuple(each for each in self._holds(value) if each.size))
            with self._lock:
                self._entries[key] = entry
                self._weight += entry.weight
                while self._weight > self._capacity and len(self._entries) > 1:
                    self._weight -= self._entries.popitem(last=False)[1].weight
            return entry
        finally:
            with self._lock:
                self._underway.pop(key).set()

    def drop_holders_of(self, footprint: Footprint) -> None:
        with self._lock:
            for key in [key for key, entry in self._entries.items() if footprint in entry.footprints]:
                self._weight -= self._entries.pop(key).weight


class _Budget:
    def __init__(self) -> None:
        self._recent: OrderedDict[Footprint, WeakSet[SharedCache[Any]]] = OrderedDict()
        self._size = 0
        self._lock = threading.Lock()

    def note_use(self, cache: SharedCache[Any], footprints: Iterable[Footprint]) -> None:
        freed = 0
        with self._lock:
            for footprint in footprints:
                if footprint not in self._recent:
                    self._recent[footprint] = WeakSet()
                    self._size += footprint.size
                self._recent[footprint].add(cache)
                self._recent.move_to_end(footprint)
            while self._size > limits.CACHED_BYTES.value and len(self._recent) > _ALWAYS_KEPT:
                oldest = next(iter(self._recent))
                freed += oldest.size
                self._drop(oldest)
        if freed > _WORTH_COLLECTING:
            gc.collect()  # A graph and its analyses refer to each other, and the collector counts no bytes.

    def forget(self, footprint: Footprint) -> None:
        with self._lock:
            if footprint in self._recent:
                self._drop(footprint)

    def _drop(self, footprint: Footprint) -> None:
        self._size -= footprint.size
        for holder in self._recent.pop(footprint):
            holder.drop_holders_of(footprint)


_BUDGET = _Budget()


def forget_file(footprint: Footprint) -> None:
    """Drop every value that holds this file, in every cache."""
    _BUDGET.forget(footprint)
