"""Writing a run's documents, and keeping them in step with its record and its statements."""

from __future__ import annotations

import hashlib
import logging
import os
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from audit.documents.context import DocumentContext
from audit.documents.statements import FindingResponse
from audit.documents.text.formatting import join_with_and
from audit.model import replaced
from audit.record.follow_ups import FollowUps
from audit.record.redaction import anonymise as without_names
from audit.record.schema import Record
from audit.text import plural
from datasheets.datasheet import list_blanks
from detectors.system.progress import heartbeat
from evenface.arguments import PathLike
from evenface.publishing.run_videos import make_thumbnails
from evenface.workspace import layout
from evenface.workspace.document_folder import DocumentFolder
from evenface.workspace.owned import Content, OwnedFolder
from evenface.workspace.statements_file import offer_statements, read_run_statements
from evenface.workspace.stored_run import Run, dump_follow_ups, dump_record, lock_run
from model_cards.questions import QUESTIONS, collect_answers

log = logging.getLogger("evenface")

_ALWAYS_RENDERED = (layout.DATASHEET, layout.CROISSANT)


def read_context(run: Run) -> DocumentContext:
    statements = read_run_statements(run.folder)
    return DocumentContext(run.record, run.sha256(), statements, review=_link_findings(run))


def _link_findings(run: Run) -> str:
    return f"{layout.REVIEW}#finding=" if (run.folder / layout.REVIEW).is_file() else ""


def make_context(folder: Path, record: Record) -> DocumentContext:
    """Make the context for the documents of a record that is about to be written into `folder`."""
    sha256 = hashlib.sha256(dump_record(record)).hexdigest()
    return DocumentContext(record, sha256, read_run_statements(folder))


@heartbeat("Writing the documents")
def render_documents(context: DocumentContext) -> dict[str, Content]:
    # An audit without documents is spared loading Matplotlib, Typst and the Office libraries.
    from evenface.publishing.documents import render_all

    context = note_blanks(context)
    if context.signed and context.unanswered:
        log.warning(
            "This run is signed off with no answer to %s, and its documents say so. To answer "
            "them, fill in %s and run `evenface report`.",
            join_with_and(context.unanswered),
            layout.STATEMENTS,
        )
    return render_all(context)


def note_blanks(context: DocumentContext) -> DocumentContext:
    """Add what the statements leave blank, which a sign-off must own to."""
    findings = sum(context.response(gap.item.row) == FindingResponse() for gap in context.numbered)
    of_set = list_blanks(context)
    names = context.record.detector_names
    of_models = sum(len(QUESTIONS) - len(collect_answers(context, name)) for name in names)
    consent = " (consent among them)" if "consent" in of_set else ""
    blanks = {
        plural(findings, "finding"): findings,
        f"{plural(len(of_set), 'question')} of the datasheet{consent}": len(of_set),
        f"{plural(of_models, 'question')} of the model card{'s' * (len(names) > 1)}": of_models,
    }
    return replace(context, unanswered=tuple(text for text, count in blanks.items() if count))


def write_documents(
    run: Run,
    out: Path | None = None,
    *,
    anonymous: bool = False,
    faces: Mapping[str, bytes] | None = None,
) -> Path:
    """Render a stored run's documents, by default beside it, and return the report's path."""
    folder = DocumentFolder(out or run.folder, run.folder)
    folder.require_replaceable(layout.list_documents(run.record.detector_names))
    # A run that cannot be written to cannot be locked, and can still be rendered elsewhere.
    with lock_run(run) if _is_writable(run) else nullcontext(run) as current:
        plain = read_context(current)
        record = without_names(plain.record) if anonymous else plain.record
        review = plain.review if out is None and not anonymous else ""
        documents = render_documents(
            DocumentContext(record, plain.sha256, plain.statements, faces or {}, review)
        )
        if out is None:
            offer_statements(layout.statements_path(run.folder), current.record)
        folder.replace(documents, showing_faces=bool(faces))
    return folder.path / layout.REPORT


