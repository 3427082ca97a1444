"""The app inside something else: a notebook, or a WSGI server."""

import atexit
import html
import secrets
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from flask import Flask

from ..formats.loading import load
from ..graph import Graph, PasslensError
from ..passes.engine.specs import parse_pipeline
from .shell.application import Application
from .shell.server import Server
from .shell.workspace import Workspace

_GRAPHS_KEPT = 32


@dataclass(frozen=True)
class Shown:
    """The app, open on a graph. A notebook displays it; elsewhere, open `url` in a browser."""

    url: str
    height: int

    def _repr_html_(self) -> str:
        source = html.escape(self.url)
        return f'<iframe title="passlens" src="{source}" width="100%" height="{self.height:d}"></iframe>'


def show(graph: Any, passes: str | Iterable[str] = (), *, height: int = 640) -> Shown:
    """Serve a graph, or anything that `load` takes, from this process for as long as it lives."""
    state = {"passes": " ".join(map(str, parse_pipeline(passes))), "stage": "start"}
    server, key = _background_server(), secrets.token_hex(12)
    kept = server.workspace.files.in_memory
    kept[key] = graph.fork() if isinstance(graph, Graph) else load(graph)
    while len(kept) > _GRAPHS_KEPT:
        del kept[next(iter(kept))]
    return Shown(f"{server.url}?{urlencode({'graph': f'python:{key}', **state, 'right': 1})}", height)


@cache
def _background_server() -> Server:
    server = Server(Workspace(), port=0)
    server.start()
    return server


def wsgi_app(
    files: Iterable[str | Path] = (),
    *,
    token: str | None = None,
    prefix: str = "/",
    plugins: Iterable[str | Path] = (),
    lessons: Iterable[str | Path] = (),
) -> Flask:
    """The app for any WSGI server, in one process with several threads.

    Without a `token` it answers only to localhost. `prefix` is the path at which it is served.
    """
    if not prefix.startswith("/"):
        raise PasslensError(f"the prefix must start with a slash, unlike `{prefix}`")
    workspace = Workspace(plugins, lessons)
    workspace.plugin_version()
    workspace.files.add_named(files)
    atexit.register(workspace.files.close)
    application = Application(workspace, token=token, prefix=prefix.rstrip("/") + "/")
    application.dash()
    return application.flask
