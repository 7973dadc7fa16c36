"""Filling the report's templates from a record, with as much of a large audit as people read."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from audit.documents.context import DocumentContext
from audit.documents.figures import canvas, plots
from audit.documents.figures.gallery import Gallery, make_data_url
from audit.documents.html import audit_tables, evidence, explanations, page
from audit.documents.statements import UNANSWERED, FindingResponse, make_finding_key
from audit.documents.summary.blocks import Steps, Summary
from audit.documents.text import (
    causes,
    comparison_sentences,
    detector_choice,
    follow_ups,
    formatting,
    headlines,
    open_comparisons,
    over_time,
    terms,
)
from audit.documents.text.causes import CauseExplanation
from audit.documents.text.disparities import Disparity
from audit.documents.text.formatting import humanize, join_at_most, join_with_and
from audit.documents.text.next_steps import list_next_steps
from audit.documents.text.reading import describe_reading
from audit.documents.text.tables import Cell, TextTable
from audit.record.dataset import AttributeOverview
from audit.record.follow_ups import PastRun
from audit.record.schema import DetectorRecord
from audit.text import plural, reveal_controls

MOST_CARDS = 12
MOST_DETECTORS = 8
MOST_LINES = 110
"""The limit for the evidence. An attribute takes a line for each group, and `HEADINGS` more."""
HEADINGS = 4
MOST_CHARTED = 6
PRINTED_ROWS = 40
COLLAPSED_ROWS = 200


@dataclass(frozen=True)
class Selection:
    cards: list[Disparity]
    collapsed_cards: list[Disparity]
    """The findings that have no picture, and on paper only a line."""
    detectors: list[DetectorRecord]
    attributes: dict[str, list[AttributeOverview]]
    """By detector, the attributes whose evidence is shown."""
    charted: set[tuple[str, str]]
    """The detectors and attributes whose scores are drawn too."""
    left_out: list[str]

    @classmethod
    def of(cls, context: DocumentContext) -> Selection:
        """Choose what to show. Whatever has a finding comes first."""
        record = context.record
        findings = context.numbered
        cards = [
            gap
            for gap in findings
            if gap.number <= MOST_CARDS or context.response(gap.item.row) != FindingResponse()
        ]
        failing = dict.fromkeys((gap.detector.name, gap.row.attribute) for gap in findings)
        names = list(dict.fromkeys([*(name for name, _ in failing), *record.detector_names]))
        detectors = [each for each in record.detectors if each.name in names[:MOST_DETECTORS]]
        every = {(d.name, a.name): a for a in record.overview.attributes for d in detectors}
        shown = []
        lines = 0
        for pair in dict.fromkeys([*(pair for pair in failing if pair in every), *every]):
            size = HEADINGS + len({count.group for count in every[pair].counts})
            if lines + size <= MOST_LINES:
                shown.append(pair)
                lines += size
        attributes = {
            each.name: [a for a in record.overview.attributes if (each.name, a.name) in shown]
            for each in detectors
        }
        return cls(
            cards=cards,
            collapsed_cards=[gap for gap in findings if gap not in cards],
            detectors=detectors,
            attributes=attributes,
            charted=set(shown[:MOST_CHARTED]),
            left_out=list(_list_left_out(context, attributes, len(shown))),
        )


def _list_left_out(
    context: DocumentContext, attributes: dict[str, list[AttributeOverview]], shown: int
) -> Iterator[str]:
    record = context.record
    if others := [name for name in record.detector_names if name not in attributes]:
        yield f"The evidence for {join_at_most(others, 10)}."
    for name, kept in attributes.items():
        if lacking := [humanize(a.name) for a in record.overview.attributes if a not in kept]:
            yield f"The evidence by {join_with_and(lacking)} for {name}."
    if shown > MOST_CHARTED:
        yield f"Charts, beyond those of {MOST_CHARTED} attributes and detectors."


def render_report(context: DocumentContext, summary: Summary, gallery: Gallery) -> str:
    record = context.record
    return _render(
        "report.html",
        title=record.provenance.title,
        context=context,
        summary=summary,
        gallery=gallery,
        linked=True,
        record=record,
        policy=record.policy,
        overview=record.overview,
        shown=Selection.of(context),
        audit_cells=evidence.AuditCells(context),
        next_steps=list(list_next_steps(record, context.findings)),
    )


def render_summary(summary: Summary, gallery: Gallery) -> str:
    """Render the summary as a page of its own, which names findings and links to nothing."""
    return _render(
        "alone.html", title=summary.title, summary=summary, gallery=gallery, linked=False
    )


def render_history(title: str, history: Sequence[PastRun]) -> str:
    return _render("history.html", title=f"{title}: all runs", history=history)


def _draw_history(runs: Sequence[PastRun]) -> dict[str, str]:
    """Draw each attribute's error rates over the runs, as data URLs."""
    groups: dict[str, dict[str, None]] = {}
    for rate in (rate for run in runs for rate in run.rates):
        if rate.attribute and rate.group:
            groups.setdefault(rate.attribute, {})[rate.group] = None
    with canvas.use_style():
        figures = {
            name: plots.draw_history(runs, name, list(each)) for name, each in groups.items()
        }
    return {name: make_data_url(canvas.save(figure, "svg")) for name, figure in figures.items()}


def _render(template: str, **values: object) -> str:
    return reveal_controls(_load_environment().get_template(template).render(**values))


@cache
def _load_environment() -> Environment:
    """Set the templates up once, since compiling them takes longer than filling them in."""
    environment = Environment(
        loader=PackageLoader("audit.documents.html"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["cell"] = lambda text: text if isinstance(text, Cell) else Cell(text)
    environment.tests["sheet"] = lambda block: isinstance(block, TextTable)
    environment.tests["steps"] = lambda block: isinstance(block, Steps)
    environment.globals.update(
        formatting=formatting,
        comparison_sentences=comparison_sentences,
        headlines=headlines,
        terms=terms,
        open_comparisons=open_comparisons,
        detector_choice=detector_choice,
        follow_ups=follow_ups,
        audit_tables=audit_tables,
        evidence_tables=evidence,
        explanations=explanations,
        slices_and_trends=causes,
        explanation_of=CauseExplanation,
        selection=page,
        draw_history=_draw_history,
        changes_over_time=over_time,
        finding_key=make_finding_key,
        unanswered=UNANSWERED,
        plural=plural,
        describe_reading=describe_reading,
    )
    return environment
