"""Serves the app with waitress."""

import atexit
import errno
import logging
import secrets
import socket
import threading
from collections.abc import Callable
from typing import Any

from waitress.server import create_server

from ...graph import PasslensError, limits
from .application import Application
from .guard import is_loopback
from .workspace import Workspace

DEFAULT_PORT = 8050
_PORTS_TRIED = 20
_THREADS = 48  # Most of them wait: for a pass that another thread is running, or for the layout worker.


class Server:
    def __init__(self, workspace: Workspace, host: str = "127.0.0.1", port: int | None = None) -> None:
        """Listens at once. With no port, it takes the first free one from 8050 up."""
        self.workspace = workspace
        listener = _listen(host, port)
        token = None if is_loopback(host) else secrets.token_urlsafe(18)
        shown = (
            socket.gethostname() if host in ("0.0.0.0", "::", "") else f"[{host}]" if ":" in host else host
        )
        self.url = f"http://{shown}:{listener.getsockname()[1]}/" + (f"?token={token}" if token else "")
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        self._application = Application(workspace, token=token)
        self._waitress: Any = create_server(
            self._application.flask,
            sockets=[listener],
            threads=_THREADS,
            channel_request_lookahead=1,  # Without it, waitress does not notice that a client has gone.
            connection_limit=500,
            asyncore_use_poll=True,
            max_request_body_size=limits.FILE_BYTES.value + 2**20,
            outbuf_overflow=2**28,  # Answers stay in memory, so that a full disk stops only uploads.
            max_request_header_size=2**22,  # The URL holds the selection, and a program.
        )

    def start(self, on_ready: Callable[[], None] = lambda: None) -> threading.Thread:
        """Serve until the process ends. `on_ready` is called once the first pictures and Dash are ready.

        Requests change nothing that outlives the process, so its end waits for none of them.
        """
        atexit.register(self.workspace.files.close)
        threading.Thread(target=self._warm_up, args=[on_ready], daemon=True).start()
        serving = threading.Thread(target=self._waitress.run, daemon=True, name="passlens")
        serving.start()
        return serving

    def _warm_up(self, on_ready: Callable[[], None]) -> None:
        try:
            self._application.warm_up()
        finally:
            on_ready()


def _listen(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for candidate in range(DEFAULT_PORT, DEFAULT_PORT + _PORTS_TRIED) if port is None else [port]:
        try:
            return socket.create_server((host, candidate), family=family, backlog=512)
        except (OSError, OverflowError) as error:
            if getattr(error, "errno", None) != errno.EADDRINUSE:
                raise PasslensError(f"cannot listen on {host}, port {candidate}: {error}") from error
    raise PasslensError(f"port {port or DEFAULT_PORT} is in use; choose another with --port")
