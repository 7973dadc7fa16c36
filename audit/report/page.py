"""Fill the report's templates from a record."""

from __future__ import annotations

from collections.abc import Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from audit import wording
from audit.advice import next_steps
from audit.follow_up import layout
from audit.follow_up.remedies import NEEDS_GROUP
from audit.follow_up.results import PastRun
from audit.measures import MEASURES
from audit.report import charts, tables
from audit.statements import UNANSWERED, Edition, finding_key
from audit.text import visible


def render_report(edition: Edition) -> str:
    record, findings = edition.record, edition.findings
    return _render(
        "report.html",
        title=record.provenance.title,
        edition=edition,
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
        loader=PackageLoader("audit.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = environment.get_template(template).render(
        say=wording, charts=charts, tables=tables, layout=layout, measures=MEASURES, **values
    )
    return visible(page)
