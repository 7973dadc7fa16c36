"""The report's tables, laid out from a record's rows."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from audit.documents.findings import fold
from audit.explanations.rates import GroupRate
from audit.inference.gate import is_moot
from audit.inputs.data import UNKNOWN, Role
from audit.inputs.measures import MEASURES
from audit.record.comparison import Comparison
from audit.record.schema import DetectorRecord

BATTERY = {
    "air": "Adverse impact",
    "air_standardized": "At the same mix",
    "fpr_ratio": "False positives",
    "fnr_ratio": "False negatives",
    "tpr_ratio": "True positives",
    "tnr_ratio": "True negatives",
    "accuracy_ratio": "Accuracy",
    "precision_ratio": "Precision",
    "tp_score_diff": "Mean score",
    "no_answer_ratio": "No answer",
}
REACH = 32
"""A forest plot shows ratios from 1 / REACH to REACH."""


@dataclass(frozen=True)
class Grid:
    columns: list[str]
    lines: list[dict[str, Comparison]]


def battery(rows: Sequence[Comparison], split: str, *, crossed: bool = False) -> Grid:
    """A line for each group and role, and a column for each measure."""
    lines: dict[tuple[object, ...], dict[Role, dict[str, Comparison]]] = {}
    for row in rows:
        if row.split == split and row.measure in BATTERY and (" & " in row.attribute) == crossed:
            roles = lines.setdefault((row.attribute, row.group, row.reference), {})
            roles.setdefault(row.role, {})[row.measure] = row
    flat = [line for roles in lines.values() for line in roles.values()]
    return Grid([name for name in BATTERY if any(name in line for line in flat)], flat)


def disagreement(row: Comparison) -> str:
    """A word for where the conventional flag and the evidence over people part ways."""
    if row.flag in ("red", "yellow"):
        return {"inconclusive": "unproven", "pass": "within policy"}.get(row.verdict or "", "")
    return "despite the colour" if row.flag == "green" and row.verdict == "fail" else ""


def side_by_side(detectors: Sequence[DetectorRecord]) -> Grid:
    """A line for each question on which some detector fails, with each one's strongest row."""
    lines: dict[object, dict[str, Comparison]] = {}
    for detector in detectors:
        for verdict in ("fail", "inconclusive", "pass", "untestable"):
            for item in fold(detector.primary, verdict):
                lines.setdefault(item.row.question, {}).setdefault(detector.name, item.row)
    failing = [line for line in lines.values() if any(r.verdict == "fail" for r in line.values())]
    return Grid([detector.name for detector in detectors], failing)


def forest(rows: Iterable[Comparison], attribute: str) -> list[list[Comparison]]:
    """An attribute's tested ratios by measure and group. Equal face and body rows share a line."""
    lines: dict[object, list[Comparison]] = {}
    for row in rows:
        tested = row.low is not None and not is_moot(row)
        if row.attribute == attribute and MEASURES[row.measure].is_ratio and tested:
            lines.setdefault(row.evidence, []).append(row)
    order = list(MEASURES)
    return sorted(lines.values(), key=lambda line: (order.index(line[0].measure), line[0].group))


def place(ratio: float) -> float:
    """How far across a forest plot a ratio lies, in percent."""
    return round(50 + 50 * math.log(min(max(ratio, 1 / REACH), REACH), REACH), 2)


@dataclass(frozen=True)
class HeatMap:
    attribute: str
    role: Role
    rate: str
    rows: list[str]
    columns: list[str]
    cells: dict[str, GroupRate]
    """By the intersection's name, which is its row's and its column's joined by ` & `."""
    highest: float


def heat_maps(detector: DetectorRecord) -> list[HeatMap]:
    groups: dict[str, dict[str, None]] = {}
    crossed: dict[tuple[str, Role, str], dict[str, GroupRate]] = {}
    for rate in detector.explanations.rates:
        if rate.attribute and rate.group and rate.group != UNKNOWN:
            groups.setdefault(rate.attribute, {})[rate.group] = None
            # In a real video the face is the body.
            if rate.crossed and (rate.rate == "fnr" or (rate.rate, rate.role) == ("fpr", "face")):
                crossed.setdefault((rate.attribute, rate.role, rate.rate), {})[rate.group] = rate
    maps = []
    for (attribute, role, name), cells in crossed.items():
        rows, columns = (list(groups.get(part, ())) for part in attribute.split(" & ", 1))
        tested = (cell.figure.value or 0 for cell in cells.values() if cell.figure.low is not None)
        maps.append(HeatMap(attribute, role, name, rows, columns, cells, max(tested, default=0)))
    return maps
