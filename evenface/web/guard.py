"""Keeping the app private. Other users of the machine, and other sites, can reach its port."""

from __future__ import annotations

import re
import secrets
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from werkzeug import Request, Response
from werkzeug.utils import redirect

# Any port, since a tunnel may give it another. A site that rebinds its name keeps that name.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")

_HEADERS = {
    # Faces must not outlive `purge` in the browser's cache.
    "Cache-Control": "no-store",
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; connect-src "
        "'self'; img-src 'self' data:; media-src 'self'; form-action 'self'; base-uri 'none'; "
        "frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """Passes on only the requests under its token.

    The token is in the path, since a cookie would be sent to every other port of the machine too.
    """

    def __init__(self, app: WSGIApplication) -> None:
        self._app = app
        self.token = secrets.token_urlsafe(24)
        self._tickets: dict[str, str] = {}

    def make_ticket(self, address: str) -> str:
        """Make a path that leads to this address once."""
        ticket = secrets.token_urlsafe(24)
        self._tickets[ticket] = address
        return ticket

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        response = self._turn_away(Request(environ)) or self._pass_on(environ)
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        return response(environ, start_response)

    def _turn_away(self, request: Request) -> Response | None:
        host = request.headers.get("Host", "")
        if not _OWN_HOST.fullmatch(host):
            return Response("Evenface answers only at 127.0.0.1 and localhost.", 403)
        if request.headers.get("Origin", f"http://{host}") != f"http://{host}":
            return Response("Nothing was done, since another site sent this.", 403)
        first = request.environ["PATH_INFO"].removeprefix("/").partition("/")[0]
        if address := self._tickets.pop(first, None):
            return redirect(address, 303)
        if not secrets.compare_digest(first.encode(), self.token.encode()):
            return Response("Open the address that `evenface open` printed last.", 403)
        return None

    def _pass_on(self, environ: WSGIEnvironment) -> Response:
        root = f"/{self.token}"
        inside = {"SCRIPT_NAME": root, "PATH_INFO": environ["PATH_INFO"].removeprefix(root)}
        return Response.from_app(self._app, environ | inside)
