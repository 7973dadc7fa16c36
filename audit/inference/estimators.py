"""Estimate one measure on any set of videos, and contrast two such estimates."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from audit.inputs.data import Role
from audit.inputs.measures import Kind, Measure
from audit.inputs.policy import Policy
from audit.inputs.predictions import OUTCOMES, Predictions
from audit.model import defined
from audit.record.fields import Interval
from audit.stats import p_values
from audit.stats.arrays import Bools, Floats, Ints
from audit.stats.clusters import Clusters
from audit.stats.contrasts import Contrast, Difference, Ratio, TwoGroupContrast, WelchDifference
from audit.stats.estimates import (
    Estimate,
    Mean,
    SkewedMean,
    WeightedSum,
    estimate_mean,
    estimate_rate,
)
from audit.stats.intraclass import IntraclassCorrelation
from audit.stats.roc import PlacementCorrelations, delong_variance, estimate_group_auc
from audit.stats.weights import Weights


@dataclass(frozen=True, eq=False)
class GroupEstimate:
    """A measure's estimate for one group."""

    rows: Ints
    """The videos in the denominator, as positions in the predictions."""
    weights: Weights
    people: int
    """Distinct people among them, in the role that is compared."""
    support: int
    """The fewest people behind any part of the estimate, in either role."""
    estimate: Estimate | None
    """None where the measure is undefined."""

    @property
    def value(self) -> float:
        return self.estimate.value if self.estimate else math.nan

    @property
    def videos(self) -> int:
        return self.weights.videos

    def interval(self, policy: Policy) -> Interval:
        return make_interval(self.estimate, policy, self.support)


Pair = tuple[GroupEstimate, GroupEstimate]
"""The estimates of a group and of its reference."""


class Estimator(ABC):
    """One measure, ready to be estimated on any group of a split's videos.

    `groups` numbers each video's group; the intraclass correlation is pooled within them.
    """

    contrast_type: type[TwoGroupContrast] = Ratio
    needs_both_labels = False

    def __init__(self, measure: Measure, predictions: Predictions, groups: Ints) -> None:
        assert predictions.has_truth or not measure.needs_truth
        self.measure = measure
        self.predictions = predictions
        self.groups = groups
        self.counted = measure.counts(predictions)
        self.values: Floats = measure.outcome(predictions).astype(np.float64)

    def estimate_group(self, members: Bools, role: Role) -> GroupEstimate:
        rows = np.flatnonzero(members & self.counted)
        clusters = self.predictions.clusters[rows]
        people = clusters.people_in(role)
        parts = self._by_label(rows) if self.needs_both_labels else (rows,)
        if not all(map(len, parts)):
            return GroupEstimate(rows, clusters.weights, people, support=0, estimate=None)
        support = clusters.people
        if self.needs_both_labels:
            support = min(self.predictions.clusters[part].people for part in parts)
        return GroupEstimate(
            rows, clusters.weights, people, support, self._estimate(rows, clusters)
        )

    def contrast(self, group: GroupEstimate, reference: GroupEstimate) -> TwoGroupContrast | None:
        if group.estimate is None or reference.estimate is None:
            return None
        return self.contrast_type.between(group.estimate, reference.estimate)

    def events(self, side: GroupEstimate) -> int | None:
        """Count a rate's numerator. None if the rate is no plain share of its videos."""
        return None

    def parts(
        self, group: GroupEstimate, reference: GroupEstimate
    ) -> list[tuple[float, Ints, Ints]]:
        """List the means whose weighted gaps make up the whole: a weight, and each side's rows."""
        return [(1.0, group.rows, reference.rows)]

    def per_video_p(self, group: GroupEstimate, reference: GroupEstimate) -> float:
        """Run the conventional test, which knows of no people and of no weights."""
        return math.nan if group.weights.is_sampled else self._test_videos(group, reference)

    @abstractmethod
    def _test_videos(self, group: GroupEstimate, reference: GroupEstimate) -> float: ...

    @abstractmethod
    def _estimate(self, rows: Ints, clusters: Clusters) -> Estimate: ...

    @cached_property
    def _icc(self) -> IntraclassCorrelation:
        pooled = self._pool(self.counted)
        # A person's errors on real and fake videos cancel to a degree that differs by group, so
        # for these measures other groups are a poor guide.
        return replace(pooled, df=0) if self.measure.mixes_labels else pooled

    def _pool(self, rows: Bools) -> IntraclassCorrelation:
        return IntraclassCorrelation.pooled(
            self.values[rows], self.predictions.clusters[rows], self.groups[rows]
        )

    def _by_label(self, rows: Ints) -> tuple[Ints, Ints]:
        fake = self.predictions.fake[rows]
        return rows[fake], rows[~fake]

    def _find_unseen(self, rows: Ints) -> tuple[float, float] | None:
        """Find the most that an event, and another video, could weigh among videos like these."""
        heaviest = self.predictions.heaviest
        if heaviest is None:
            return None
        # Each label with each outcome, to see which outcomes the measure takes for events.
        threshold = self.predictions.threshold
        cases = replace(
            self.predictions[np.repeat(rows[:1], 2 * len(OUTCOMES))],
            fake=np.repeat([False, True], len(OUTCOMES)),
            score=np.tile([threshold - 1, threshold, np.nan], 2),
        )
        counted = self.measure.counts(cases) & np.isin(cases.fake, self.predictions.fake[rows])
        is_event = self.measure.outcome(cases).astype(bool)
        most = np.tile(heaviest[rows].max(axis=0), 2)
        event, other = (most[counted & side].max(initial=0) for side in (is_event, ~is_event))
        return float(event or most.max()), float(other or most.max())


