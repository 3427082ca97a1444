"""Runs foreign code in a process of its own, so that a crash, a hang or a huge allocation is only an error.

Each extra has one worker, which starts on first use and is replaced after it dies. It is a plain subprocess:
`multiprocessing` would run the user's `__main__` again, and a fork would copy the server's memory.
"""

import atexit
import contextlib
import math
import os
import pickle
import queue
import signal
import subprocess
import sys
import tempfile
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from typing import IO, Any, TypeVar

from ..graph import PasslensError, limits
from ..graph.wording import printable
from .extras import Extra

T = TypeVar("T")

_POLL_SECONDS = 0.1
_GRACE_SECONDS = 2
_LONGEST_MESSAGE = 600


class ForeignError(PasslensError):
    """Foreign code raised an exception. `kind` is the name of its class."""

    def __init__(self, message: str, kind: str = "") -> None:
        super().__init__(message)
        self.kind = kind


class WorkerCrash(ForeignError):
    """Foreign code ended its process, or was stopped at the limit on time or memory."""


class NoKernel(ForeignError):
    """The framework cannot run the node here, whatever its inputs are."""


def in_worker(
    extra: Extra,
    function: Callable[..., T],
    *arguments: Any,
    seconds: float | None = None,
    waiting: Callable[[], None] = lambda: None,
) -> T:
    """Call a module-level function in the extra's worker. Its arguments and its result are pickled.

    `waiting` is called now and then. If it raises, as it does to cancel, the work is stopped.
    Raises MissingExtra, ForeignError, or the PasslensError that the function raised.
    """
    extra.require("This")
    key = (os.getpid(), extra)  # A forked child must not share its parent's pipes.
    worker = _workers.get(key) or _workers.setdefault(key, _Worker(extra))
    seconds = seconds or limits.WORKER_SECONDS.value
    request = pickle.dumps((function, arguments, seconds), pickle.HIGHEST_PROTOCOL)
    result, error = pickle.loads(worker.ask(request, seconds, waiting))
    if error:
        raise error
    return result


@atexit.register
def stop_workers() -> None:
    for (owner, _), worker in list(_workers.items()):
        if owner == os.getpid():
            worker.stop()


class _Worker:
    def __init__(self, extra: Extra) -> None:
        self._extra = extra
        self._process: _Process | None = None
        self._lock = threading.Lock()

    def ask(self, request: bytes, seconds: float, waiting: Callable[[], None]) -> bytes:
        while not self._lock.acquire(timeout=_POLL_SECONDS):
            waiting()
        try:
            if self._process is None or not self._process.is_usable:
                self.stop()
                self._process = _Process(self._extra)
            return self._process.ask(request, seconds, waiting)
        except BaseException:
            self.stop()  # A late answer would be taken for the answer to the next request.
            raise
        finally:
            self._lock.release()

    def stop(self) -> None:
        process, self._process = self._process, None
        if process:
            process.stop()


_workers: dict[tuple[int, Extra], _Worker] = {}


class _Process:
    def __init__(self, extra: Extra) -> None:
        self._title, self._most_bytes = extra.title, limits.WORKER_BYTES.value
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._log.close).atexit = False  # A call may still be reading it after `stop`.
        self._answers: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        path = os.pathsep.join(map(os.path.abspath, sys.path))
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve({self._most_bytes})"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            # ONNX Runtime would otherwise store an id for the machine, and report on each model.
            env={**os.environ, "PYTHONPATH": path, "ORT_DISABLE_TELEMETRY": "1"},
        )
        threading.Thread(target=self._listen, daemon=True).start()

    @property
    def is_usable(self) -> bool:
        return self._child.poll() is None and self._most_bytes == limits.WORKER_BYTES.value

    def _listen(self) -> None:
        assert self._child.stdout
        with self._child.stdout as stream:
            _receive_all(stream, self._answers)
        self._answers.put(None)

    def ask(self, request: bytes, seconds: float, waiting: Callable[[], None]) -> bytes:
        assert self._child.stdin
        deadline = time.monotonic() + seconds
        self._log.truncate(self._log.seek(0))
        with contextlib.suppress(OSError):  # If it has died, the end of its answers says so.
            _send(self._child.stdin, request)
        while time.monotonic() < deadline:
            try:
                answer = self._answers.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                waiting()
                continue
            if answer is None:
                raise WorkerCrash(self._crash_message(), "crash")
            return answer
        flag = f"; {limits.WORKER_SECONDS.flag} raises the limit" * (seconds == limits.WORKER_SECONDS.value)
        raise WorkerCrash(f"{self._title} was stopped after {seconds:,g} seconds{flag}", "timeout")

    def _crash_message(self) -> str:
        status = self._child.wait()
        how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        self._log.seek(max(0, self._log.seek(0, os.SEEK_END) - 2**16))
        lines = self._log.read().decode(errors="replace").strip().splitlines()
        messages = [line for line in lines if not line.startswith(("    @", "***"))]  # Not a stack trace.
        return f"{self._title} crashed ({how})" + (f": {_one_line(messages[-1])}" if messages else "")

    def stop(self) -> None:
        self._child.kill()
        self._child.wait()
        assert self._child.stdin
        with contextlib.suppress(OSError):
            self._child.stdin.close()


def _send(stream: IO[bytes], message: bytes) -> None:
    stream.write(len(message).to_bytes(8))
    stream.write(message)
    stream.flush()


def _receive_all(stream: IO[bytes], messages: "queue.SimpleQueue[Any]") -> None:
    while (size := int.from_bytes(stream.read(8))) and len(message := stream.read(size)) == size:
        messages.put(message)
        del message


def _one_line(text: str) -> str:
    line = printable(" ".join(text.split()))
    return line if len(line) <= _LONGEST_MESSAGE else line[: _LONGEST_MESSAGE - 1] + "…"


# The rest runs in the worker.


def serve(most_bytes: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever foreign code prints goes to the log.
    if sys.platform == "linux":  # Elsewhere the system does not enforce it.
        import resource

        for kind, most in ((resource.RLIMIT_DATA, most_bytes), (resource.RLIMIT_CORE, 0)):
            with contextlib.suppress(ValueError):  # A lower limit is already in force.
                resource.setrlimit(kind, (most, most))
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def listen() -> None:
        try:
            _receive_all(os.fdopen(0, "rb"), requests)
        finally:
            os._exit(1)  # Even in the middle of a call, since nobody is left to answer.

    threading.Thread(target=listen, daemon=True).start()
    while True:
        _send(answers, _answer(requests.get(), most_bytes))


@contextlib.contextmanager
def _ending_after(seconds: float) -> Iterator[None]:
    """If the parent was killed, only the system can stop native code that hangs and holds the GIL."""
    alarm = getattr(signal, "alarm", lambda seconds: 0)  # Windows has none.
    alarm(math.ceil(min(seconds, 2**30)))
    try:
        yield
    finally:
        alarm(0)


def _answer(request: bytes, most_bytes: int) -> bytes:
    try:
        function, arguments, seconds = pickle.loads(request)
        with _ending_after(seconds + _GRACE_SECONDS):
            return pickle.dumps((function(*arguments), None), pickle.HIGHEST_PROTOCOL)
    except PasslensError as error:
        failure = error
    except MemoryError:
        limit = f"{most_bytes:,} {limits.WORKER_BYTES.counts}; {limits.WORKER_BYTES.flag} raises it"
        failure = WorkerCrash(f"the work is past the limit of {limit}", "memory")
    except Exception as error:
        failure = ForeignError(_one_line(str(error)) or type(error).__name__, type(error).__name__)
    return pickle.dumps((None, failure))
