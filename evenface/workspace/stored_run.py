"""A run on disk: the record, its results table, and the rows that it was computed from."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from html import escape
from io import BytesIO
from pathlib import Path
from typing import Literal

import pandas as pd
from pydantic import TypeAdapter

from audit.inputs.cells import CELL_TABLES, CellData
from audit.inputs.data import TABLES, AuditData
from audit.inputs.policy import Policy
from audit.model import Model, replaced
from audit.record.follow_ups import FollowUps
from audit.record.migrations import in_current_format
from audit.record.schema import FORMAT, Record
from detectors.system.files import hash_file
from evenface.errors import InputError, refuse_newer, refuse_on
from evenface.readers.numeric_columns import parse_stored_rows
from evenface.workspace import layout
from evenface.workspace.finished import Audit
from evenface.workspace.locks import hold_lock
from evenface.workspace.owned import Content, OwnedFolder
from evenface.workspace.private_columns import drop_private_columns
from evenface.workspace.tables import as_csv

_FILES = (layout.RECORD, layout.RESULTS, layout.RATES, layout.POINTS)
_OPTIONAL_FILES = (layout.LIMITS, layout.RANKING, layout.STRESS, layout.TREND, layout.FOLLOW_UPS)
_DATA_FILES = (*map(layout.rows_file, TABLES), *map(layout.cells_file, CELL_TABLES))


class StoredFollowUps(Model):
    """`follow-ups.json`, which lies beside a record so that the record never changes."""

    format: Literal[1] = 1
    record: str
    """The SHA-256 of the record that these follow up."""
    follow_ups: FollowUps


@dataclass(frozen=True, repr=False)
class Run(Audit):
    """A finished audit, in its folder."""

    folder: Path
    """The run's folder. The `run` of an unsaved audit lacks it, but has the other members."""
    record: Record
    """The content of `record.json` as attributes, together with the follow-ups. Its
    `detector_names` lists the detectors."""

    @property
    def name(self) -> str:
        return str(self.folder)

    def _repr_html_(self) -> str:
        """Show the summary in a notebook. A frame keeps its styles from the notebook's."""
        from audit.documents.context import DocumentContext
        from audit.documents.figures.gallery import Gallery
        from audit.documents.formats.html import render_html
        from audit.documents.summary.compose import compose_summary
        from evenface.workspace.statements_file import read_run_statements

        statements = read_run_statements(self.folder)
        context = DocumentContext(self.record, self.sha256(), statements)
        page = escape(render_html(compose_summary(context), Gallery(self.record)))
        return f'<iframe srcdoc="{page}" style="width:100%;height:40rem;border:0"></iframe>'

    @classmethod
    def open(cls, folder: Path) -> Run:
        """Read the run in this very folder, and change nothing."""
        path = OwnedFolder(folder).to_read(layout.RECORD)
        if not path.is_file():
            raise InputError(
                f"{folder.absolute()} is not a run: it has no {layout.RECORD}. "
                "Name a folder that `evenface audit` wrote, or a workspace that has been run."
            )
        damaged = f"{path} is damaged. Move it away, and audit again."
        with refuse_on(ValueError, KeyError, TypeError, RecursionError, message=damaged):
            stored = json.loads(content := path.read_bytes())
            refuse_newer(path, stored["format"], FORMAT)
            record = Record.model_validate(in_current_format(stored))
        if later := _read_follow_ups(folder, content):
            record = replaced(record, follow_ups=record.follow_ups.merge_newer(later))
        return cls(folder, record)

    def sha256(self) -> str:
        """Hash `record.json`, whose start a sign-off quotes."""
        return hash_file(OwnedFolder(self.folder).to_read(layout.RECORD))

    def data(self, policy: Policy | None = None) -> AuditData:
        """Read the run's rows, typed for its own policy or another, or a large log's cells."""
        if reduction := self.record.overview.reduction:
            videos, scores, census, kinds = self._read_tables(map(layout.cells_file, CELL_TABLES))
            timelines = (each.timeline for each in self.record.detectors if each.timeline)
            return CellData(
                videos,
                scores,
                census=census,
                kinds=kinds,
                reduction=reduction,
                medium=self.record.provenance.medium,
                thresholds={each.name: each.threshold for each in self.record.detectors},
                period=next((each.every for each in timelines), None),
            )
        videos, scores, people, votes, stressed = self._read_tables(map(layout.rows_file, TABLES))
        data = AuditData(
            videos,
            scores,
            people,
            votes,
            stressed,
            self.record.overview.measurements,
            medium=self.record.provenance.medium,
        )
        return parse_stored_rows(data, policy or self.record.policy)

    def require_rows(self, work: str) -> None:
        """Refuse work that a large log's cells cannot do."""
        if self.record.overview.reduction:
            raise InputError(
                f"{self.folder} has the cells of a large log and not its rows, which {work} "
                "needs. Audit a part of the log, or audit it with --keep-rows."
            )

    def _read_tables(self, names: Iterable[str]) -> list[pd.DataFrame]:
        paths = [OwnedFolder(self.folder).to_read(name) for name in names]
        folder = self.folder / paths[0].parent.name
        damaged = f"{folder} is missing or damaged. Move it away, and audit again."
        with refuse_on(OSError, ValueError, message=damaged):
            tables = [pd.read_parquet(path) for path in paths]
        _reopen(self)  # They may be another audit's by now.
        return tables


