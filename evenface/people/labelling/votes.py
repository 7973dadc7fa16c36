"""Fetching a project's answers, and writing the agreed labels and the page of disputes."""

from __future__ import annotations

import logging
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import pandas as pd

from evenface.arguments import format_command
from evenface.errors import InputError
from evenface.pages.environment import render_page
from evenface.readers.people.vote_files import fill_labels_from_votes
from evenface.workspace.config import Config
from evenface.workspace.label_home import create_labelling_home, find_labelling_home
from evenface.workspace.layout import DISPUTES, LABELS, SUBJECTS
from evenface.workspace.opened import read_aliases, read_pulled_votes
from evenface.workspace.owned import OwnedFolder
from evenface.workspace.store import open_store
from evenface.workspace.tables import as_csv
from labeling.annotations import read_answers
from labeling.authors import assign_authors, combine_answers, find_first_authors
from labeling.disputes import list_disputes
from labeling.project import Project
from labeling.same_person import decide_pairs
from labeling.scheme import Scheme
from labeling.subjects import make_code, merge_decisions, merge_votes
from labeling.upgrades import trace_authors
from labeling.votes import LabelStatus, build_status, filter_votes, is_excluded, list_edits

log = logging.getLogger("evenface")


def fetch_status(
    folder: Path, config: Config, project: Project, people: set[str], *, keep: bool
) -> LabelStatus:
    """Join the server's answers to the stored ones. With `keep`, store them."""
    scheme, aliases = config.labeling, read_aliases(folder, config)
    tasks = [task for task in project.tasks() if "subject_id" in task["data"]]
    accounts, auditor = project.accounts(), project.fetch_own_account_id()
    with open_store(folder) as store:
        stored = store.answers()
        # Somebody who has left the set is still known by their earlier votes.
        ids = {make_code(person): person for person in people.union(stored["person"])}
        names = store.register_annotators(scheme.url or "", accounts)
        found = read_answers(tasks, names, auditor)
        found["person"] = found["person"].map(ids).fillna(found["person"]).astype("str")
        traced = trace_authors(found, stored, {names[account.id] for account in accounts})
        fetched = assign_authors(
            found, store.register_authors({**traced, **find_first_authors(found)})
        )
        if keep:
            store.keep_answers(fetched)
        decisions = store.decisions()
    answers = combine_answers(stored, fetched)
    votes, notices = filter_votes(answers, scheme)
    for notice in filter(None, [project.find_form_problem(scheme), *notices]):
        log.warning("%s", notice)
    known = {name.casefold() for name in (*names.values(), *answers["annotator"])}
    for name in scheme.exclude:
        if name.casefold() not in known:
            log.warning("No annotator is called %r. Check exclude in audit.toml.", name)
    edits = list_edits(answers[~is_excluded(answers, scheme)])
    votes, decisions = merge_votes(votes, aliases), merge_decisions(decisions, aliases)
    status = build_status(votes, decisions, scheme, len(tasks), project.labelling_link, edits)
    if config.matching is None or not (pairs := project.find_pair_project()).exists:
        return status
    return _add_pair_status(status, folder, scheme, pairs, names, keep=keep)


def _add_pair_status(
    status: LabelStatus,
    folder: Path,
    scheme: Scheme,
    project: Project,
    names: Mapping[int, str],
    *,
    keep: bool,
) -> LabelStatus:
    tasks = [task for task in project.tasks() if "subject_id" in task["data"]]
    found = read_answers(tasks, names, project.fetch_own_account_id())
    with open_store(folder) as store:
        fetched = assign_authors(found, store.register_authors(find_first_authors(found)))
        if keep:
            store.keep_answers(fetched, "pair_answers")
        decided = decide_pairs(combine_answers(store.answers("pair_answers"), fetched), scheme)
    link = project.labelling_link
    return replace(status, pairs=len(tasks), pairs_decided=len(decided), pairs_link=link)


def read_stored_status(folder: Path, config: Config) -> LabelStatus:
    """Sum up the pulled votes, without asking the server."""
    if (pulled := read_pulled_votes(folder, config)) is None:
        raise InputError("No vote has been pulled yet. Run `evenface label pull` after labelling.")
    return build_status(pulled.rows, pulled.decisions, config.labeling, tasks=0, labelling_link="")


def write_disputes_page(folder: Path, scheme: Scheme, status: LabelStatus) -> LabelStatus:
    """Write the page of disputes, and link each dispute to its place there."""
    if status.disputed.empty and not (find_labelling_home(folder).folder / DISPUTES).exists():
        return status
    home = create_labelling_home(folder)
    html = render_page(
        DISPUTES,
        disputes=list_disputes(status, scheme, folder, home.media),
        media=SUBJECTS,
        settle=format_command("label", "settle", folder.resolve()),
        pull=format_command("label", "pull", folder.resolve()),
    )
    try:
        OwnedFolder(home.folder).write({DISPUTES: html}, leave_edited=[DISPUTES])
    except InputError as error:  # The votes matter more than their page.
        log.warning("%s", error)
        return status
    page = (home.folder / DISPUTES).resolve()
    links = [f"{page.as_uri()}#{make_code(person)}" for person in status.disputed["person"]]
    return replace(status, disputed=status.disputed.assign(link=links), page=page)


def write_labels(folder: Path, config: Config) -> None:
    if pulled := read_pulled_votes(folder, config):
        nobody = pd.DataFrame(columns=["person"], dtype="str")
        labels, _ = fill_labels_from_votes(nobody, pulled.rows, (), pulled.decisions)
        home = OwnedFolder(create_labelling_home(folder).folder)
        # Labels that were corrected there may be the table of people that the config names.
        home.write({LABELS: as_csv(labels)}, leave_edited=[LABELS])


def require_room_for_labels(folder: Path) -> None:
    OwnedFolder(find_labelling_home(folder).folder).require_replaceable([LABELS])
