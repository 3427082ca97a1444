"""A bounded cache that threads share."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

T = TypeVar("T")


class SharedCache(Generic[T]):
    """Drops the least recently used values once their weights pass `capacity`; the newest always stays.

    Threads that ask for one missing key compute it once. If that fails, the next in line tries.
    """

    def __init__(self, capacity: int, weigh: Callable[[T], int] = lambda _: 1) -> None:
        self._capacity, self._weigh = capacity, weigh
        self._entries: OrderedDict[Hashable, tuple[T, int]] = OrderedDict()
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
            return self._entries[key][0]

    def get(self, key: Hashable, compute: Callable[[], T], waiting: Callable[[], None] = lambda: None) -> T:
        """`waiting` is called now and then while another thread computes the value. It may raise."""
        while True:
            with self._lock:
                if key in self._entries:
                    self._entries.move_to_end(key)
                    return self._entries[key][0]
                finished = self._underway.get(key)
                if finished is None:
                    finished = self._underway[key] = threading.Event()
                    break
            while not finished.wait(0.1):
                waiting()
        try:
            value = compute()
            self._store(key, value, self._weigh(value))
            return value
        finally:
            with self._lock:
                del self._underway[key]
            finished.set()

    def _store(self, key: Hashable, value: T, weight: int) -> None:
        with self._lock:
            self._entries[key] = (value, weight)
            self._weight += weight
            while self._weight > self._capacity and len(self._entries) > 1:
                self._weight -= self._entries.popitem(last=False)[1][1]
