"""Fetching a project's answers, and writing what they come to for the auditor."""

from __future__ import annotations

import logging
from dataclasses import replace
from pathlib import Path

import pandas as pd

from evenface.errors import InputError
from evenface.readers.vote_files import with_majorities
from evenface.workspace.label_home import create_labelling_home, labelling_home
from evenface.workspace.layout import DISPUTES, LABELS, SUBJECTS
from evenface.workspace.opened import pulled_votes
from evenface.workspace.owned import OwnedFolder
from evenface.workspace.store import open_store
from evenface.workspace.tables import as_csv
from labeling.annotations import answers_in
from labeling.authors import first_authors, together, traced_authors, under_authors
from labeling.disputes import DisputesPage
from labeling.project import Project
from labeling.scheme import Scheme
from labeling.status import LabelStatus, status_of
from labeling.subjects import code_of
from labeling.votes import counted, edits_in, is_excluded

log = logging.getLogger("evenface")


def fetched_status(
    folder: Path, scheme: Scheme, project: Project, people: set[str], *, keep: bool
) -> LabelStatus:
    """Join the server's answers to the stored ones. With `keep`, store them."""
    tasks = [task for task in project.tasks() if "subject_id" in task["data"]]
    accounts, auditor = project.accounts(), project.own_account()
    ids = {code_of(person): person for person in people}
    with open_store(folder) as store:
        names = store.annotators(scheme.url or "", accounts)
        found = answers_in(tasks, names, auditor)
        found["person"] = found["person"].map(ids).fillna(found["person"]).astype("str")
        stored = store.answers()
        traced = traced_authors(found, stored, {names[account.id] for account in accounts})
        fetched = under_authors(found, store.authors({**traced, **first_authors(found)}))
        if keep:
            store.keep_answers(fetched)
        decisions = store.decisions()
    answers = together(stored, fetched)
    votes, notices = counted(answers, scheme)
    for notice in filter(None, [project.form_problem(scheme), *notices]):
        log.warning("%s", notice)
    known = {name.casefold() for name in (*names.values(), *answers["annotator"])}
    for name in scheme.exclude:
        if name.casefold() not in known:
            log.warning("No annotator is called %r. Check exclude in audit.toml.", name)
    edits = edits_in(answers[~is_excluded(answers, scheme)])
    return status_of(votes, decisions, scheme, len(tasks), project.labelling_link, edits)


def stored_status(folder: Path, scheme: Scheme) -> LabelStatus:
    """Tell what the pulled votes come to, without the server."""
    if (pulled := pulled_votes(folder, scheme)) is None:
        raise InputError("No vote has been pulled yet. Run `evenface label pull` after labelling.")
    return status_of(pulled.rows, pulled.decisions, scheme, tasks=0, labelling_link="")


def with_page(folder: Path, scheme: Scheme, status: LabelStatus) -> LabelStatus:
    """Write the page of disputes, and link each dispute to its place there."""
    if status.disputed.empty and not (labelling_home(folder).folder / DISPUTES).exists():
        return status
    home = create_labelling_home(folder)
    html = DisputesPage(scheme, folder, home.media, SUBJECTS).html(status)
    try:
        OwnedFolder(home.folder).write({DISPUTES: html})
    except InputError as error:  # The votes matter more than their page.
        log.warning("%s", error)
        return status
    page = (home.folder / DISPUTES).resolve()
    links = [f"{page.as_uri()}#{code_of(person)}" for person in status.disputed["person"]]
    return replace(status, disputed=status.disputed.assign(link=links), page=page)


def write_labels(folder: Path, scheme: Scheme) -> None:
    if pulled := pulled_votes(folder, scheme):
        nobody = pd.DataFrame(columns=["person"], dtype="str")
        labels, _ = with_majorities(nobody, pulled.rows, (), pulled.decisions)
        OwnedFolder(create_labelling_home(folder).folder).write({LABELS: as_csv(labels)})


def require_room_for_labels(folder: Path) -> None:
    OwnedFolder(labelling_home(folder).folder).require_replaceable([LABELS])
