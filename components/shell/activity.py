"""Long work on behalf of one request, which the page can ask about and cancel by its ticket.

Work is also cancelled when its request's connection closes, as it does when the tab is closed or reloaded.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache

from flask import has_request_context, request

from ...graph import Cancelled, Narrator


class Activity:
    def __init__(self) -> None:
        self.text = "Working"
        self._narrator: Narrator | None = None
        self._cancelled = False

    @property
    def fraction_done(self) -> float | None:
        return self._narrator and self._narrator.fraction_done

    def begin(self, text: str) -> None:
        """Start the next piece of work, unless the user has cancelled."""
        self.check()
        self.text, self._narrator = text, None

    def watch(self, narrator: Narrator) -> None:
        """Follow the progress of an algorithm, and be able to stop it midway."""
        self._narrator = narrator
        self.check()

    def check(self) -> None:
        if self._cancelled:
            raise Cancelled

    def cancel(self) -> None:
        self._cancelled = True
        if self._narrator:
            self._narrator.cancel()


_current: ContextVar[Activity | None] = ContextVar("activity", default=None)
by_ticket: dict[str, Activity] = {}
_is_abandoned: dict[Activity, Callable[[], bool]] = {}
_WATCH_SECONDS = 0.5

WARM_UP = "warm-up"
"""The ticket of the drawing that a server begins before any browser asks."""


def current_activity() -> Activity:
    return _current.get() or Activity()


@contextmanager
def tracked(ticket: str) -> Iterator[None]:
    activity = by_ticket[ticket] = Activity()
    token = _current.set(activity)
    if has_request_context() and (is_closed := request.environ.get("waitress.client_disconnected")):
        _is_abandoned[activity] = is_closed
        _start_watching()
    try:
        yield
    finally:
        _current.reset(token)
        by_ticket.pop(ticket, None)
        _is_abandoned.pop(activity, None)


@cache
def _start_watching() -> None:
    threading.Thread(target=_watch, daemon=True).start()


def _watch() -> None:
    while True:
        time.sleep(_WATCH_SECONDS)
        _cancel_abandoned()


def _cancel_abandoned() -> None:
    for activity, is_closed in _is_abandoned.copy().items():
        if is_closed():
            activity.cancel()
