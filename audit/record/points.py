"""What a record says of a detector at its operating points, and of its DET curves."""

from __future__ import annotations

from typing import Literal

from audit.inputs.data import Role
from audit.model import Model
from audit.record.fields import ColumnValue, Interval, Public
from audit.rule import ENOUGH_FALSE_POSITIVES, ENOUGH_PEOPLE_FLAGGED

PointName = Literal["audited", "eer", "fpr=0.01", "fpr=0.001"]
ErrorRate = Literal["fpr", "fnr"]

TARGET_FPRS: dict[PointName, float] = {"fpr=0.01": 0.01, "fpr=0.001": 0.001}


class FalsePositives(Model):
    """The real videos that a threshold flags, which are all the evidence on where it lies."""

    videos: int
    people: int
    """In a large log there are at least so many, since its cells know only buckets of people."""

    @property
    def are_enough(self) -> bool:
        return self.videos >= ENOUGH_FALSE_POSITIVES and self.people >= ENOUGH_PEOPLE_FLAGGED


class PointRate(Model):
    """A row of `operating_points.csv`. What it does not name, it takes all of."""

    rate: ErrorRate
    attribute: Public | None = None
    group: Public | None = None
    role: Role | None = None
    method: ColumnValue | None = None
    figure: Interval
    events: int | None
    """The false positives or the misses. None with sampled labels."""
    videos: int
    people: int


class OperatingPoint(Model):
    """A detector at one threshold, on the primary split."""

    name: PointName
    threshold: float | None
    """On the detector's own scale. None if it gives only decisions, or if so many real videos have
    its highest score that the rate is met only by flagging no score at all."""
    false_positives: FalsePositives | None
    """None without real videos."""
    eer: Interval | None = None
    """The equal error rate, at the point `eer`."""
    rates: list[PointRate]

    def rate(
        self,
        name: ErrorRate,
        attribute: str | None = None,
        group: str | None = None,
        role: Role = "face",
        method: str | None = None,
    ) -> PointRate | None:
        """Find everyone's rate or a group's, on all fakes or on one kind."""
        wanted = name, attribute, group, role if attribute else None, method
        return next(
            (r for r in self.rates if (r.rate, r.attribute, r.group, r.role, r.method) == wanted),
            None,
        )


class DetCurve(Model):
    """A group's misses against its false positives, or without an attribute everyone's."""

    attribute: Public | None = None
    group: Public | None = None
    role: Role | None = None
    points: list[tuple[float, float]]
    """The FPR, which rises, and the FNR. A rate of 0 or 1 lies off a normal-deviate axis."""
