"""Set up. Each control changes `audit.toml` at once."""

from __future__ import annotations

import json

from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from audit.inputs.policy import LEVELS
from detectors.builtin.catalogue import BUILT_IN
from evenface.errors import InputError
from evenface.web.agreement import draft_agreement, list_downloads
from evenface.web.messages import READING_KEYS
from evenface.web.responses import go_back
from evenface.web.setup import detector_forms, edits, questions, sources
from evenface.web.setup.sheets import GROUPS, NUMBER
from evenface.web.site import current_site
from evenface.workspace import layout
from evenface.workspace.config import edit_config
from evenface.workspace.toml_edits import set_value

pages = Blueprint("setup", __name__, url_prefix="/setup")


@pages.get("")
def show() -> str:
    site = current_site()
    if not site.is_workspace:
        return render_template("welcome.html")
    survey = site.survey()
    config = survey.config
    return render_template(
        "setup.html",
        survey=survey,
        config=config,
        policy=survey.policy,
        nouns=survey.nouns,
        questions=questions,
        detector_forms=detector_forms,
        adding=detector_forms.FORMS.get(request.args.get("adding", "")),
        agreement=draft_agreement(site.folder, config, "run"),
        trial=draft_agreement(site.folder, config, "timing"),
        downloads=list(list_downloads(config)),
        toml=(site.folder / layout.CONFIG).read_text(encoding="utf-8-sig", errors="replace"),
        weights=sources.list_weights(site.folder),
        BUILT_IN=BUILT_IN,
        LEVELS=LEVELS,
        READING_KEYS=READING_KEYS,
    )


@pages.post("/set")
def set_key() -> ResponseReturnValue:
    """Set one key, which the form names together with the tables around it."""
    value = edits.parse_value(request.form["kind"], request.form.get("value", ""))
    site, key = current_site(), request.form.getlist("key")
    survey = site.survey(patiently=True) if key[:2] == ["policy", "attributes"] else None
    with edit_config(site.folder) as values:
        if survey:
            edits.state_voted_attributes(values, survey)
        set_value(values, key, value)
    return go_back("setup.show")


@pages.post("/column")
def use_column() -> ResponseReturnValue:
    site, use = current_site(), request.form["use"]
    survey = site.survey(patiently=True)
    sheets = survey.sheets
    wanted = request.form["table"], request.form["column"]
    for sheet in sheets:
        for column in sheet.columns:
            if (sheet.kind, column.name) == wanted and use in sheet.uses:
                with edit_config(site.folder) as values:
                    if use in (GROUPS, NUMBER):
                        edits.state_voted_attributes(values, survey)
                    edits.use_column(values, sheets, sheet, column, use)
                return go_back("setup.show")
    raise InputError("That column is no longer there. Reload the page.")


@pages.post("/rename")
def rename_attribute() -> ResponseReturnValue:
    site = current_site()
    sheets = site.survey(patiently=True).sheets
    with edit_config(site.folder) as values:
        edits.rename_attribute(values, sheets, request.form["old"], request.form["value"])
    return go_back("setup.show")


@pages.post("/answer")
def answer_doubt() -> ResponseReturnValue:
    with edit_config(current_site().folder) as values:
        edits.follow_choice(values, json.loads(request.form["settings"]))
    return go_back("setup.show")


@pages.post("/scores/<any(scale, threshold):key>")
def set_for_scores(key: str) -> ResponseReturnValue:
    with edit_config(current_site().folder) as values:
        edits.set_for_detector(values, key, request.form["detector"], request.form["value"])
    return go_back("setup.show")


@pages.post("/detectors")
def add_detector() -> ResponseReturnValue:
    kind = request.form["kind"]
    name = request.form.get("name", "").strip() or kind
    stated = (detector_forms.FORMS.get(kind) or abort(404)).read(request.form)
    with edit_config(current_site().folder) as values:
        if name in values.get("detectors", {}):
            raise InputError(f"There is a detector called {name} already. Give this another name.")
        is_named = name == kind and kind in BUILT_IN
        set_value(values, ["detectors", name], stated if is_named else {"kind": kind, **stated})
    return redirect(url_for("setup.show"), 303)


@pages.post("/detectors/remove")
def remove_detector() -> ResponseReturnValue:
    with edit_config(current_site().folder) as values:
        edits.remove_detector(values, request.form["name"])
    return go_back("setup.show")


@pages.post("/remove/<any(videos, manifest, people):source>")
def remove_source(source: sources.Source) -> ResponseReturnValue:
    sources.replace_source(current_site().folder, source, None)
    return go_back("setup.show")


@pages.post("/again")
def read_again() -> ResponseReturnValue:
    current_site().surveys.forget()
    return go_back("setup.show")


@pages.post("/start-over")
def start_over() -> ResponseReturnValue:
    site = current_site()
    if site.jobs.list_active():
        raise InputError("Work is under way with these settings. Wait for it, or stop it.")
    sources.start_over(site.folder)
    return redirect(url_for("setup.show"), 303)
