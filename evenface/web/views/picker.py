"""Picking a folder or a table. Only the folder that was opened can be browsed."""

from __future__ import annotations

from pathlib import Path

from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from evenface.errors import InputError
from evenface.web.setup.sources import Listing, Source, choose_source, keep_upload, list_folder
from evenface.web.site import current_site

pages = Blueprint(
    "picker", __name__, url_prefix="/pick/<any(videos, scores, manifest, people):source>"
)


@pages.get("")
def show(source: Source) -> str:
    site = current_site()
    root = site.folder
    folder = (root / request.args.get("at", "")).resolve()
    if not folder.is_relative_to(root):
        abort(404)
    listing = list_folder(folder) if folder.is_dir() else Listing([], [], 0, 0)
    inner = {name: _count_clips(folder / name) for name in listing.folders}
    return render_template(
        "picker.html",
        source=source,
        at=folder.relative_to(root),
        listing=listing,
        inner=inner,
        has_scores=site.is_workspace and site.read_config().scores is not None,
    )


def _count_clips(folder: Path) -> int:
    try:
        return list_folder(folder).clips
    except PermissionError:
        return 0


@pages.post("")
def choose(source: Source) -> ResponseReturnValue:
    site = current_site()
    if site.is_output:
        raise InputError("This folder holds a result. Open another one for a new audit.")
    if source in ("manifest", "people") and not site.is_workspace:
        raise InputError("First choose the clips or the scores, under Set up.")
    if upload := request.files.get("upload"):
        path = keep_upload(site.folder, upload.filename or "", upload.stream)
    elif typed := request.form.get("path", "").strip().strip("\"'"):  # As a file manager copies it.
        path = site.folder / Path(typed).expanduser()
    else:
        raise InputError("Choose a file, or type a path.")
    choose_source(site.folder, source, path)
    return redirect(url_for("setup.show"), 303)
