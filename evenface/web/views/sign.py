"""Sign: the statements, the questions of the datasheet and the model cards, and the sign-off."""

from __future__ import annotations

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from audit.documents.statements import make_finding_key
from datasheets.questions import SECTIONS
from evenface.publishing.rendering import statements_are_newer
from evenface.web import signing
from evenface.web.responses import go_back, start_documents
from evenface.web.site import current_site
from evenface.workspace.layout import statements_path
from model_cards.questions import QUESTIONS, collect_answers

pages = Blueprint("sign", __name__, url_prefix="/sign")


@pages.get("")
def show() -> str:
    opened = current_site().open_run()
    context, names = opened.read_context(), opened.record.detector_names
    return render_template(
        "sign.html",
        opened=opened,
        context=context,
        findings={make_finding_key(gap.item.row): gap for gap in opened.bare.numbered},
        known={name: collect_answers(opened.bare, name) for name in names},
        answered={name: len(collect_answers(context, name)) for name in names},
        fingerprint=signing.fingerprint(context),
        is_stale=statements_are_newer(opened.run),
        path=statements_path(opened.run.folder),
        SECTIONS=SECTIONS,
        QUESTIONS=QUESTIONS,
    )


@pages.post("/answer")
def answer() -> ResponseReturnValue:
    form, run = request.form, current_site().open_run(patiently=True).run
    shown = None if "overwrite" in form else form["was"]
    signing.save_answer(run, form.getlist("key"), form["value"], shown)
    return go_back("sign.show")


@pages.post("")
def sign() -> ResponseReturnValue:
    form, run = request.form, current_site().open_run(patiently=True).run
    signing.sign_off(run, form["name"], form["seen"], owns_to_blanks="blanks" in form)
    start_documents(run)
    return go_back("sign.show")


@pages.post("/withdraw")
def withdraw() -> ResponseReturnValue:
    run = current_site().open_run(patiently=True).run
    signing.withdraw_sign_off(run)
    start_documents(run)
    return go_back("sign.show")
