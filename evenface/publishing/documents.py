"""Every document of a record in every format, by the names of their files."""

from __future__ import annotations

import logging
from collections.abc import Iterable

from audit.documents.blocks import Beside, Document, Picture, Pictures, walk
from audit.documents.context import DocumentContext
from audit.documents.figures.canvas import find_unprintable
from audit.documents.figures.gallery import Gallery
from audit.documents.formats.html import render_html
from audit.documents.formats.markdown import render_markdown
from audit.documents.formats.pdf import count_pages, render_pdf
from audit.documents.formats.word import render_word
from audit.documents.report.compose import compose_report
from audit.documents.report.follow_ups import compose_history
from audit.documents.report.selection import BUDGETS, count_pages_allowed
from audit.documents.summary.compose import compose_summary
from audit.documents.workbook import render_workbook
from audit.model import replaced
from audit.record.follow_ups import FollowUps, PastRun
from audit.record.schema import Record
from datasheets.croissant import render_croissant
from datasheets.datasheet import compose_datasheet
from evenface.workspace import layout
from evenface.workspace.owned import Content
from model_cards.card import compose_card, render_card

log = logging.getLogger("evenface")


def render_all(context: DocumentContext) -> dict[str, Content]:
    gallery = Gallery(context.record)
    summary = _fit_summary(context, gallery)
    report = compose_report(context, summary)
    printed, pdf = _fit_report(context, summary, report, gallery)
    page = render_html(report, gallery)
    files: dict[str, Content] = {
        layout.SUMMARY_PDF: render_pdf(summary, gallery),
        layout.SUMMARY_DOCX: render_word(summary, gallery),
        layout.REPORT: page,
        layout.PDF: pdf,
        layout.REPORT_DOCX: render_word(printed, gallery),
        layout.REPORT_MARKDOWN: render_markdown(printed, _locate_pictures(printed, gallery)),
        layout.WORKBOOK: render_workbook(context),
    }
    files |= {f"{layout.FIGURES}/{name}": content for name, content in gallery.files().items()}
    names = layout.name_cards(context.record.detector_names)
    texts = [page]
    for detector in context.record.detectors:
        card = render_card(context, detector)
        files |= {names[detector.name]: card}
        files |= _render_beside(names[detector.name], compose_card(context, detector), gallery)
        texts.append(card)
    return files | render_datasheet(context, also_printed=texts)


def render_datasheet(
    context: DocumentContext, also_printed: Iterable[str] = ()
) -> dict[str, Content]:
    """Render the datasheet, and warn once of letters that no font has, in it or other texts."""
    document = compose_datasheet(context)
    markdown = render_markdown(document)
    if lacking := find_unprintable("".join([markdown, *also_printed])):
        log.warning(
            "No installed font has the characters %s, so they are boxes in PDFs and PNG figures. "
            "Install a font that has them, such as Noto, and run `evenface report`.",
            " ".join(lacking[:8]),
        )
    beside = _render_beside(layout.DATASHEET, document, Gallery(context.record))
    return {layout.DATASHEET: markdown, **beside, layout.CROISSANT: render_croissant(context)}


def render_report_page(context: DocumentContext) -> str:
    gallery = Gallery(context.record)
    return render_html(compose_report(context, _fit_summary(context, gallery)), gallery)


def render_report_pdf(context: DocumentContext) -> bytes:
    gallery = Gallery(context.record)
    summary = _fit_summary(context, gallery)
    return _fit_report(context, summary, compose_report(context, summary), gallery)[1]


def render_history(latest: Record, history: list[PastRun]) -> str:
    record = replaced(latest, follow_ups=FollowUps(history=history))
    return render_html(compose_history(DocumentContext(record)), Gallery(record))


def _fit_summary(context: DocumentContext, gallery: Gallery) -> Document:
    return compose_summary(context, lambda summary: count_pages(render_pdf(summary, gallery)) <= 2)


def _fit_report(
    context: DocumentContext, summary: Document, report: Document, gallery: Gallery
) -> tuple[Document, bytes]:
    """Cut a report until its PDF keeps to its pages. Give that report, and the PDF."""
    pdf = render_pdf(report, gallery)
    for budget in BUDGETS[1:]:
        if count_pages(pdf) <= count_pages_allowed(len(context.record.detectors)):
            break
        report = compose_report(context, summary, budget)
        pdf = render_pdf(report, gallery)
    return report, pdf


def _render_beside(markdown: str, document: Document, gallery: Gallery) -> dict[str, Content]:
    """Render a document in the formats that lie beside its Markdown."""
    _, html, pdf, word = layout.in_every_format(markdown)
    return {
        html: render_html(document, gallery),
        pdf: render_pdf(document, gallery),
        word: render_word(document, gallery),
    }


def _locate_pictures(document: Document, gallery: Gallery) -> dict[Picture, str]:
    pictures: list[Picture] = []
    for block in walk(document.prepare("paper").blocks):
        if isinstance(block, Pictures | Beside):
            pictures += block.pictures if isinstance(block, Pictures) else [block.picture]
    return {each: f"{layout.FIGURES}/{gallery.name_file(each)}" for each in pictures}
