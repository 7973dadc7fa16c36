"""The run record: every number that a document shows, and where it came from."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Annotated, Final, Literal

import pandas as pd
from pydantic import Field

from audit.inputs.data import ALL, Role, ScoreKind
from audit.inputs.policy import Policy
from audit.inputs.study import ThresholdSource
from audit.model import Model
from audit.nouns import NOUNS, Nouns
from audit.record.causes import Experiment
from audit.record.comparison import Comparison
from audit.record.dataset import Overview
from audit.record.explanations import Explanations, GroupRate
from audit.record.fields import Public, Shown
from audit.record.follow_ups import Change, FollowUps
from audit.record.group_limits import GroupLimit, tabulate_limits
from audit.record.performance import OverallPerformance
from audit.record.points import DetCurve, OperatingPoint, PointName
from audit.record.provenance import DetectorFacts, Provenance
from audit.record.ranking import Ranking
from audit.record.reading import find_scale
from audit.record.recruitment import Recruitment
from audit.record.scales import OwnScale
from audit.record.timeline import Timeline

FORMAT: Final = 3

RATE_COLUMNS = {
    **dict.fromkeys(("detector", "split", "role", "attribute", "group", "rate"), "str"),
    **dict.fromkeys(("value", "low", "high"), "float64"),
    **dict.fromkeys(("videos", "people"), "int64"),
}
POINT_COLUMNS = {
    **dict.fromkeys(("detector", "point"), "str"),
    "threshold": "float64",
    **dict.fromkeys(("attribute", "group", "role", "method", "rate"), "str"),
    **dict.fromkeys(("value", "low", "high"), "float64"),
    **dict.fromkeys(("videos", "people"), "int64"),
}
TREND_COLUMNS = {
    **dict.fromkeys(("detector", "period", "attribute", "group", "rate"), "str"),
    **dict.fromkeys(("value", "low", "high"), "float64"),
    "changed": "bool",
}
STRESS_COLUMNS = {
    **dict.fromkeys(("detector", "condition", "attribute", "group", "measure"), "str"),
    **dict.fromkeys(("estimate", "low", "high"), "float64"),
    **dict.fromkeys(("role", "reference", "baseline"), "str"),
    **dict.fromkeys(("before", "after", "p_adjusted"), "float64"),
    "verdict": "str",
    **dict.fromkeys(("videos", "people"), "Int64"),
}


class DetectorRecord(Model):
    name: Public
    score_kind: ScoreKind
    threshold: float
    """From 0 to 1. `Record.own_threshold` gives the one to show."""
    threshold_source: ThresholdSource
    statuses: dict[Public, int]
    comparisons: list[Comparison]
    explanations: Explanations
    stress: dict[Public, list[Change]]
    experiments: dict[Public, Experiment] = Field(default_factory=dict)
    """Both by condition."""
    fitness: OverallPerformance | None = None
    """None before version 3 of the statistics."""
    timeline: Timeline | None = None
    """Set if the videos have dates."""
    points: list[OperatingPoint] = Field(default_factory=list)
    det_curves: list[DetCurve] = Field(default_factory=list)
    """Both from version 6 of the statistics, as far as the labels and the scores give them."""

    def point(self, name: PointName) -> OperatingPoint | None:
        return next((each for each in self.points if each.name == name), None)

    @property
    def primary(self) -> list[Comparison]:
        return [row for row in self.comparisons if row.primary]

    @property
    def decisive(self) -> list[Comparison]:
        """The primary rows that the outcome rests on. Of the subgroups', those that fail."""
        return [row for row in self.comparisons if row.is_decisive]

    def rate(
        self,
        name: str,
        split: str,
        attribute: str | None = None,
        group: str | None = None,
        role: Role = "face",
    ) -> GroupRate | None:
        """Find one group's rate, or everyone's."""
        wanted = name, split, attribute, group, role
        rates = self.explanations.rates
        return next(
            (r for r in rates if (r.rate, r.split, r.attribute, r.group, r.role) == wanted), None
        )

    @property
    def answered_everything(self) -> bool:
        return self.statuses.keys() == {"ok"}


