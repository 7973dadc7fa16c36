"""Take one measure on any set of videos, and set two such readings against each other."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from audit.data import Role
from audit.measures import Kind, Measure
from audit.sample import Sample
from audit.stats import per_video
from audit.stats.arrays import Bools, Floats, Ints
from audit.stats.auc import RankLikeness, delong_variance, estimate_group_auc
from audit.stats.cast import Cast
from audit.stats.contrasts import Difference, Ratio, TwoSides, WelchDifference
from audit.stats.estimates import (
    Estimate,
    Mean,
    SkewedMean,
    WeightedSum,
    estimate_mean,
    estimate_rate,
)
from audit.stats.likeness import Likeness


@dataclass(frozen=True, eq=False)
class Side:
    """A measure's reading on one group."""

    rows: Ints
    """The videos in the denominator, as positions in the sample."""
    people: int
    """Distinct people among them, in the role that is compared."""
    support: int
    """The fewest people behind any part of the reading, in either role."""
    estimate: Estimate | None
    """None where the measure is undefined."""

    @property
    def value(self) -> float:
        return self.estimate.value if self.estimate else math.nan


class Meter(ABC):
    """`groups` numbers each video's group; likeness is pooled within them."""

    contrast_type: type[TwoSides] = Ratio
    needs_both_labels = False

    def __init__(self, measure: Measure, sample: Sample, groups: Ints) -> None:
        self.measure = measure
        self.sample = sample
        self.groups = groups
        self.counted = measure.counts(sample)
        self.values: Floats = measure.outcome(sample).astype(np.float64)

    def side(self, members: Bools, role: Role) -> Side:
        rows = np.flatnonzero(members & self.counted)
        cast = self.sample.cast[rows]
        people = int(np.count_nonzero(np.bincount(getattr(cast, role))))
        parts = self._by_label(rows) if self.needs_both_labels else (rows,)
        if not all(map(len, parts)):
            return Side(rows, people, support=0, estimate=None)
        casts = [self.sample.cast[part] for part in parts] if self.needs_both_labels else [cast]
        return Side(rows, people, min(c.people for c in casts), self._estimate(rows, cast))

    def contrast(self, group: Side, reference: Side) -> TwoSides | None:
        if group.estimate is None or reference.estimate is None:
            return None
        return self.contrast_type.between(group.estimate, reference.estimate)

    def events(self, side: Side) -> int | None:
        """A rate's numerator."""
        return None

    def parts(self, group: Side, reference: Side) -> list[tuple[float, Ints, Ints]]:
        """The means whose weighted gaps make up the whole: a weight, and each side's videos."""
        return [(1.0, group.rows, reference.rows)]

    @abstractmethod
    def per_video_p(self, group: Side, reference: Side) -> float: ...

    @abstractmethod
    def _estimate(self, rows: Ints, cast: Cast) -> Estimate: ...

    @cached_property
    def _likeness(self) -> Likeness:
        pooled = self._pool(self.counted)
        # A person's errors on real and fake videos cancel to a degree that differs by group, so
        # for these measures other groups are a poor guide.
        return replace(pooled, df=0) if self.measure.mixes_labels else pooled

    def _pool(self, rows: Bools) -> Likeness:
        return Likeness.pooled(self.values[rows], self.sample.cast[rows], self.groups[rows])

    def _by_label(self, rows: Ints) -> tuple[Ints, Ints]:
        fake = self.sample.fake[rows]
        return rows[fake], rows[~fake]


class RateMeter(Meter):
    def events(self, side: Side) -> int:
        return int(self.values[side.rows].sum())

    def per_video_p(self, group: Side, reference: Side) -> float:
        return per_video.fisher_p(
            self.events(group), len(group.rows), self.events(reference), len(reference.rows)
        )

    def _estimate(self, rows: Ints, cast: Cast) -> Estimate:
        return estimate_rate(self.values[rows], cast, self._likeness)


class StandardizedRateMeter(Meter):
    """The rate that a group would have with the whole sample's mix of fake and real."""

    needs_both_labels = True

    @cached_property
    def _mix(self) -> tuple[float, float]:
        share_fake = float(self.sample.fake[self.counted].mean())
        return share_fake, 1 - share_fake

    @cached_property
    def _likenesses(self) -> tuple[Likeness, Likeness]:
        fake = self.sample.fake
        return self._pool(self.counted & fake), self._pool(self.counted & ~fake)

    def parts(self, group: Side, reference: Side) -> list[tuple[float, Ints, Ints]]:
        by_label = self._by_label(group.rows), self._by_label(reference.rows)
        return list(zip(self._mix, *by_label, strict=True))

    def per_video_p(self, group: Side, reference: Side) -> float:
        variance = 0.0
        for weight, a, b in self.parts(group, reference):
            pooled = float(self.values[np.concatenate([a, b])].var())
            variance += weight**2 * pooled * (1 / len(a) + 1 / len(b))
        return per_video.z_test_p(group.value - reference.value, variance)

    def _estimate(self, rows: Ints, cast: Cast) -> Estimate:
        rates = [
            estimate_rate(self.values[part], self.sample.cast[part], likeness)
            for part, likeness in zip(self._by_label(rows), self._likenesses, strict=True)
        ]
        return WeightedSum.of(rates, self._mix)


class MeanMeter(Meter):
    contrast_type: type[TwoSides] = WelchDifference
    mean_type = Mean

    def per_video_p(self, group: Side, reference: Side) -> float:
        return per_video.welch_p(self.values[group.rows], self.values[reference.rows])

    def _estimate(self, rows: Ints, cast: Cast) -> Estimate:
        return estimate_mean(self.values[rows], cast, self._likeness, self.mean_type)


class LossMeter(MeanMeter):
    contrast_type = Difference
    mean_type = SkewedMean


class AucMeter(Meter):
    contrast_type = Difference
    needs_both_labels = True

    @cached_property
    def _rank_likeness(self) -> RankLikeness:
        part = self.sample[self.counted]
        return RankLikeness.pooled(part.score, part.fake, part.cast, self.groups[self.counted])

    def per_video_p(self, group: Side, reference: Side) -> float:
        variance = sum(
            delong_variance(self.values[side.rows], self.sample.fake[side.rows])
            for side in (group, reference)
        )
        return per_video.z_test_p(group.value - reference.value, variance)

    def _estimate(self, rows: Ints, cast: Cast) -> Estimate:
        scores, fake = self.values[rows], self.sample.fake[rows]
        return estimate_group_auc(scores, fake, cast, self._rank_likeness)


_METERS: dict[Kind, type[Meter]] = {
    Kind.RATE: RateMeter,
    Kind.STANDARDIZED_RATE: StandardizedRateMeter,
    Kind.MEAN: MeanMeter,
    Kind.LOSS: LossMeter,
    Kind.AUC: AucMeter,
}


def meter_for(measure: Measure, sample: Sample, groups: Ints) -> Meter:
    return _METERS[measure.kind](measure, sample, groups)
