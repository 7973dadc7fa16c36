"""As much of a large audit as people read, with whatever has a finding first."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from audit.documents.context import DocumentContext
from audit.documents.statements import FindingResponse
from audit.documents.text.disparities import Disparity
from audit.documents.text.formatting import humanize, join_at_most, join_with_and
from audit.record.dataset import AttributeOverview
from audit.record.schema import DetectorRecord

MOST_DETECTORS = 8
MOST_CHARTED = 6
HEADINGS = 4


@dataclass(frozen=True)
class ReportBudget:
    cards: int
    """The findings that are told in full, with a picture."""
    lines: int
    """The limit for the evidence. An attribute takes a line for each group, and `HEADINGS` more."""
    rows: int
    """The limit for a table that lists gaps, attacks or groups."""


BUDGETS = (
    ReportBudget(cards=12, lines=110, rows=40),
    ReportBudget(cards=6, lines=110, rows=20),
    ReportBudget(cards=4, lines=60, rows=14),
    ReportBudget(cards=3, lines=32, rows=14),
    ReportBudget(cards=2, lines=18, rows=8),
    ReportBudget(cards=1, lines=0, rows=5),
)
"""A screen gets the first, and paper the first that keeps to its pages."""


def count_pages_allowed(detectors: int) -> int:
    return 14 + 3 * max(min(detectors, MOST_DETECTORS) - 2, 0)


@dataclass(frozen=True)
class Selection:
    cards: list[Disparity]
    other_findings: list[Disparity]
    """These have no picture, and on paper only a line."""
    detectors: list[DetectorRecord]
    attributes: dict[str, list[AttributeOverview]]
    """By detector, the attributes whose evidence is shown."""
    charted: list[tuple[str, str]]
    """The detectors and attributes whose scores are drawn too."""
    rows: int
    left_out: list[str]

    @classmethod
    def of(cls, context: DocumentContext, budget: ReportBudget) -> Selection:
        record = context.record
        findings = context.numbered
        cards = [
            gap
            for gap in findings
            if gap.number <= budget.cards or context.response(gap.item.row) != FindingResponse()
        ]
        failing = dict.fromkeys((gap.detector.name, gap.row.attribute) for gap in findings)
        ranked = [each.name for each in context.by_rank]
        names = list(dict.fromkeys([ranked[0], *(name for name, _ in failing), *ranked]))
        detectors = [each for each in context.by_rank if each.name in names[:MOST_DETECTORS]]
        every = {(d.name, a.name): a for a in record.overview.attributes for d in detectors}
        shown = []
        lines = 0
        for pair in dict.fromkeys([*(pair for pair in failing if pair in every), *every]):
            size = HEADINGS + len({count.group for count in every[pair].counts})
            if lines + size <= budget.lines:
                shown.append(pair)
                lines += size
        attributes = {
            each.name: [a for a in record.overview.attributes if (each.name, a.name) in shown]
            for each in detectors
        }
        return cls(
            cards=cards,
            other_findings=[gap for gap in findings if gap not in cards],
            detectors=detectors,
            attributes=attributes,
            charted=shown[:MOST_CHARTED],
            rows=budget.rows,
            left_out=list(_list_left_out(context, attributes, len(shown))),
        )

    def list_charted(self, detector: DetectorRecord) -> list[str]:
        return [attribute for name, attribute in self.charted if name == detector.name]

    def list_categories(self, detector: DetectorRecord) -> list[str]:
        return [each.name for each in self.attributes[detector.name] if each.kind == "category"]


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
