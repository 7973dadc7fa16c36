"""Fill the report's templates from a record."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from audit.documents import follow_up_tables, unsettled, wording
from audit.documents.advice import next_steps
from audit.documents.findings import overall_headline
from audit.documents.follow_up_tables import NEEDS_GROUP
from audit.documents.html import charts, tables
from audit.documents.statements import UNANSWERED, DocumentContext, finding_key
from audit.inputs.data import distinct_roles
from audit.inputs.measures import (
    BY_RATE,
    MEASURES,
)
from audit.record.follow_ups import PastRun
from audit.text import visible


def render_report(context: DocumentContext) -> str:
    record = context.record
    findings = context.findings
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
    return visible(_environment().get_template(template).render(**values))


@cache
def _environment() -> Environment:
    """Set the templates up once, since compiling them takes longer than filling them in."""
    environment = Environment(
        loader=PackageLoader("audit.documents.html"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.tests["alarming"] = lambda cell: isinstance(cell, follow_up_tables.Alarming)
    environment.globals.update(
        say=wording,
        charts=charts,
        tables=tables,
        unsettled=unsettled,
        overall_headline=overall_headline,
        follow_up_tables=follow_up_tables,
        measures=MEASURES,
        by_rate=BY_RATE,
        distinct_roles=distinct_roles,
    )
    return environment
