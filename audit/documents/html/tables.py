"""The report's tables, laid out from a record's rows."""

from __future__ import annotations

import math
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass

from audit.documents.findings import fold, with_findings_from_scores
from audit.inputs.data import UNKNOWN, Role, distinct_roles
from audit.inputs.groups import intersection_name
from audit.inputs.measures import (
    BY_RATE,
    FNR,
    FPR,
    MEASURES,
    Kind,
)
from audit.record.comparison import Comparison
from audit.record.dataset import Overview
from audit.record.explanations import GroupRate
from audit.record.schema import DetectorRecord

BATTERY = {name: each.battery_heading for name, each in MEASURES.items() if each.battery_heading}
REACH = 32
"""A forest plot shows ratios from 1 / REACH to REACH."""


@dataclass(frozen=True)
class Grid:
    columns: list[str]
    lines: list[dict[str, Comparison]]


def battery(rows: Sequence[Comparison], split: str, attributes: Container[str]) -> Grid:
    """Lay out a line for each group and role, and a column for each measure."""
    lines: dict[tuple[object, ...], dict[Role, dict[str, Comparison]]] = {}
    for row in with_findings_from_scores(rows):
        if row.split == split and row.measure in BATTERY and row.attribute in attributes:
            roles = lines.setdefault((row.attribute, row.group, row.reference), {})
            roles.setdefault(row.role, {})[row.measure] = row
    flat = [line for roles in lines.values() for line in roles.values()]
    return Grid([name for name in BATTERY if any(name in line for line in flat)], flat)


def disagreement(row: Comparison) -> str:
    """Give a word for where the conventional flag and the evidence over people part ways."""
    if row.flag in ("red", "yellow"):
        return {"inconclusive": "unproven", "pass": "within policy"}.get(row.verdict or "", "")
    return "despite the colour" if row.flag == "green" and row.verdict == "fail" else ""


def side_by_side(detectors: Sequence[DetectorRecord]) -> Grid:
    """Lay out each question on which some detector fails, with each one's strongest row."""
    lines: dict[object, dict[str, Comparison]] = {}
    for detector in detectors:
        for verdict in ("fail", "inconclusive", "pass", "untestable"):
            for item in fold(detector.primary, verdict):
                lines.setdefault(item.row.topic, {}).setdefault(detector.name, item.row)
    failing = [line for line in lines.values() if any(r.verdict == "fail" for r in line.values())]
    return Grid([detector.name for detector in detectors], failing)


def forest(rows: Sequence[Comparison], attribute: str) -> list[list[Comparison]]:
    """List an attribute's tested ratios by measure and group. Equal roles share a line."""
    lines: dict[object, list[Comparison]] = {}
    for row in with_findings_from_scores(rows):
        tested = row.low is not None and not row.is_moot
        if row.attribute == attribute and MEASURES[row.measure].is_ratio and tested:
            lines.setdefault(row.evidence, []).append(row)
    order = list(MEASURES)
    return sorted(lines.values(), key=lambda line: (order.index(line[0].measure), line[0].group))


def place(ratio: float) -> float:
    """Say how far across a forest plot a ratio lies, in percent."""
    return round(50 + 50 * math.log(min(max(ratio, 1 / REACH), REACH), REACH), 2)


@dataclass(frozen=True)
class HeatMap:
    attribute: str
    role: Role
    rate: str
    rows: list[str]
    columns: list[str]
    cells: dict[str, GroupRate]
    """By the intersection's name, which is made of its row's and its column's."""
    highest: float

    def cell(self, row: str, column: str) -> GroupRate | None:
        return self.cells.get(intersection_name(row, column))


def heat_maps(detector: DetectorRecord, overview: Overview) -> list[HeatMap]:
    """Lay out each error rate of each intersection as a grid."""
    intersections = overview.intersections
    groups: dict[str, dict[str, None]] = {}
    crossed: dict[tuple[str, Role, str], dict[str, GroupRate]] = {}
    for rate in detector.explanations.rates:
        if not rate.attribute or not rate.group or rate.group == UNKNOWN:
            continue
        groups.setdefault(rate.attribute, {})[rate.group] = None
        measure = BY_RATE[rate.rate]
        is_distinct = rate.role in distinct_roles(overview.roles, measure.needs)
        if rate.attribute in intersections and measure in (FPR, FNR) and is_distinct:
            crossed.setdefault((rate.attribute, rate.role, rate.rate), {})[rate.group] = rate
    maps = []
    for (attribute, role, name), cells in crossed.items():
        rows, columns = (list(groups.get(part, ())) for part in intersections[attribute])
        tested = (cell.figure.value or 0 for cell in cells.values() if cell.figure.low is not None)
        maps.append(HeatMap(attribute, role, name, rows, columns, cells, max(tested, default=0)))
    return maps


def without_threshold(
    rows: Iterable[Comparison], split: str, attributes: Container[str]
) -> list[Comparison]:
    """Pick the comparisons whose measure does not depend on the threshold."""
    return [
        row
        for row in rows
        if MEASURES[row.measure].kind in (Kind.AUC, Kind.LOSS)
        if row.split == split and row.attribute in attributes
    ]
