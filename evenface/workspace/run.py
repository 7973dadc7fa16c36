"""A run on disk: the record, its results table, and the rows that it was computed from."""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass, fields
from pathlib import Path

import pandas as pd
from pydantic import ValidationError

from audit.comparison import as_table
from audit.data import AuditData
from audit.errors import AuditError
from audit.files import refuse_newer, replacing, write_csv, write_text
from audit.record import FORMAT, Record, in_current_format
from audit.study import Study

RECORD = "record.json"
RESULTS = "results.csv"
REPORT, PDF, CARDS = "report.html", "report.pdf", "model-cards"
DATASHEET, CROISSANT = "datasheet.md", "croissant.json"

_TABLES = tuple(table.name for table in fields(AuditData))


@dataclass(frozen=True)
class Run:
    """A finished audit."""

    folder: Path
    record: Record

    @classmethod
    def save(cls, folder: Path, record: Record, data: AuditData) -> Run:
        # The record goes first and comes back last: a folder that has one is whole.
        (folder / RECORD).unlink(missing_ok=True)
        remove_documents(folder)
        for name in _TABLES:
            with replacing(folder / "rows" / f"{name}.parquet") as partial:
                getattr(data, name).to_parquet(partial, index=False)
        run = cls(folder, record)
        write_csv(folder / RESULTS, _without_formulas(run.results()))
        write_text(folder / RECORD, record.model_dump_json())
        return run

    @classmethod
    def open(cls, folder: Path) -> Run:
        path = folder / RECORD
        if not path.is_file():
            raise AuditError(
                f"{folder} is not a run: it has no {RECORD}. "
                "Name a folder that `evenface audit` wrote, or a workspace that has been run."
            )
        try:
            stored = json.loads(path.read_bytes())
            refuse_newer(path, stored["format"], FORMAT)
            return cls(folder, Record.model_validate(in_current_format(stored)))
        except (ValueError, KeyError, TypeError, ValidationError) as error:
            raise AuditError(f"{path} is damaged. Run the audit again.") from error

    def following_up(self, **results: object) -> Run:
        """The same run with these in its record, which replace any earlier ones of their kind."""
        follow_ups = self.record.follow_ups.model_copy(update=results)
        record = self.record.model_copy(update={"follow_ups": follow_ups})
        write_text(self.folder / RECORD, record.model_dump_json())
        return Run(self.folder, record)

    def study(self) -> Study:
        return Study(self.data(), self.record.policy)

    def sha256(self) -> str:
        return hashlib.sha256((self.folder / RECORD).read_bytes()).hexdigest()

    def results(self) -> pd.DataFrame:
        """The rows of `results.csv`."""
        return as_table(self.record.comparisons)

    def data(self) -> AuditData:
        rows = self.folder / "rows"
        try:
            return AuditData(*(pd.read_parquet(rows / f"{name}.parquet") for name in _TABLES))
        except (OSError, ValueError) as error:
            raise AuditError(f"{rows} is missing or damaged. Run the audit again.") from error


def remove_documents(folder: Path, but: str = "") -> None:
    """So that none outlives its record. Cards that Evenface did not write are left alone."""
    cards = (path for path in (folder / CARDS).glob("*.md") if b"\nAudit ID " in path.read_bytes())
    for path in (
        *cards,
        *(folder / name for name in (REPORT, PDF, DATASHEET, CROISSANT) if name != but),
    ):
        path.unlink(missing_ok=True)


def _without_formulas(table: pd.DataFrame) -> pd.DataFrame:
    """Spreadsheets run text that starts like a formula. A leading apostrophe keeps it text."""
    guarded = {
        name: table[name].str.replace(r"^(?=[=@\t\r]|[+-](?![\d.]*$))", "'", regex=True)
        for name in table.columns
        if isinstance(table[name].dtype, pd.StringDtype)
    }
    return table.assign(**guarded)
