"""Keeps Python's cycle collector out of bulk work."""

import gc
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_owner = threading.Lock()


@contextmanager
def collector_paused() -> Iterator[None]:
    """Building a large graph allocates millions of objects and frees few, so collections are wasted.

    The first thread to pause it turns it on again, whatever others are doing; otherwise a busy
    server, where some pass is always running, would never collect.
    """
    if not gc.isenabled() or not _owner.acquire(blocking=False):
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
        _owner.release()


def leave_to_exit(value: object) -> None:
    """For a process that is about to end: never free `value`, and collect nothing that exists now.

    The system takes memory back at once, where Python would visit each of a large graph's objects.
    """
    cycle = [value]
    cycle.append(cycle)
    gc.freeze()
