"""`passlens [FILE...]`: the app."""

import gc
import signal
import sys
import threading
import webbrowser
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

from ..graph import PasslensError
from ..passes.engine.specs import parse_pipeline
from ..views.layout import warm_up
from . import arguments
from .terminal import DONE, complain, say

if TYPE_CHECKING:
    from ..components.shell.server import Server

_PATIENCE_SECONDS = 0.25
"""A graph that takes longer to build is built while the page, which says so, is already served."""


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "files",
        type=arguments.input_path,
        nargs="*",
        metavar="FILE",
        help="graphs to open; with none, the samples",
    )
    arguments.add_passes(parser)
    parser.add_argument("--host", default="127.0.0.1", help="any address but loopback gets a token")
    parser.add_argument("--port", type=int, metavar="N", help="default: the first free one from 8050")
    parser.add_argument("--no-browser", action="store_true", help="only print the link")
    parser.add_argument(
        "--lessons", action="append", default=[], metavar="DIR", help="a folder of more lessons"
    )
    parser.add_argument("--version", action="version", version=f"passlens {version('passlens')}")


def run(args: Namespace) -> int:
    gc.disable()  # Until the app is ready: starting makes many objects and hardly any garbage.
    try:
        server, building = _start(args)
    except BaseException:
        gc.enable()
        raise
    with suppress(KeyboardInterrupt):
        serving = server.start(on_ready=_resume_collecting)
        while serving.is_alive():
            _wait_for(building, 1)  # On Windows, Ctrl-C does not end a wait that has no time limit.
            serving.join(1 if building.done() else 0)
    return DONE


def _resume_collecting() -> None:
    gc.freeze()  # Modules and named graphs live for ever, so no collection need walk them.
    gc.set_threshold(20_000, 10, 20)
    gc.enable()


def _start(args: Namespace) -> "tuple[Server, Future[None]]":
    warm_up()  # First, so that the layout worker starts on another core while the graph is read.
    from ..components.shell.server import Server
    from ..components.shell.workspace import Workspace

    for folder in args.lessons:
        if not Path(folder).is_dir():
            raise PasslensError(f"{folder} is not a folder of lessons")
    workspace = Workspace(args.plugin, args.lessons, " ".join(args.passes))
    workspace.plugin_version()
    for plugin in workspace.plugins:
        if not plugin.path.is_file():
            raise PasslensError(plugin.error)
        if plugin.error:
            complain(f"{plugin.error}; it will be loaded again when saved")
    parse_pipeline(args.passes)
    workspace.files.parse_named(args.files)
    building = _in_background(workspace.files.build_named)
    _wait_for(building, _PATIENCE_SECONDS)

    server = Server(workspace, args.host, args.port)
    sys.setswitchinterval(0.001)  # A key press needs the interpreter many times while a long pass runs.
    _stop_cleanly_on("SIGTERM", "SIGHUP")
    say(f"passlens is at {server.url} (Ctrl-C stops it)")
    sys.stdout.flush()
    if not args.no_browser:
        threading.Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
    return server, building


def _in_background(work: Callable[[], None]) -> "Future[None]":
    """Unlike an executor's thread, this one does not hold up Ctrl-C."""
    future: Future[None] = Future()

    def run_work() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run_work, daemon=True).start()
    return future


def _wait_for(work: "Future[None]", seconds: float) -> None:
    """Raises what the work raised."""
    if wait([work], seconds).done:
        work.result()


def _stop_cleanly_on(*names: str) -> None:
    """As on Ctrl-C, so that uploads are removed. A signal that is ignored, as under nohup, stays so."""
    for number in (getattr(signal, name) for name in names if hasattr(signal, name)):
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
