"""Fill the report's templates from a record."""

from __future__ import annotations

from collections.abc import Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from audit.documents import follow_up_tables as layout
from audit.documents import wording
from audit.documents.advice import next_steps
from audit.documents.html import charts, tables
from audit.documents.statements import UNANSWERED, DocumentContext, finding_key
from audit.documents.text import visible
from audit.follow_up.remedies import NEEDS_GROUP
from audit.inputs.measures import MEASURES
from audit.record.follow_ups import PastRun


def render_report(context: DocumentContext) -> str:
    record, findings = context.record, context.findings
    return _render(
        "report.html",
        title=record.provenance.title,
        context=context,
        record=record,
        policy=record.policy,
        overview=record.overview,
        findings=findings,
        next_steps=list(next_steps(record, findings)),
        finding_key=finding_key,
        unanswered=UNANSWERED,
        needs_group=NEEDS_GROUP,
    )


def render_history(title: str, history: Sequence[PastRun]) -> str:
    return _render("history.html", title=f"{title}: all runs", history=history)


def _render(template: str, **values: object) -> str:
    environment = Environment(
        loader=PackageLoader("audit.documents.html"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = environment.get_template(template).render(
        say=wording, charts=charts, tables=tables, layout=layout, measures=MEASURES, **values
    )
    return visible(page)
