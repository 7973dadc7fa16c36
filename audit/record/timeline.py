"""What a record says of a detector over time."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import date

from audit.inputs.data import Period
from audit.model import Model
from audit.record.fields import Interval, Public


class Series(Model):
    """A group's rate or gap in each period, by face. Without an attribute it is everyone's."""

    attribute: Public | None = None
    group: Public | None = None
    rate: Public
    """A rate such as `fpr`, or its ratio to the reference group's, such as `fpr_ratio`."""
    figures: list[Interval]


class RateChange(Model):
    """A step in a rate, among videos that are alike in the other attributes."""

    attribute: Public | None = None
    group: Public | None = None
    rate: Public
    period: date
    """The first period at the new level."""
    before: float
    after: float
    ratio: Interval
    provisional: bool
    """Whether the videos name nobody, so that the change is only possible."""


class Timeline(Model):
    every: Period
    periods: list[date]
    """The first day of each period that has videos."""
    series: list[Series]
    changes: list[RateChange]

    def list_rows(self) -> Iterator[dict[str, object]]:
        """List the rows of `trend.csv`, but for the detector."""
        established = (each for each in self.changes if not each.provisional)
        begun = {(each.attribute, each.group, each.rate, each.period) for each in established}
        for series in self.series:
            subject = {"attribute": series.attribute, "group": series.group, "rate": series.rate}
            for period, figure in zip(self.periods, series.figures, strict=True):
                changed = (*subject.values(), period) in begun
                yield {"period": period.isoformat(), **subject, **vars(figure), "changed": changed}
