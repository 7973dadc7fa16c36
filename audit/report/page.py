"""Fill the report's templates from a record."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from jinja2 import Environment, PackageLoader, StrictUndefined

from audit import wording
from audit.comparison import Comparison
from audit.findings import Findings
from audit.measures import MEASURES
from audit.record import Record
from audit.report import charts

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


@dataclass(frozen=True)
class Grid:
    """One split's comparisons: a line for each group and role, a column for each measure."""

    measures: list[str]
    lines: list[dict[str, Comparison]]


def grid(rows: Sequence[Comparison], split: str, measures: Sequence[str], crossed: bool) -> Grid:
    lines: dict[tuple[object, ...], dict[str, Comparison]] = {}
    for row in rows:
        if row.split == split and row.measure in measures and (" & " in row.attribute) == crossed:
            lines.setdefault((row.attribute, row.group, row.reference, row.role), {})[
                row.measure
            ] = row
    order = {key[:3]: position for position, key in reversed(list(enumerate(lines)))}
    present = [name for name in measures if any(name in line for line in lines.values())]
    return Grid(present, [lines[key] for key in sorted(lines, key=lambda key: order[key[:3]])])


def render_report(record: Record) -> str:
    environment = Environment(
        loader=PackageLoader("audit.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("report.html").render(
        record=record,
        policy=record.policy,
        overview=record.overview,
        findings={
            d.name: Findings.of(d.comparisons, record.policy.primary) for d in record.detectors
        },
        say=wording,
        charts=charts,
        grid=grid,
        battery=BATTERY,
        measures=MEASURES,
    )
