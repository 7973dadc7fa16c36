"""Results: the report, a threshold to move, a comparison of runs, and the documents."""

from __future__ import annotations

import math
from dataclasses import asdict
from functools import partial
from typing import get_args

from flask import Blueprint, Response, abort, g, render_template, request, send_file, url_for
from flask.typing import ResponseReturnValue

from audit.documents.blocks import Picture, PlotKind, Section
from audit.documents.formats.html import render_blocks
from audit.documents.report.follow_ups import show_changes
from audit.documents.text.follow_ups import summarise_comparison
from audit.text import reveal_controls
from evenface.errors import InputError
from evenface.publishing.rendering import statements_are_newer
from evenface.web.background import stamp_files
from evenface.web.downloads import list_downloads
from evenface.web.exploring import Explorer
from evenface.web.responses import go_back, start_documents
from evenface.web.site import current_site
from evenface.workflows.compare import compare
from evenface.workspace import layout
from evenface.workspace.owned import OwnedFolder

pages = Blueprint("results", __name__, url_prefix="/results")


@pages.get("")
def report() -> str:
    opened = current_site().open_run()
    document = opened.report(f"{url_for('clips.show')}&finding=")
    body = reveal_controls(render_blocks(document.blocks, _locate))
    return render_template("report.html", opened=opened, document=document, body=body)


def _locate(picture: Picture) -> str:
    return url_for("results.figure", **asdict(picture) | {"description": None})


@pages.get("/figure")
def figure() -> Response:
    given = request.args
    plot = next((each for each in get_args(PlotKind) if each == given["plot"]), None) or abort(404)
    picture = Picture(
        plot, "", given.get("detector"), given.get("attribute"), given.get("finding", 1, int)
    )
    drawn = current_site().open_run(patiently=True).draw(picture)
    return Response(drawn, mimetype="image/svg+xml")


@pages.get("/threshold")
def threshold() -> str:
    opened = current_site().open_run()
    names = [each.name for each in opened.record.detectors if each.score_kind != "decision"]
    if not names:
        return render_template("threshold.html", opened=opened, explorer=None)
    name = next((each for each in names if each == request.args.get("detector")), names[0])
    explorer = opened.explorer(name)
    chosen = _read_threshold(explorer, is_typed=not opened.record.overview.reduction)
    return render_template(
        "threshold.html",
        opened=opened,
        names=names,
        name=name,
        explorer=explorer,
        threshold=chosen,
        lines=explorer.tabulate(chosen),
    )


def _read_threshold(explorer: Explorer, *, is_typed: bool) -> float:
    """A large log's scores lie in bins, so only the slider's thresholds are exact for it."""
    typed = request.args.get("threshold", math.nan, float)
    if is_typed and math.isfinite(typed):
        return min(max(typed, explorer.ends[0]), explorer.ends[1])
    stop = request.args.get("stop", -1, int)
    return explorer.stops[stop] if 0 <= stop < len(explorer.stops) else explorer.audited


@pages.get("/compare")
def comparison() -> str:
    site = current_site()
    opened, runs = site.open_run(), site.list_runs()
    earlier = list(runs)[: list(runs).index(g.run)]
    if not earlier:
        return render_template("compare.html", opened=opened, earlier=[])
    name = next((each for each in earlier if each == request.args.get("with")), earlier[-1])
    folders = runs[name], opened.run.folder
    key = stamp_files(*(each / layout.RECORD for each in folders))
    found = site.comparisons.get(key, partial(compare, *folders, report=False))
    sections = [
        Section(each, show_changes(opened.bare, found, each, "folded"))
        for each in opened.record.detector_names
    ]
    blocks = opened.bare.make_document("", sections).prepare("screen").blocks
    body = reveal_controls(render_blocks(blocks, _locate))
    return render_template(
        "compare.html",
        opened=opened,
        earlier=earlier,
        name=name,
        folders=folders,
        summary=summarise_comparison(found, opened.record.nouns),
        body=body,
    )


@pages.get("/documents")
def documents() -> str:
    opened = current_site().open_run()
    return render_template(
        "documents.html",
        opened=opened,
        context=opened.read_context(),
        downloads=list_downloads(opened.run),
        is_stale=statements_are_newer(opened.run),
    )


@pages.post("/documents")
def write_documents() -> ResponseReturnValue:
    start_documents(current_site().open_run(patiently=True).run)
    return go_back("results.documents")


@pages.get("/documents/<path:name>")
def download(name: str) -> Response:
    """Always as an attachment, since a stranger's page must not run at the app's address."""
    run = current_site().open_run(patiently=True).run
    if not any(name in each.files.values() for each in list_downloads(run)):
        abort(404)
    path = OwnedFolder(run.folder).to_read(name)
    if not path.is_file():
        raise InputError(f"{name} is gone. Write the documents again.")
    return send_file(path.absolute(), as_attachment=True, max_age=None)
