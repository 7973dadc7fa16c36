"""The Flask app: its parts, what every page is given, and what becomes of errors."""

from __future__ import annotations

import traceback
from collections.abc import Callable
from functools import partial
from typing import Any

from flask import Flask, Response, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from jinja2 import ChoiceLoader, PackageLoader
from werkzeug.exceptions import HTTPException

from audit.documents.formats.html import render_block_style
from audit.documents.text.formatting import humanize
from audit.errors import AuditError
from audit.text import reveal_controls
from detectors.errors import DetectorError
from evenface.arguments import format_command
from evenface.errors import InputError
from evenface.pages import environment
from evenface.readers.formats.limits import MOST_BYTES
from evenface.web.background import Pending
from evenface.web.jobs.work import TASKS
from evenface.web.messages import as_answer, in_app_words
from evenface.web.responses import link_here
from evenface.web.signing import ChangedElsewhere
from evenface.web.site import NoRun, Site, current_site
from evenface.web.views import clips, labels, people, picker, results, running, setup, sign
from labeling.errors import LabelingError

_OF_ONE_RUN = ("results", "clips", "sign")
_FILTERS: dict[str, Callable[..., object]] = {
    "as_answer": as_answer,
    "as_options": lambda values: [(each, each) for each in values],
    "humanize": humanize,
}
_GLOBALS = {"link_here": link_here, "format_command": format_command, "TASKS": TASKS}


def create_app(site: Site) -> Flask:
    app = Flask("evenface.web")
    app.config.update(MAX_CONTENT_LENGTH=MOST_BYTES)
    app.extensions["evenface"] = site
    loader = ChoiceLoader([PackageLoader("evenface.web"), environment.LOADER])
    app.jinja_options = environment.OPTIONS | {"loader": loader, "finalize": _make_showable}
    app.jinja_env.filters |= environment.FILTERS | _FILTERS
    app.jinja_env.filters["app_words"] = partial(in_app_words, site.folder)
    app.jinja_env.globals |= _GLOBALS | {"site": site}
    for part in (setup, picker, running, results, clips, people, labels, sign):
        app.register_blueprint(part.pages)
    app.add_url_rule("/", "home", _show_home)
    app.add_url_rule("/style.css", "style", _send_style)
    app.url_defaults(_keep_the_run)
    app.register_error_handler(Exception, _explain)
    return app


def _make_showable(value: object) -> object:
    """A file's name may hold control characters, or bytes that are no UTF-8."""
    return reveal_controls(value) if type(value) is str else value


def _show_home() -> ResponseReturnValue:
    site = current_site()
    if any(job.work == "run" for job in site.jobs.list_active()):
        return redirect(url_for("running.show"))
    if site.list_runs():
        return redirect(url_for("results.report"))
    return redirect(url_for("people.show" if site.is_output else "setup.show"))


def _send_style() -> Response:
    own = render_template("app.css")
    style = f"{environment.read_source('style.css')}.document {{\n{render_block_style()}}}\n{own}"
    return Response(style, mimetype="text/css")


def _keep_the_run(endpoint: str, values: dict[str, Any]) -> None:
    if endpoint.partition(".")[0] in _OF_ONE_RUN and "run" in g:
        values.setdefault("run", g.run)


def _explain(error: Exception) -> ResponseReturnValue:
    if isinstance(error, Pending) and request.method == "GET":
        return render_template("busy.html", activity=str(error)), 202
    if isinstance(error, NoRun):
        return render_template("no_run.html"), 200 if request.method == "GET" else 404
    message, status = _word_error(error)
    return render_template("problem.html", message=message), status


def _word_error(error: Exception) -> tuple[str, int]:
    if isinstance(error, ChangedElsewhere):
        return str(error), 412
    if isinstance(error, InputError | AuditError | DetectorError | LabelingError):
        return str(error), 400
    if isinstance(error, OSError):
        return f"{error}. Check the path, its permissions and the disk's space.", 500
    if isinstance(error, Pending):
        return "The files changed meanwhile. Try again.", 409
    if isinstance(error, HTTPException):
        known = {404: "There is no such page or file here.", 413: "That is too large."}
        return known.get(error.code or 0, f"{error.name}."), error.code or 500
    traceback.print_exception(error)
    return "Evenface failed unexpectedly. The terminal that started it says where.", 500
