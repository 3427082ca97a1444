"""Assembles the app: the page, its assets and its routes, in front of Dash.

Importing Dash and Mantine takes longer than drawing most graphs. So nothing here imports them. The page is
sent in two parts: the first draws the pictures, and the second, once Dash is loaded, brings the panels.
"""

import json
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from flask import Flask, Response, abort, current_app, request, send_from_directory
from werkzeug.exceptions import HTTPException

from ...graph import Cancelled, PasslensError
from ...graph.wording import printable
from ..routes import pictures, progress  # noqa: F401
from . import document, extensions
from .activity import WARM_UP, tracked
from .files import LostUpload
from .guard import install_guard
from .mantine import import_mantine
from .view import View
from .workspace import Workspace

_ROUTES_WITHOUT_DASH = ("pictures", "progress", "cancel")
_HEAD_START_SECONDS = 5
_HANDOVER_SECONDS = 1


class Application:
    def __init__(self, workspace: Workspace, *, token: str | None = None, prefix: str = "/") -> None:
        """`prefix` is the path at which browsers reach it."""
        self._workspace, self._prefix = workspace, prefix
        self._dash: Flask | None = None
        self._loading_dash = threading.Lock()
        self._no_page_waits = threading.Event()
        """Clear from when a page is sent until it has its first pictures."""
        self._no_page_waits.set()
        self.flask = Flask(__name__, static_folder=None)
        self.flask.extensions["passlens"] = workspace
        install_guard(self.flask, token)
        self.flask.add_url_rule(prefix, "page", self._page)
        self.flask.add_url_rule(f"{prefix}assets/<path:name>", "asset", _asset)
        self.flask.add_url_rule(f"{prefix}api/<name>", "api", self._api, methods=["POST"])
        self.flask.add_url_rule(f"{prefix}_<path:_>", "dash", lambda _: self.dash(), methods=["GET", "POST"])

    def dash(self) -> Flask:
        with self._loading_dash:
            if self._dash is None:
                import_mantine()
                from .dash_app import build_dash

                self._dash = build_dash(self._workspace, self._prefix)
            return self._dash

    def warm_up(self) -> None:
        """Draw the first pictures while the browser starts, and then load Dash, which would slow them."""
        is_drawn = threading.Event()
        with self._loading_dash:
            threading.Thread(target=self._draw_first_pictures, args=[is_drawn], daemon=True).start()
            is_drawn.wait(_HEAD_START_SECONDS)
        self.dash()
        is_drawn.wait()

    def _draw_first_pictures(self, is_drawn: threading.Event) -> None:
        # The browser gets any error when it asks.
        with suppress(Exception, Cancelled), self.flask.app_context(), tracked(WARM_UP):
            try:
                pictures.pictures(View({}))
                self._no_page_waits.wait(_HANDOVER_SECONDS)
            finally:
                is_drawn.set()
            pictures.panes(View({}))  # With `check`, whose framework then starts while Dash loads.

    def _page(self) -> Response:
        environ = dict(request.environ)
        self._no_page_waits.clear()

        def parts() -> Iterator[str | bytes]:
            yield document.beginning()
            try:
                end = Response.from_app(self.dash(), environ).get_data()
            except Exception as error:  # The status has been sent, so only the page itself can say so.
                self.flask.logger.exception("Loading Dash failed")
                end = document.failed_end(error)
            yield end

        return Response(parts(), mimetype="text/html")  # pyright: ignore[reportArgumentType]

    def _api(self, name: str) -> Response:
        if name not in _ROUTES_WITHOUT_DASH:
            self.dash()  # Loading it registers the other routes.
        answer = _answer(name)
        if name == "pictures":
            answer.call_on_close(self._no_page_waits.set)
        return answer


def _asset(name: str) -> Response:
    # Some systems map .js to plain text, which a browser refuses to run as a module.
    mimetype = "text/javascript" if name.endswith((".js", ".mjs")) else None
    return send_from_directory(document.ASSETS, name, mimetype=mimetype)


def _answer(name: str) -> Response:
    """Every route takes the page's state, as JSON or, beside an upload, in the query."""
    handle = extensions.routes.get(name) or abort(404)
    try:
        state = request.get_json(silent=True) if request.is_json else dict(request.args)
        view = View(state if isinstance(state, dict) else abort(400))
        with tracked(view["_ticket"]), view.workspace.traffic.request():
            result = handle(view)
    except LostUpload as error:
        result = {"error": str(error), "lost": f"file:{error.key}"}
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