class RateEstimator(Estimator):
    def events(self, side: GroupEstimate) -> int | None:
        return None if side.weights.is_sampled else side.weights.count(self.values[side.rows] > 0)

    def _test_videos(self, group: GroupEstimate, reference: GroupEstimate) -> float:
        counts = (n for side in (group, reference) for n in (self.events(side) or 0, side.videos))
        return p_values.fisher_p(*counts)

    def _estimate(self, rows: Ints, clusters: Clusters) -> Estimate:
        return estimate_rate(self.values[rows], clusters, self._icc, self._find_unseen(rows))


class StandardizedRateEstimator(Estimator):
    """The rate that a group would have with the whole split's mix of fake and real."""

    needs_both_labels = True

    @cached_property
    def _mix(self) -> tuple[float, float]:
        share_fake = self.predictions.share(self.predictions.fake, self.counted)
        return share_fake, 1 - share_fake

    @cached_property
    def _icc_by_label(self) -> tuple[IntraclassCorrelation, IntraclassCorrelation]:
        fake = self.predictions.fake
        return self._pool(self.counted & fake), self._pool(self.counted & ~fake)

    def parts(
        self, group: GroupEstimate, reference: GroupEstimate
    ) -> list[tuple[float, Ints, Ints]]:
        by_label = self._by_label(group.rows), self._by_label(reference.rows)
        return list(zip(self._mix, *by_label, strict=True))

    def _test_videos(self, group: GroupEstimate, reference: GroupEstimate) -> float:
        weights = self.predictions.weights
        variance = 0.0
        for weight, a, b in self.parts(group, reference):
            both = np.concatenate([a, b])
            pooled = weights[both].variance(self.values[both])
            variance += weight**2 * pooled * (1 / weights[a].videos + 1 / weights[b].videos)
        return p_values.z_test_p(group.value - reference.value, variance)

    def _estimate(self, rows: Ints, clusters: Clusters) -> Estimate:
        rates = [
            estimate_rate(
                self.values[part], self.predictions.clusters[part], icc, self._find_unseen(part)
            )
            for part, icc in zip(self._by_label(rows), self._icc_by_label, strict=True)
        ]
        return WeightedSum.of(rates, self._mix)


class MeanEstimator(Estimator):
    contrast_type: type[TwoGroupContrast] = WelchDifference
    mean_type = Mean

    def _test_videos(self, group: GroupEstimate, reference: GroupEstimate) -> float:
        return p_values.welch_p(*((self.values[s.rows], s.weights) for s in (group, reference)))

    def _estimate(self, rows: Ints, clusters: Clusters) -> Estimate:
        return estimate_mean(self.values[rows], clusters, self._icc, self.mean_type)


class LossEstimator(MeanEstimator):
    contrast_type = Difference
    mean_type = SkewedMean


class AucEstimator(Estimator):
    contrast_type = Difference
    needs_both_labels = True

    @cached_property
    def _placement_icc(self) -> PlacementCorrelations:
        part = self.predictions[self.counted]
        return PlacementCorrelations.pooled(
            part.score, part.fake, part.clusters, self.groups[self.counted]
        )

    def _test_videos(self, group: GroupEstimate, reference: GroupEstimate) -> float:
        variance = sum(
            delong_variance(self.values[side.rows], self.predictions.fake[side.rows], side.weights)
            for side in (group, reference)
        )
        return p_values.z_test_p(group.value - reference.value, variance)

    def _estimate(self, rows: Ints, clusters: Clusters) -> Estimate:
        scores = self.values[rows]
        fake = self.predictions.fake[rows]
        unseen = self.predictions.find_heaviest(rows)
        return estimate_group_auc(scores, fake, clusters, self._placement_icc, unseen)


_ESTIMATORS: dict[Kind, type[Estimator]] = {
    Kind.RATE: RateEstimator,
    Kind.STANDARDIZED_RATE: StandardizedRateEstimator,
    Kind.MEAN: MeanEstimator,
    Kind.LOSS: LossEstimator,
    Kind.AUC: AucEstimator,
    Kind.SCORE_SHIFT: MeanEstimator,  # Within strata. Its test is `score_shifts`.
}


def make_estimator(measure: Measure, predictions: Predictions, groups: Ints) -> Estimator:
    """Make a measure's estimator. `groups` numbers each video's group."""
    return _ESTIMATORS[measure.kind](measure, predictions, groups)


def estimate_overall(measure: Measure, predictions: Predictions) -> GroupEstimate:
    """Estimate a measure with everyone as one group."""
    estimator = make_estimator(measure, predictions, np.zeros(len(predictions), dtype=np.int64))
    return estimator.estimate_group(predictions.everything, "face")


def make_interval(source: Estimate | Contrast | None, policy: Policy, *people: int) -> Interval:
    """Put an estimate into a record, with limits if each count of `people` is enough."""
    if source is None or math.isnan(source.value):
        return Interval()
    if not policy.has_enough(*people):
        return Interval(value=source.value)
    low, high = source.limits(policy.alpha)
    return Interval(value=source.value, low=defined(low), high=defined(high))
