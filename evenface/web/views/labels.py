"""People's labels: following the annotators' work in Label Studio, and settling their disputes."""

from __future__ import annotations

from flask import Blueprint, Response, abort, render_template, request, send_file, url_for
from flask.typing import ResponseReturnValue

from audit.documents.text.formatting import format_number
from evenface.errors import InputError
from evenface.web.agreement import draft_agreement
from evenface.web.responses import Paging, go_back
from evenface.web.site import current_site
from evenface.workflows.label import label_resolve, label_withdraw
from evenface.workspace.label_home import find_labelling_home
from evenface.workspace.owned import OwnedFolder
from labeling.files import CLIP, STRIP

pages = Blueprint("labels", __name__, url_prefix="/people/labels")

PEOPLE_ON_A_PAGE = 10


@pages.get("")
def show() -> str:
    site = current_site()
    if not site.is_workspace:
        return render_template("labels.html", config=None)
    config, votes = site.read_config(), site.votes()
    paging = Paging(len(votes.disputes.people) if votes else 0, PEOPLE_ON_A_PAGE)
    return render_template(
        "labels.html",
        config=config,
        votes=votes,
        paging=paging,
        media=url_for("labels.show") + "/media",
        to_push=draft_agreement(site.folder, config, "push"),
        to_pull=draft_agreement(site.folder, config, "pull"),
        format_number=format_number,
    )


@pages.post("")
def settle() -> ResponseReturnValue:
    site, code = current_site(), request.form["code"]
    votes = site.votes(patiently=True)
    person = votes and votes.people.get(code)
    if not person:
        raise InputError("Nobody has voted on this person any longer. Reload the page.")
    if value := request.form["value"]:
        label_resolve(person, request.form["attribute"], value, workspace=site.folder)
    else:
        label_withdraw(person, request.form["attribute"], workspace=site.folder)
    return go_back("labels.show")


@pages.get("/media/<code>/<name>")
def media(code: str, name: str) -> Response:
    site = current_site()
    if not code.isalnum() or name not in (STRIP, CLIP):
        abort(404)
    within = (find_labelling_home(site.folder).media / code / name).relative_to(site.folder)
    path = OwnedFolder(site.folder).to_read(within.as_posix())
    return send_file(path, conditional=True) if path.is_file() else abort(404)