def _read_follow_ups(folder: Path, record: bytes) -> FollowUps | None:
    """Read a run's follow-ups. Those of another record, as after a partial copy, do not count."""
    path = OwnedFolder(folder).to_read(layout.FOLLOW_UPS)
    if not path.is_file():
        return None
    damaged = f"{path} is damaged. Move it away, and the run opens without its follow-ups."
    with refuse_on(ValueError, KeyError, TypeError, RecursionError, message=damaged):
        stored = json.loads(path.read_bytes())
        refuse_newer(path, stored["format"], 1)
        found = StoredFollowUps.model_validate(stored)
    return found.follow_ups if found.record == hashlib.sha256(record).hexdigest() else None


def dump_follow_ups(run: Run) -> str:
    return StoredFollowUps(record=run.sha256(), follow_ups=run.record.follow_ups).model_dump_json()


def _name_tables(data: AuditData, record: Record) -> dict[str, pd.DataFrame]:
    """Give the tables that a run stores, by their files."""
    data = drop_private_columns(data, record.provenance.reading)
    if data.is_reduced:
        return {layout.cells_file(name): getattr(data, name) for name in CELL_TABLES}
    return {layout.rows_file(name): getattr(data, name) for name in TABLES}


def stores_same_rows(run: Run, data: AuditData) -> bool:
    """Tell whether a run stores exactly these tables."""
    stored = _name_tables(run.data(), run.record)
    return all(
        name in stored
        and pd.read_parquet(BytesIO(table.to_parquet(index=False))).equals(stored[name])
        for name, table in _name_tables(data, run.record).items()
    )


def dump_record(record: Record) -> bytes:
    return TypeAdapter(Record).dump_json(record)  # As bytes at once, with no copy as text.


@contextmanager
def lock_run(run: Run) -> Iterator[Run]:
    """Lock a run against other writers, and yield it with its latest follow-ups."""
    with hold_lock(run.folder, "writing"):
        OwnedFolder(run.folder).finish_interrupted()
        yield _reopen(run)


def require_room_for_run(folder: OwnedFolder, documents: Iterable[str]) -> None:
    """Refuse now what `write_run` would refuse after the work."""
    if folder.path.name == layout.ANONYMOUS and layout.is_run(folder.path.parent):
        raise InputError(f"{folder.path} is for a run's anonymous documents. Choose another --out.")
    if _is_signed(folder):
        raise InputError(
            f"{folder.path} holds a run that is signed off, and a new audit would replace what was "
            f"signed. Choose another --out, or first withdraw the sign-off in {layout.STATEMENTS}."
        )
    folder.require_replaceable([*_FILES, *_DATA_FILES, *documents, *_list_outdated_files(folder)])


def _is_signed(folder: OwnedFolder) -> bool:
    if not (record := folder.to_read(layout.RECORD)).is_file():
        return False
    from evenface.workspace.statements_file import read_run_statements  # Loads the documents.

    return read_run_statements(folder.path).sign_off.covers(hash_file(record))


def write_run(
    folder: OwnedFolder, record: Record, data: AuditData, documents: Mapping[str, Content]
) -> Run:
    """Replace any earlier run in one step. None of its documents outlives it."""
    run = Run(folder.path, record)
    files: dict[str, Content] = {
        name: partial(table.to_parquet, index=False)
        for name, table in _name_tables(data, record).items()
    }
    files[layout.RESULTS] = as_csv(run.results(), is_read_back=False)
    files[layout.RATES] = as_csv(run.rates(), is_read_back=False)
    files[layout.POINTS] = as_csv(run.operating_points(), is_read_back=False)
    if record.policy.attributes:
        files[layout.LIMITS] = as_csv(run.limits(), is_read_back=False)
    if record.ranking:
        files[layout.RANKING] = as_csv(record.ranking.results(), is_read_back=False)
    if any(detector.stress for detector in record.detectors):
        files[layout.STRESS] = as_csv(record.stress(), is_read_back=False)
    if any(detector.timeline for detector in record.detectors):
        files[layout.TREND] = as_csv(record.trend(), is_read_back=False)
    files[layout.RECORD] = dump_record(record)
    require_room_for_run(folder, [*files, *documents])
    with hold_lock(folder.path, "writing"):
        folder.write({**files, **documents}, remove=_list_outdated_files(folder))
    return run


def _list_outdated_files(folder: OwnedFolder) -> list[str]:
    prefix = f"{layout.ANONYMOUS}/"
    return [
        name
        for name in folder.listed()
        if name in (*_OPTIONAL_FILES, *_DATA_FILES)
        or layout.is_review_file(name)
        or layout.is_document(name.removeprefix(prefix))
    ]


def _reopen(run: Run) -> Run:
    """Open a run again, and refuse if another audit has replaced it."""
    now = Run.open(run.folder)
    if replaced(now.record, follow_ups=run.record.follow_ups) != run.record:
        raise InputError(
            f"{run.folder} has been audited again since it was opened, so nothing was changed. "
            "Run this command again."
        )
    return now
