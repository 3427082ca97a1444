"""Who may talk to the server.

On loopback, the Host header must be a loopback name, which defeats DNS rebinding. On any other address,
a token is needed: first in the link, then in a cookie. Either way, no other site's page may post.
"""

import hashlib
import ipaddress
import secrets
from urllib.parse import urlencode, urlsplit

from flask import Flask, Response, redirect, request
from werkzeug.wrappers import Response as BaseResponse


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def install_guard(server: Flask, token: str | None) -> None:
    @server.before_request
    def check() -> BaseResponse | None:
        if request.method not in ("GET", "HEAD") and not _is_same_origin():
            return _refuse("This request came from another site.")
        if token:
            return _check_token(token)
        if not is_loopback(_split(f"//{request.host}")[0]):
            return _refuse("This server answers only to localhost. To serve others, start it with --host.")
        return None

    @server.after_request
    def harden(response: Response) -> Response:
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Referrer-Policy"] = "same-origin"
        return response


def _split(url: str) -> tuple[str, str]:
    try:
        parts = urlsplit(url)
    except ValueError:
        return "", ""
    return parts.hostname or "", parts.netloc


def _is_same_origin() -> bool:
    """Browsers send these headers, and pages cannot forge them. A proxy may have rewritten Host."""
    if site := request.headers.get("Sec-Fetch-Site"):
        return site in ("same-origin", "none")
    origin = request.headers.get("Origin")
    return origin is None or _split(origin)[1] in (request.host, request.headers.get("X-Forwarded-Host"))


def _check_token(token: str) -> BaseResponse | None:
    # Cookies ignore ports, so two servers on one machine need two names.
    cookie = f"passlens-{hashlib.sha256(token.encode()).hexdigest()[:8]}"

    def matches(offered: str) -> bool:
        return secrets.compare_digest(offered.encode(), token.encode())

    if request.method == "GET" and matches(request.args.get("token", "")):
        response = redirect("?" + urlencode([item for item in request.args.items() if item[0] != "token"]))
        response.set_cookie(cookie, token, httponly=True, samesite="Lax")
        return response
    if matches(request.cookies.get(cookie, "")):
        return None
    return _refuse("This server needs its token. Open the link that it printed when it started.")


def _refuse(reason: str) -> Response:
    return Response(reason + "\n", 403, mimetype="text/plain")