class Record(Model):
    """One audit: its inputs, its policy, and every figure that its documents show."""

    format: Literal[3] = FORMAT
    audit_id: Public
    """Names the figures. It stays the same when the same inputs are audited again."""
    statistics_version: int
    """Of the method that gave the figures and the verdicts."""
    created: datetime
    packages: dict[Public, Public]
    provenance: Provenance
    policy: Annotated[Policy, Shown()]
    overview: Overview
    warnings: list[Public]
    """What limits the verdicts."""
    detectors: list[DetectorRecord]
    recruitment: Recruitment | None = None
    ranking: Ranking | None = None
    """With two or more detectors, from version 3 of the statistics."""
    follow_ups: FollowUps = FollowUps()
    """Empty in a new `record.json`. They are stored beside it, in `follow-ups.json`."""

    def __repr__(self) -> str:
        names = ", ".join(self.detector_names)
        return f"<Record {self.audit_id}: {names} on {self.overview.splits[ALL].videos:,} videos>"

    __str__ = __repr__

    @property
    def nouns(self) -> Nouns:
        return NOUNS[self.provenance.medium]

    @property
    def comparisons(self) -> list[Comparison]:
        return [row for detector in self.detectors for row in detector.comparisons]

    @property
    def primary(self) -> list[Comparison]:
        return [row for row in self.comparisons if row.primary]

    @property
    def decisive(self) -> list[Comparison]:
        return [row for detector in self.detectors for row in detector.decisive]

    @property
    def detector_names(self) -> list[str]:
        return [detector.name for detector in self.detectors]

    def detector(self, name: str) -> DetectorRecord:
        return self.detectors[self.detector_names.index(name)]

    def rates(self) -> pd.DataFrame:
        """Return the rows of `rates.csv`."""
        return tabulate_rates({each.name: each.explanations.rates for each in self.detectors})

    def operating_points(self) -> pd.DataFrame:
        """Return the rows of `operating_points.csv`."""
        rows = (
            {"detector": detector.name, "point": point.name, "threshold": point.threshold}
            | vars(rate)
            | vars(rate.figure)
            for detector in self.detectors
            for point in detector.points
            for rate in point.rates
        )
        return pd.DataFrame(rows, columns=list(POINT_COLUMNS)).astype(POINT_COLUMNS)

    def limits(self) -> pd.DataFrame:
        """Return the rows of `limits.csv`."""
        by_source: dict[tuple[str, str], list[GroupLimit]] = {}
        for each in self.detectors:
            standards = each.explanations.standards
            by_source[each.name, "policy"] = each.fitness.group_limits if each.fitness else []
            by_source[each.name, "25% rule"] = standards.against_everyone if standards else []
        return tabulate_limits(by_source)

    def trend(self) -> pd.DataFrame:
        """Return the rows of `trend.csv`."""
        rows = (
            {"detector": detector.name, **row}
            for detector in self.detectors
            for row in (detector.timeline.list_rows() if detector.timeline else ())
        )
        return pd.DataFrame(rows, columns=list(TREND_COLUMNS)).astype(TREND_COLUMNS)

    def stress(self) -> pd.DataFrame:
        """Return the rows of `stress.csv`."""
        rows = (
            {"detector": detector.name, "condition": condition, "role": "face", **row}
            for detector in self.detectors
            for condition in detector.stress
            for row in _under(detector, condition)
        )
        return pd.DataFrame(rows, columns=list(STRESS_COLUMNS)).astype(STRESS_COLUMNS)

    def scale(self, detector: str) -> OwnScale:
        """Give a detector's own scale, whose `to_own` converts any score from 0 to 1."""
        return find_scale(self.provenance.reading, detector)

    def own_threshold(self, detector: DetectorRecord) -> float:
        """Give the audited threshold on the detector's own scale, whatever set it."""
        audited = detector.point("audited")
        if audited and audited.threshold is not None:
            return audited.threshold
        return self.scale(detector.name).state(detector.threshold)

    def facts(self, detector: str) -> DetectorFacts:
        return self.provenance.detectors.get(detector, DetectorFacts())


def tabulate_rates(by_detector: Mapping[str, Sequence[GroupRate]]) -> pd.DataFrame:
    rows = (
        {"detector": detector, **vars(rate), **vars(rate.figure)}
        for detector, rates in by_detector.items()
        for rate in rates
    )
    return pd.DataFrame(rows, columns=list(RATE_COLUMNS)).astype(RATE_COLUMNS)


def _under(detector: DetectorRecord, condition: str) -> Iterator[dict[str, object]]:
    experiment = detector.experiments.get(condition, Experiment(baseline="original", shifts=[]))
    against = {"baseline": experiment.baseline}
    for shift in experiment.shifts:
        yield {**vars(shift), **vars(shift.figure), "estimate": shift.figure.value, **against}
    for change in detector.stress[condition]:
        measure = f"{change.measure}_gap_change" if change.reference else f"{change.measure}_change"
        yield {**vars(change), "measure": measure, "estimate": change.change, **against}
