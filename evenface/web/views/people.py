"""People: merging and splitting the people that face matching has estimated."""

from __future__ import annotations

from collections.abc import Sequence

from flask import Blueprint, Response, abort, render_template, request
from flask.typing import ResponseReturnValue

from evenface.errors import InputError
from evenface.people.matching.decisions import as_decided
from evenface.web.agreement import draft_agreement
from evenface.web.responses import Paging, go_back
from evenface.web.roster import Roster
from evenface.web.site import current_site
from evenface.workspace import layout
from evenface.workspace.face_index import read_face_index

pages = Blueprint("people", __name__, url_prefix="/people")

ON_A_PAGE = {"pairs": 12, "everyone": 20, "person": 60, "unmatched": 60, "decisions": 24}


@pages.get("", defaults={"part": "pairs"})
@pages.get("/<any(everyone, person, unmatched, decisions):part>")
def show(part: str) -> str:
    site = current_site()
    config = site.read_config() if site.is_workspace else None
    common = {
        "config": config,
        "agreement": config and draft_agreement(site.folder, config, "match"),
    }
    is_off = config is not None and config.matching is None
    if (roster := site.roster()) is None or is_off:
        was_matched = not is_off and (site.matching_folder / layout.PAIRS).is_file()
        return render_template("no_people.html", **common, was_matched=was_matched)
    decisions = roster.decisions.read()
    listed = decisions[::-1] if part == "decisions" else _list_part(roster, part)
    paging = Paging(len(listed), ON_A_PAGE[part])
    marked = request.args.get("marked", "")
    return render_template(
        "people.html",
        **common,
        part=part,
        roster=roster,
        shown=listed[paging.part],
        paging=paging,
        decisions=decisions,
        answers={
            pair: each.same for each in decisions for pair in _both_ways(each.first, each.second)
        },
        decided_clips={clip for each in decisions for clip in each.pair},
        is_outdated=as_decided(decisions) != roster.decided,
        marked=marked if marked in roster.faces.index else "",
    )


def _list_part(roster: Roster, part: str) -> Sequence[object]:
    if part == "pairs":
        return roster.doubts.to_dict("records")
    if part == "everyone":
        return roster.search(request.args.get("search", ""))
    return roster.unmatched if part == "unmatched" else roster.list_clips(request.args["id"])


def _both_ways(first: str, second: str) -> list[tuple[str, str]]:
    return [(first, second), (second, first)]


@pages.post("/decide")
def decide() -> ResponseReturnValue:
    first, second, answer = (request.form[name] for name in ("first", "second", "same"))
    if answer:
        _require_roster().decisions.decide(first, second, same=answer == "yes")
    else:
        _require_roster().decisions.withdraw(first, second)
    return go_back("people.show")


def _require_roster() -> Roster:
    if roster := current_site().roster(patiently=True):
        return roster
    raise InputError("The faces have been purged. Match them again, and then decide.")


@pages.get("/face")
def face() -> Response:
    with read_face_index(current_site().matching_folder) as index:
        picture = index and index.read_thumbnail(request.args["clip"])
    return Response(picture or abort(404), mimetype="image/jpeg")
