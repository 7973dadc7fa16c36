"""Run: starting, watching and stopping the audit, and any other long work."""

from __future__ import annotations

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from evenface.web.agreement import draft_agreement, list_downloads
from evenface.web.jobs.state import Work
from evenface.web.responses import go_back, start_if_agreed
from evenface.web.site import current_site

pages = Blueprint("running", __name__, url_prefix="/run")

DEFAULT_PORT = 8080


@pages.get("")
def show() -> str:
    site = current_site()
    config = site.read_config() if site.is_workspace else None
    return render_template(
        "running.html",
        config=config,
        job=site.jobs.read("run"),
        agreement=config and draft_agreement(site.folder, config, "run"),
        downloads=list(list_downloads(config)) if config else [],
    )


@pages.post("/start")
def start_audit() -> ResponseReturnValue:
    start_if_agreed("run", resend="resend" in request.form, rescore="rescore" in request.form)
    return redirect(url_for("running.show"), 303)


@pages.post("/start/<any(timing, match, push, pull):work>")
def start(work: Work) -> ResponseReturnValue:
    start_if_agreed(work)
    return go_back("running.show")


@pages.post("/start/serve")
def start_label_studio() -> ResponseReturnValue:
    start_if_agreed("serve", port=request.form.get("port", DEFAULT_PORT, int))
    return go_back("labels.show")


@pages.post("/stop/<any(run, timing, match, report, push, pull, serve):work>")
def stop(work: Work) -> ResponseReturnValue:
    current_site().jobs.stop(work)
    return go_back("running.show")
