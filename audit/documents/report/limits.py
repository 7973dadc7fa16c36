"""Each group against the limits that the policy sets for it."""

from __future__ import annotations

from collections.abc import Iterable

from audit.documents.blocks import Paragraph, Section
from audit.documents.text import terms
from audit.documents.text.group_limits import (
    STANDINGS,
    format_figure,
    format_limit,
    summarise_limits,
    worst_first,
)
from audit.documents.text.tables import Cell, TextTable
from audit.record.comparison import Reason
from audit.record.group_limits import GroupLimit, Standing
from audit.record.schema import DetectorRecord, Record

_TONES: dict[Standing, str] = {"breached": "fail", "met": "pass"}
_SURPRISES: dict[Reason | None, str] = {
    Reason.CORRECTION: "could be chance among the groups",
    Reason.MISSING_ANSWERS: "answers are missing",
    Reason.NO_IDS: "no ids",
}


def make_standing_cell(standing: Standing, limits: Iterable[GroupLimit]) -> Cell:
    """Give the standing of these limits, and say why where an interval seems to settle it."""
    reasons = (_SURPRISES[each.reason] for each in limits if each.reason in _SURPRISES)
    why = next(reasons, "") if standing == "not settled" else ""
    return Cell(STANDINGS[standing], why, tone=_TONES.get(standing, ""))


def show_group_limits(record: Record, detector: DetectorRecord, most: int) -> Section:
    every = detector.fitness.group_limits if detector.fitness else []
    limits = [each for each in worst_first(every) if not each.is_moot]
    rows = [
        [
            terms.name_subject(record, each.attribute, each.group, each.role),
            terms.name_rate(each.rate),
            format_limit(each.kind, each.limit),
            format_figure(each),
            f"{each.people:,}",
            make_standing_cell(each.standing, [each]),
        ]
        for each in limits
    ]
    headers = ["Group", "Rate", "Limit", "Figure (interval)", terms.name_units(record), "Standing"]
    table = TextTable(headers, rows, rest_in="limits.csv").limit_rows(most)
    summary = Paragraph(summarise_limits(limits), style="caption")
    return Section("The policy’s limits on each group", [summary, table])
