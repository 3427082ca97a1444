"""Assembles the app."""

import importlib
import json
import pkgutil
from pathlib import Path
from typing import Any
from urllib.parse import quote

import dash
from flask import Flask, Response, abort, current_app, request
from werkzeug.exceptions import HTTPException

from ...graph import Cancelled, PasslensError
from ...graph.wording import printable
from . import extensions
from .activity import tracked
from .callbacks import connect
from .guard import install_guard
from .layout import page
from .view import View
from .workspace import Workspace

_COMPONENTS = Path(__file__).parent.parent
_ASSETS = _COMPONENTS.parent / "assets"
_PACKAGE = __name__.rsplit(".", 2)[0]

_INDEX = """<!DOCTYPE html>
<html lang="en">
<head>{%metas%}<title>{%title%}</title>{%css%}{%links%}</head>
<body>{%app_entry%}<div hidden>{%config%}{%scripts%}{%renderer%}</div></body>
</html>"""


def _icon() -> str:
    """Inline, because Chromium asks for a linked icon again at every change of URL."""
    svg = (_ASSETS / "icon.svg").read_text("utf-8")
    return f'<link rel="icon" href="data:image/svg+xml,{quote(svg)}">'


def _preloads() -> str:
    """Otherwise the browser would find the first picture's modules one level of imports at a time."""
    modules = (file for folder in ("shell", "canvas") for file in sorted((_ASSETS / folder).glob("*.js")))
    return "".join(f'<link rel="modulepreload" href="assets/{m.parent.name}/{m.name}">' for m in modules)


def import_components() -> None:
    for module in pkgutil.walk_packages([str(_COMPONENTS)], f"{_PACKAGE}."):
        importlib.import_module(module.name)


def build_app(workspace: Workspace, *, token: str | None = None, prefix: str = "/") -> dash.Dash:
    """`prefix` is the path at which browsers reach it."""
    import_components()
    dash._dash_renderer._set_react_version("19.2.4")  # pyright: ignore[reportAttributeAccessIssue]
    server: Any = Flask(_PACKAGE, static_folder=None)
    server.extensions["passlens"] = workspace
    install_guard(server, token)
    app = dash.Dash(
        _PACKAGE,
        server=server,
        url_base_pathname=prefix,
        assets_folder=str(_ASSETS),
        assets_ignore=r"\.js$",  # Dash loads each .mjs as a module, and those import the .js files.
        index_string=_INDEX.replace("{%links%}", _icon() + _preloads()),
        title="passlens",
        update_title=None,
        suppress_callback_exceptions=True,
        add_log_handler=False,
    )
    app.layout = page()
    connect(app)
    for setup in extensions.setups:
        setup(app)
    server.add_url_rule(f"{prefix}api/<name>", "api", _answer, methods=["POST"])
    return app


def _answer(name: str) -> Response:
    """Every route takes the page's state, as JSON or, beside an upload, in the query."""
    handle = extensions.routes.get(name) or abort(404)
    try:
        state = request.get_json(silent=True) if request.is_json else dict(request.args)
        view = View(state if isinstance(state, dict) else abort(400))
        with tracked(view["_ticket"]):
            result = handle(view)
    except PasslensError as error:
        result = {"error": printable(str(error))}
    except Cancelled:
        result = {"cancelled": True}
    except HTTPException:
        raise
    except Exception as error:
        current_app.logger.exception("The route %s failed", name)
        return _json({"error": f"Internal error: {error!r}"}, 500)
    return result if isinstance(result, Response) else _json(result)


def _json(value: Any, status: int = 200) -> Response:
    return Response(json.dumps(value, separators=(",", ":")), status, mimetype="application/json")
