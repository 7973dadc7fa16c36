"""The conventional battery, in the terms of IQT Labs' audit of FakeFinder."""

from __future__ import annotations

from collections.abc import Container, Iterator

from audit.documents.blocks import Block, Paragraph
from audit.documents.report.evidence import Evidence
from audit.documents.text import terms
from audit.documents.text.comparison_sentences import format_estimate
from audit.documents.text.formatting import (
    format_p_value,
    format_percent,
    format_shares,
    join_at_most,
)
from audit.documents.text.tables import BATTERY_HEADINGS, Battery, Cell, TextTable, find_t_test
from audit.documents.wording import Wording
from audit.record.comparison import Comparison

MOST_ROWS = 100
_MARKS = {"red": " ■", "yellow": " ▲"}


def explain_battery(words: Wording) -> Paragraph:
    return words.caption(
        "These tests follow IQT Labs’ audit of FakeFinder. Adverse impact is a group’s share of",
        "flagged videos over the reference’s, and “at the same mix” gives both groups the same",
        "share of fakes. Differential validity asks whether the detector is as right for one group",
        "as for another, and is tested by the other ratios. Beneath each ratio are its two rates.",
        "The gap in mean score is on caught fakes, with the p-value of a t-test that counts videos",
        "and not people. The marks follow a convention, however few people a figure rests on: ■ is",
        "adverse impact under four fifths, and ▲ any other ratio outside 0.8 to 1.25, or a score",
        "gap of 10%. Only a cell that names a finding is one, and it says who is worse off.",
    )


def show_battery(evidence: Evidence, split: str, attributes: Container[str]) -> Iterator[Block]:
    record = evidence.record
    battery = Battery.of(evidence.detector.comparisons, split, attributes)
    rows = []
    for line in battery.lines:
        first = next(iter(line.values()))
        who = f"{first.group}{terms.name_role(record, first.role)}"
        cells = (_make_cell(evidence, line.get(name)) for name in battery.measures)
        rows.append([Cell(who, f"against {first.reference}"), *cells])
    headers = ["Group", *(BATTERY_HEADINGS[name] for name in battery.measures)]
    yield TextTable(headers, rows, is_dense=True).limit_rows(MOST_ROWS)
    mixed = [
        f"{terms.name_subject(record, row.attribute, row.group, row.role)} "
        f"({row.ratio_at_same_mix:.2f})"
        for line in battery.lines
        for row in line.values()
        if row.ratio_at_same_mix is not None
    ]
    if mixed:
        yield Paragraph(
            "Adverse impact is explained by the groups’ shares of fakes, and goes at the same mix, "
            f"for {join_at_most(mixed, 6)}.",
            style="note",
        )


def _make_cell(evidence: Evidence, row: Comparison | None) -> str:
    if row is None:
        return ""
    text, small = format_estimate(row), ""
    if row.percent_gap is not None:
        text = format_percent(row.percent_gap / 100)
        small = "" if find_t_test(row) is None else f"p {format_p_value(find_t_test(row))}"
    elif row.value is not None and row.reference_value is not None:
        small = " / ".join(format_shares(row.value, row.reference_value, significant=2))
    text += _MARKS.get(row.flag or "", "")
    found = evidence.cells.find_finding(row)
    if found is None:
        return Cell(text, small, tone=row.flag or "")
    small = "; ".join(filter(None, [small, f"finding {found.number}, worse for {row.worse_off}"]))
    # A shade on this group's line would say that this group is the one that is harmed.
    tone = "found" if row.worse_off == row.group else ""
    return Cell(text, small, tone=tone, link=found.anchor)
