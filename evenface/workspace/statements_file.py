"""`statements.toml`: written once with every question blank, and from then on the user's."""

from __future__ import annotations

import difflib
from collections.abc import Collection
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path

from audit.documents.context import DocumentContext
from audit.documents.statements import Statements, make_finding_key
from audit.record.schema import Record
from datasheets.questions import QUESTIONS as DATASET_QUESTIONS
from evenface.errors import InputError, refuse_newer
from evenface.readers.settings import Settings, read_toml, validate_settings
from evenface.workspace.layout import statements_path
from evenface.workspace.owned import OwnedFolder
from evenface.workspace.templates import render_toml
from evenface.workspace.toml_edits import edit_toml
from model_cards.questions import QUESTIONS as MODEL_QUESTIONS

FORMAT = 1


def read_run_statements(run: Path) -> Statements:
    """Read a run's statements. Its own file may be a stranger's, and must not lead elsewhere."""
    path = statements_path(run)
    return read_statements(OwnedFolder(run).to_read(path.name) if path.parent == run else path)


def read_statements(path: Path) -> Statements:
    return _validate_statements(path, read_toml(path)) if path.exists() else Statements()


def edit_statements(run: Path, record: Record) -> AbstractContextManager[Settings]:
    """Yield the values of a run's statements, and save the changes to them."""
    offer_statements(path := statements_path(run), record)
    return edit_toml(path, partial(_validate_statements, path))


def _validate_statements(path: Path, values: Settings) -> Statements:
    refuse_newer(path, values.get("format"), FORMAT)
    statements = validate_settings(Statements, values, str(path))
    _check_keys(path, statements.dataset, DATASET_QUESTIONS)
    for answers in statements.models.values():
        _check_keys(path, answers, MODEL_QUESTIONS)
    return statements


def offer_statements(path: Path, record: Record) -> None:
    if not path.exists():
        failed = (
            item.row for found in DocumentContext(record).findings.values() for item in found.failed
        )
        text = render_toml(
            path.name,
            record=record,
            dataset=DATASET_QUESTIONS,
            model=MODEL_QUESTIONS,
            findings=dict.fromkeys(map(make_finding_key, failed)),
        )
        OwnedFolder(path.parent).write({path.name: text})


def _check_keys(path: Path, keys: Collection[str], known: Collection[str]) -> None:
    for key in keys:
        if key not in known:
            (closest,) = difflib.get_close_matches(key, known, n=1, cutoff=0)
            raise InputError(f"{path}: {key} is not a question. Did you mean {closest}?")