def link_to_review(run: Run, videos: PathLike | None = None) -> None:
    """Render `report.html` again, so that its findings lead to the page of errors if there is one.

    The other documents have no such links. A report that somebody has edited is left as it is.
    """
    folder = OwnedFolder(run.folder)
    entry = folder.listed().get(layout.REPORT)
    context = read_context(run)
    if entry and folder.is_unchanged(layout.REPORT, entry) and context.numbered:
        if entry.shows_faces:
            context = replace(context, faces=make_thumbnails(run, videos))
        pictured = [layout.REPORT] if entry.shows_faces else []
        folder.write({layout.REPORT: _render_html(context)}, showing_faces=pictured)


def print_report_again(run: Run) -> None:
    """Write the report's PDF, without faces."""
    from evenface.publishing.documents import render_report_pdf  # Loads Matplotlib.

    OwnedFolder(run.folder).write({layout.PDF: render_report_pdf(note_blanks(read_context(run)))})


def _render_html(context: DocumentContext) -> str:
    from evenface.publishing.documents import render_report_page  # Loads Matplotlib.

    return render_report_page(note_blanks(context))


def documents_are_stale(run: Run) -> bool:
    """Say whether a document is missing, or is older than the statements."""
    folder = OwnedFolder(run.folder)
    listed = filter(layout.is_document, folder.listed())
    names = [*layout.list_documents(run.record.detector_names), *listed]
    return not all((run.folder / name).exists() for name in names) or statements_are_newer(run)


def statements_are_newer(run: Run) -> bool:
    folder = OwnedFolder(run.folder)
    statements = layout.statements_path(run.folder)
    # An edited document is as new as its edit, and is not rendered again anyway.
    rendered = [
        (run.folder / name).stat().st_mtime_ns
        for name, entry in folder.listed().items()
        if name in _ALWAYS_RENDERED and (not entry.sha256 or folder.is_unchanged(name, entry))
    ]
    return statements.exists() and any(statements.stat().st_mtime_ns > at for at in rendered)


def require_room_for_follow_up(run: Run) -> None:
    """Raise the error that `add_to_documents` would raise, before the long work is done."""
    if _is_writable(run) and not read_context(run).signed:
        names = [layout.FOLLOW_UPS, *_list_documents_to_renew(run)]
        OwnedFolder(run.folder).require_replaceable(names)


def add_to_documents(run: Run, results: FollowUps) -> None:
    """Store results beside the record and add them to any documents, unless it is signed off."""
    if run.record.follow_ups.merge_newer(results) == run.record.follow_ups:
        return
    if not _is_writable(run):
        log.warning("%s is read-only, so this is not added to its documents.", run.folder)
        return
    with lock_run(run) as current:
        if read_context(current).signed:
            log.warning("%s is signed off, so this is not added to its documents.", run.folder)
            return
        follow_ups = current.record.follow_ups.merge_newer(results)
        followed = replace(current, record=replaced(current.record, follow_ups=follow_ups))
        files: dict[str, Content] = {layout.FOLLOW_UPS: dump_follow_ups(followed)}
        if _list_documents_to_renew(current):
            files |= render_documents(read_context(followed))
        earlier = DocumentFolder(run.folder, run.folder).present()
        OwnedFolder(run.folder).write(files, remove=earlier, leave_edited=earlier)
    if layout.REPORT in files:
        log.info("Added to %s.", run.folder / layout.REPORT)


def _list_documents_to_renew(run: Run) -> list[str]:
    """List the documents that a follow-up replaces: none, if the run has none."""
    present = DocumentFolder(run.folder, run.folder).present()
    return [*present, *layout.list_documents(run.record.detector_names)] if present else []


def _is_writable(run: Run) -> bool:
    return os.access(run.folder, os.W_OK)
