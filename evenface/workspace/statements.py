"""`statements.toml`: written once with every question blank, and from then on only read."""

from __future__ import annotations

import difflib
from collections.abc import Collection
from pathlib import Path

from audit.files import refuse_newer
from audit.record import Record
from audit.statements import Edition, Statements, finding_key
from datasheets.questions import QUESTIONS as DATASET_QUESTIONS
from evenface.errors import InputError
from evenface.readers.settings import read_toml, validated
from evenface.workspace.config import CONFIG
from evenface.workspace.templates import write_toml
from model_cards.card import QUESTIONS as MODEL_QUESTIONS

STATEMENTS = "statements.toml"
FORMAT = 1


def workspace_of(run: Path) -> Path | None:
    above = run.resolve().parent.parent
    return above if (above / CONFIG).is_file() and run.resolve().parent.name == "runs" else None


def statements_path(run: Path) -> Path:
    """A workspace's runs share one file, unless a run has its own."""
    own = run / STATEMENTS
    return own if own.exists() else (workspace_of(run) or run) / STATEMENTS


def read_statements(path: Path) -> Statements:
    if not path.exists():
        return Statements()
    values = read_toml(path)
    refuse_newer(path, values.get("format"), FORMAT)
    statements = validated(Statements, values, str(path))
    _check_keys(path, statements.dataset, DATASET_QUESTIONS)
    for answers in statements.models.values():
        _check_keys(path, answers, MODEL_QUESTIONS)
    return statements


def offer_statements(path: Path, record: Record) -> None:
    if not path.exists():
        failed = (item.row for found in Edition(record).findings.values() for item in found.failed)
        write_toml(
            path,
            record=record,
            dataset=DATASET_QUESTIONS,
            model=MODEL_QUESTIONS,
            findings=dict.fromkeys(map(finding_key, failed)),
        )


def _check_keys(path: Path, keys: Collection[str], known: Collection[str]) -> None:
    for key in (key for key in keys if key not in known):
        (closest,) = difflib.get_close_matches(key, known, n=1, cutoff=0)
        raise InputError(f"{path}: {key} is not a question. Did you mean {closest}?")
