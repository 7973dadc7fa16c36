"""The report's tables that are about the whole audit, and not about one detector."""

from __future__ import annotations

from collections.abc import Sequence

from audit.documents.text import open_comparisons
from audit.documents.text.disparities import Disparity
from audit.documents.text.formatting import (
    capitalize_first,
    format_number,
    format_percent,
    humanize,
    join_with_and,
)
from audit.documents.text.group_limits import state_limit
from audit.documents.text.tables import Cell, TextTable
from audit.nouns import Nouns
from audit.record.dataset import EstimatedPeople, Overview
from audit.record.schema import Record


def tabulate_likely(gaps: Sequence[Disparity], nouns: Nouns) -> TextTable:
    rows = [
        [
            _make_title_cell(gap),
            gap.how_much,
            nouns.adapt(open_comparisons.REASONS[gap.row.reason]) if gap.row.reason else "",
        ]
        for gap in gaps
    ]
    return TextTable(["Likely", "What was seen", "It is no finding, because"], rows)


def tabulate_possible(gaps: Sequence[Disparity]) -> TextTable:
    rows = [[_make_title_cell(gap), gap.counts_sentence] for gap in gaps]
    return TextTable(["Possible", "What was seen"], rows)


def tabulate_findings(findings: Sequence[Disparity]) -> TextTable:
    rows: list[list[str]] = [
        [str(gap.number), _make_title_cell(gap), gap.how_much] for gap in findings
    ]
    return TextTable(["Finding", "Harm", "What was seen"], rows)


def tabulate_composition(overview: Overview) -> TextTable:
    """Count who is in the split that findings come from, by face."""
    rows = [
        [
            Cell(humanize(each.name), f"{each.labelled} labels" if each.labelled else ""),
            "; ".join(f"{count.group} {count.people:,}" for count in overview.count_by_face(each)),
        ]
        for each in overview.attributes
    ]
    return TextTable(["Attribute", "People" if overview.unit == "person" else "Originals"], rows)


def tabulate_unmatched(estimated: EstimatedPeople) -> TextTable:
    rows = [
        [
            f"{humanize(it.attribute)}: {it.group}",
            f"{it.unmatched:,} of {it.videos:,}",
            format_percent(it.unmatched / it.videos),
        ]
        for it in estimated.by_group
    ]
    return TextTable(
        ["Who", "Videos with an unmatched face", "Share"], rows if estimated.reasons else []
    )


def tabulate_agreement(overview: Overview) -> TextTable:
    rows = []
    for attribute in overview.attributes:
        if it := attribute.agreement:
            alpha = Cell(format_number(it.alpha), "ordinal" if it.ordinal else "nominal")
            counts = it.people, it.annotators, it.votes, it.abstentions
            doubts = it.disputed, it.tied, it.edited
            rows.append([humanize(attribute.name), alpha, *(f"{n:,}" for n in counts + doubts)])
    headers = ["Attribute", "Alpha", "People", "Annotators", "Votes", "Cannot tell"]
    return TextTable([*headers, "Disputed people", "Ties", "Edited by another"], rows)


def tabulate_inputs(record: Record) -> TextTable:
    rows = [
        [file.role, file.name, Cell(file.sha256, tone="hash")] for file in record.provenance.inputs
    ]
    return TextTable(["Input", "File", "SHA-256"], rows)


def list_limits(record: Record) -> list[str]:
    """State the limits, once for all the attributes that share them."""
    alike: dict[str, list[str]] = {}
    for attribute in record.overview.attributes:
        tolerance = record.policy.tolerance(attribute.name)
        text = f"ratios from {tolerance.band[0]} to {tolerance.band[1]}"
        if attribute.kind == "number":
            text += f" between bands, and a trend (Gini) up to {tolerance.gini}."
        else:
            text += f", and score gaps up to {format_percent(tolerance.score_gap)}."
        if tolerance.negligible_gap is not None:
            text += (
                " Rates that are shown to differ by less than "
                f"{format_percent(tolerance.negligible_gap)} count as equal."
            )
        text = text if tolerance.checked else "no gap is checked."
        if limits := record.policy.group_limits(attribute.name):
            stated = [state_limit(each.rate, each.kind, each.limit) for each in limits]
            text += f" Each group must have {join_with_and(stated)}."
        alike.setdefault(text, []).append(humanize(attribute.name))
    return [f"{capitalize_first(join_with_and(names))}: {text}" for text, names in alike.items()]


def _make_title_cell(gap: Disparity) -> Cell:
    whose = gap.detector.name if len(gap.record.detectors) > 1 else ""
    by = f"by {gap.record.nouns.name_role(gap.row.role)}" if gap.role_sentence else ""
    return Cell(gap.title, ", ".join(filter(None, [whose, by])))
