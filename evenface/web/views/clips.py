"""Clips: every clip of a run, with its score, its crops and its measurements."""

from __future__ import annotations

from contextlib import suppress
from io import BytesIO
from pathlib import Path

from flask import Blueprint, Response, abort, render_template, request, send_file, url_for

from detectors.video.formats import is_of_pictures, is_sound, is_video
from evenface.publishing.review.clips import MediaLinks, caption_crops, name_measurement
from evenface.web.background import Pending
from evenface.web.clip_query import ORDERS, ORDERS_BY_MEASUREMENT, ClipQuery
from evenface.web.media_previews import PLAYS_AS_IT_IS
from evenface.web.opened_run import OpenedRun, Rows
from evenface.web.responses import Paging
from evenface.web.site import current_site

pages = Blueprint("clips", __name__, url_prefix="/clips")

CARDS_ON_A_PAGE = 12
ROWS_ON_A_PAGE = 100


@pages.get("")
def show() -> str:
    opened = current_site().open_run()
    rows = opened.rows()
    if (clips := rows.clips) is None:
        return render_template("clips.html", opened=opened, clips=None)
    query = ClipQuery(clips, opened.bare.numbered, request.args)
    found = query.list_rows()
    are_cards = rows.has_files and request.args.get("view") != "table"
    paging = Paging(len(found), CARDS_ON_A_PAGE if are_cards else ROWS_ON_A_PAGE)
    shown = [clips.describe(row, query.detector) for row in found[paging.part].tolist()]
    files = {clip.row: _find_clip(rows, clip.row) for clip in shown} if are_cards else {}
    has_faces = any(path and not is_sound(path) for path in files.values())
    caption = _caption_crops(opened, query.detector) if has_faces else ""
    return render_template(
        "clips.html",
        opened=opened,
        clips=clips,
        query=query,
        shown=shown,
        paging=paging,
        has_files=rows.has_files,
        links={row: _link(path, row, query.detector, caption) for row, path in files.items()},
        is_loading=has_faces and not caption,
        orders=ORDERS | (ORDERS_BY_MEASUREMENT if query.measurement else {}),
        measurement=name_measurement(query.measurement) if query.measurement else "",
    )


def _caption_crops(opened: OpenedRun, detector: str) -> str:
    """Give no caption until it is known whose crops they are."""
    with suppress(Pending):
        own = opened.list_own_crops(current_site().media)
        return caption_crops(detector, are_its_own=detector in own)
    return ""


def _link(path: Path | None, row: int, detector: str, caption: str) -> MediaLinks:
    if path is None:
        return MediaLinks(missing="Its file is not here.")
    played = url_for("clips.play", row=row)
    if is_sound(path):
        return MediaLinks(sound=played)
    return MediaLinks(
        poster=url_for("clips.poster", row=row),
        video=None if is_of_pictures(path) and path.is_file() else played,
        crops=url_for("clips.crops", row=row, detector=detector) if caption else None,
        crops_caption=caption,
    )


def _find_clip(rows: Rows, row: int) -> Path | None:
    """A stranger's table may list any file, or a link to one, as a clip."""
    path = rows.find_file(row)
    is_clip = path and (path.is_dir() or is_video(path) or is_sound(path))
    return path if is_clip else None


def _require_clip(row: int) -> Path:
    rows = current_site().open_run(patiently=True).rows(patiently=True)
    return _find_clip(rows, row) or abort(404)


@pages.get("/<int:row>/poster")
def poster(row: int) -> Response:
    picture = current_site().media.make_poster(_require_clip(row)) or abort(404)
    return Response(picture, mimetype="image/jpeg")


@pages.get("/<int:row>/crops")
def crops(row: int) -> Response:
    site, path = current_site(), _require_clip(row)
    opened, detector = site.open_run(patiently=True), request.args["detector"]
    if detector not in opened.record.detector_names:
        abort(404)
    picture = site.media.make_crops(path, opened.run.folder, detector) or abort(404)
    return Response(picture, mimetype="image/jpeg")


@pages.get("/<int:row>/play")
def play(row: int) -> Response:
    path = _require_clip(row)
    preview = current_site().media.make_preview(path) or abort(404)
    content = path.absolute() if preview == PLAYS_AS_IT_IS else BytesIO(preview)
    return send_file(content, "audio/mp4" if is_sound(path) else "video/mp4", conditional=True)
