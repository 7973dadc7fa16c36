"""Fill the report's templates from a record."""

from __future__ import annotations

from jinja2 import Environment, PackageLoader, StrictUndefined

from audit import wording
from audit.advice import next_steps
from audit.measures import MEASURES
from audit.report import charts, tables
from audit.statements import UNANSWERED, Edition, finding_key


def render_report(edition: Edition) -> str:
    environment = Environment(
        loader=PackageLoader("audit.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    record, findings = edition.record, edition.findings
    return environment.get_template("report.html").render(
        edition=edition,
        record=record,
        policy=record.policy,
        overview=record.overview,
        findings=findings,
        next_steps=list(next_steps(record, findings)),
        finding_key=finding_key,
        unanswered=UNANSWERED,
        say=wording,
        charts=charts,
        tables=tables,
        measures=MEASURES,
    )
