"""Changing a run's statements, and signing it off."""

from __future__ import annotations

import hashlib
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import date
from functools import reduce

from audit.documents.context import DocumentContext
from audit.documents.statements import SignOff
from evenface.errors import InputError
from evenface.publishing.rendering import note_blanks, read_context
from evenface.readers.settings import Settings
from evenface.workspace import layout
from evenface.workspace.statements_file import edit_statements, read_run_statements
from evenface.workspace.stored_run import Run
from evenface.workspace.toml_edits import set_value


class ChangedElsewhere(InputError):
    """An answer is no longer the one that the page showed."""


def save_answer(run: Run, place: Sequence[str], text: str, shown: str | None) -> None:
    """Save one answer. With `shown`, refuse to replace another text than that."""
    if not place or place[0] not in ("banner", "dataset", "models", "findings"):
        raise InputError("That is no question of the statements. Reload the page.")
    with _edit(run) as (values, context):
        if context.signed:
            raise InputError("This run is signed off. To change an answer, withdraw the sign-off.")
        *tables, key = place
        stored = str(reduce(lambda table, name: table.get(name, {}), tables, values).get(key, ""))
        if shown is not None and _tidy(stored) not in (_tidy(shown), _tidy(text)):
            raise ChangedElsewhere(
                f"This answer was changed in another tab or in the file, to “{stored}”. Reload "
                "the page to keep that."
            )
        set_value(values, list(place), _tidy(text))


def _tidy(text: str) -> str:
    return text.replace("\r\n", "\n").strip()


def fingerprint(context: DocumentContext) -> str:
    """Hash all that a signature covers, so that nobody signs what changed behind their page."""
    stated = context.statements.model_dump_json()
    return hashlib.sha256(f"{context.sha256}{stated}".encode()).hexdigest()


def sign_off(run: Run, name: str, seen: str, *, owns_to_blanks: bool) -> None:
    if not name.strip():
        raise InputError("Type your name, to sign.")
    with _edit(run) as (values, context):
        if seen != fingerprint(context):
            raise InputError(
                "The record or the statements have changed since this page was shown. Reload it, "
                "read them, and sign again."
            )
        if note_blanks(context).unanswered and not owns_to_blanks:
            raise InputError("Answer what is blank, or tick the box to sign without it.")
        signed = SignOff(name=name.strip(), date=str(date.today()), record=context.short_hash)
        values["sign_off"] = signed.model_dump()


def withdraw_sign_off(run: Run) -> None:
    with _edit(run) as (values, context):
        if context.signed:
            values["sign_off"] = SignOff().model_dump()


@contextmanager
def _edit(run: Run) -> Iterator[tuple[Settings, DocumentContext]]:
    with edit_statements(run.folder, run.record) as values:
        _keep_earlier_sign_off(run)
        yield values, read_context(run)


def _keep_earlier_sign_off(run: Run) -> None:
    """Give a signed run its own copy of the shared statements, before they change for another."""
    if (workspace := layout.find_workspace(run.folder)) is None:
        return
    shared = workspace / layout.STATEMENTS
    stated = read_run_statements(run.folder).sign_off
    if layout.statements_path(run.folder) != shared or not stated.record:
        return
    for folder in layout.list_runs(workspace):
        is_other = folder.name != run.folder.name and layout.statements_path(folder) == shared
        if is_other and stated.covers(replace(run, folder=folder).sha256()):
            shutil.copy2(shared, folder / layout.STATEMENTS)
