"""A run's documents: the report, its PDF, the model cards and the datasheet."""

from __future__ import annotations

import logging
import os
from collections.abc import Mapping
from pathlib import Path

from audit.anonymous import anonymous as without_names
from audit.errors import AuditError
from audit.files import write_text
from audit.report.pdf import write_pdf
from audit.statements import Edition
from datasheets.croissant import render_croissant
from datasheets.datasheet import render_datasheet
from evenface.workspace.run import CARDS, CROISSANT, DATASHEET, PDF, REPORT, Run, remove_documents
from evenface.workspace.statements import offer_statements, read_statements, statements_path
from model_cards.card import file_names, render_card

log = logging.getLogger("evenface")


def edition_of(run: Run) -> Edition:
    return Edition(run.record, run.sha256(), read_statements(statements_path(run.folder)))


def write_documents(
    run: Run,
    folder: Path | None = None,
    *,
    anonymous: bool = False,
    faces: Mapping[str, str] | None = None,
) -> Path:
    """Return the report's path. Without a browser there is a warning, and no PDF."""
    from audit.report.page import render_report  # Loads Matplotlib.

    if folder is None:
        offer_statements(statements_path(run.folder), run.record)
    folder, plain = folder or run.folder, edition_of(run)
    record = without_names(run.record) if anonymous else run.record
    edition = Edition(record, plain.sha256, plain.statements, faces or {})
    html = render_report(edition)
    write_text(folder / REPORT, html)
    remove_documents(folder, but=REPORT)
    names = file_names(detector.name for detector in record.detectors)
    for detector in record.detectors:
        write_text(folder / CARDS / names[detector.name], render_card(edition, detector))
    write_datasheet(edition, folder)
    try:
        write_pdf(html, folder / PDF)
    except AuditError as error:
        log.warning("%s", error)
    return folder / REPORT


def add_to_documents(run: Run, **follow_ups: object) -> None:
    """Into the record, and from there into any documents, unless the run is signed off."""
    if all(getattr(run.record.follow_ups, name) == value for name, value in follow_ups.items()):
        return
    if edition_of(run).signed:
        log.warning("%s is signed off, so this is not added to its documents.", run.folder)
    elif not os.access(run.folder, os.W_OK):
        log.warning("%s is read-only, so this is not added to its documents.", run.folder)
    else:
        followed = run.following_up(**follow_ups)
        if (run.folder / REPORT).exists():
            log.info("Added to %s.", write_documents(followed))


def write_datasheet(edition: Edition, folder: Path) -> Path:
    write_text(folder / CROISSANT, render_croissant(edition))
    write_text(folder / DATASHEET, render_datasheet(edition))
    return folder / DATASHEET
