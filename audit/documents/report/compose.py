"""Putting the report's parts in order."""

from __future__ import annotations

from dataclasses import replace

from audit.documents.blocks import Contents, Document, Link, Paragraph, walk
from audit.documents.context import DocumentContext
from audit.documents.report.annex import compose_annex
from audit.documents.report.choice import compose_choice
from audit.documents.report.detector import compose_evidence
from audit.documents.report.evidence import AuditCells, Evidence
from audit.documents.report.findings import compose_findings, compose_open_questions
from audit.documents.report.method import compose_method
from audit.documents.report.selection import BUDGETS, ReportBudget, Selection
from audit.documents.summary.compose import ALL_STEPS


def compose_report(
    context: DocumentContext, summary: Document, budget: ReportBudget = BUDGETS[0]
) -> Document:
    shown = Selection.of(context, budget)
    cells = AuditCells(context)
    links = [link for it in walk(summary.blocks) if isinstance(it, Paragraph) for link in it.links]
    parts = [
        compose_findings(context, shown),
        compose_open_questions(context, shown, with_steps=ALL_STEPS in links),
        compose_choice(context, shown),
        *(
            compose_evidence(Evidence(detector, cells), shown, number)
            for number, detector in enumerate(shown.detectors, 1)
        ),
        compose_method(context, shown),
        compose_annex(context, shown),
    ]
    contents = Contents([Link(f"#{part.anchor}", part.title) for part in parts])
    blocks = [*summary.blocks, contents, *parts]
    return replace(summary, blocks=blocks, banner=context.statements.banner)
