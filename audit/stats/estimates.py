"""One group's rate or mean, with limits that treat the person as the unit of evidence."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import combinations
from operator import add
from typing import Self

import numpy as np
from scipy import special

from audit.rule import MAX_CORRELATION, PRIOR_PEOPLE
from audit.stats.arrays import Floats
from audit.stats.clusters import Clusters, Influence
from audit.stats.intraclass import IntraclassCorrelation


@dataclass(frozen=True, kw_only=True)
class Estimate(ABC):
    value: float
    variance: float
    influence: Influence | None = field(default=None, repr=False, compare=False)
    """The jackknife's values, which give the covariance with estimates from the same people."""
    shrinkage: float = 1.0
    """The weight of the group's own jackknife against the pooled estimate, from 0 to 1."""

    @abstractmethod
    def limits(self, alpha: float) -> tuple[float, float]:
        """Give the two-sided interval at confidence 1 - `alpha`."""

    def detached(self) -> Self:
        """Copy the estimate without its influence values, which are as large as the whole set."""
        return replace(self, influence=None)

    def with_missing(self, share: float, outcome: float) -> Self:
        """Give the estimate if a missing share of all the videos had had this outcome."""
        return replace(self, value=(1 - share) * self.value + share * outcome)

    def correlation(self, other: Estimate, *, subtracting: bool) -> float:
        """Correlate two estimates through the people that they share.

        A correlation that would narrow the interval is shrunk towards 0.
        """
        spread = math.sqrt(self.variance * other.variance)
        if self.influence is None or other.influence is None or spread == 0:
            return 0.0
        correlation = self.influence.covariance(other.influence) / spread
        correlation = max(-MAX_CORRELATION, min(correlation, MAX_CORRELATION))
        narrows = (correlation > 0) == subtracting
        return correlation * math.sqrt(self.shrinkage * other.shrinkage) if narrows else correlation


@dataclass(frozen=True, kw_only=True)
class Rate(Estimate):
    """A share, with Wilson's limits at its effective size, widened where events are few."""

    size: float
    """The number of independent videos that would tell as much."""
    df: float

    def limits(self, alpha: float) -> tuple[float, float]:
        rate = self.value
        pull = t_quantile(alpha, self.df) ** 2 / self.size
        margin = math.sqrt(pull * rate * (1 - rate) + pull**2 / 4)

        def lower(share: float) -> float:
            if share == 0:
                return 0.0
            # Rationalised, so that it keeps its digits far into the tail.
            wilson = share**2 / (share + pull / 2 + margin)
            return min(wilson, _beta_lower_limit(share * self.size, self.size, alpha))

        return min(lower(rate), rate), max(1 - lower(1 - rate), rate)


@dataclass(frozen=True, kw_only=True)
class SampledRate(Rate):
    """A share among sampled labels, in which a few heavy videos may be all that stands for many.

    One effective size cannot say that events are counted exactly and the others only roughly. So
    each of the two totals has a gamma distribution with room for one more video, of the weight
    that such a video would have had (Fay and Feuer 1997).
    """

    total: float
    """The videos that the labelled ones stand for, over their design effect."""
    typical: tuple[float, float]
    """The weight of an event, and that of another video."""
    unseen: tuple[float, float]
    """The most that one more of each could weigh."""

    def limits(self, alpha: float) -> tuple[float, float]:
        low = self._lower_limit(self.value, alpha, own=0, other=1)
        high = 1 - self._lower_limit(1 - self.value, alpha, own=1, other=0)
        return min(low, self.value), max(high, self.value)

    def _lower_limit(self, share: float, alpha: float, *, own: int, other: int) -> float:
        if share <= 0:
            return 0.0
        # Korn and Graubard's allowance for few people.
        total = self.total * (t_quantile(alpha, math.inf) / t_quantile(alpha, self.df)) ** 2
        events = share * total / self.typical[own]
        rest = (1 - share) * total
        more = 1 - _credit(rest / self.typical[other])
        rest_squares = rest * self.typical[other] + more * self.unseen[other] ** 2
        rest += more * self.unseen[other]
        shapes = events + _credit(events), rest**2 / rest_squares
        drawn = float(special.betaincinv(*shapes, alpha / 2))
        weighted = drawn * self.typical[own]
        return weighted / (weighted + (1 - drawn) * rest_squares / rest)


@dataclass(frozen=True, kw_only=True)
class Mean(Estimate):
    df: float
    skew: float = 0.0
    """The skewness of the mean itself, and not of single videos."""

    def limits(self, alpha: float) -> tuple[float, float]:
        error = math.sqrt(self.variance)
        down, up = critical_values(alpha, self.df, self.skew)
        return self.value - down * error, self.value + up * error


@dataclass(frozen=True, kw_only=True)
class SkewedMean(Mean):
    """A mean of positive values with a long right tail, such as losses: limits on the log scale."""

    def limits(self, alpha: float) -> tuple[float, float]:
        spread = math.sqrt(self.variance) / self.value
        down, up = (
            math.exp(min(r * spread, 50.0)) for r in critical_values(alpha, self.df, self.skew)
        )
        return self.value / down, self.value * up


@dataclass(frozen=True, kw_only=True)
class WeightedSum(Estimate):
    """A linear combination, whose limits are recovered from those of its parts (MOVER)."""

    parts: tuple[Estimate, ...]
    weights: tuple[float, ...]
    correlations: Floats = field(repr=False, compare=False)

    @classmethod
    def of(cls, parts: Sequence[Estimate], weights: Sequence[float]) -> WeightedSum:
        correlations = np.eye(len(parts))
        for i, j in combinations(range(len(parts)), 2):
            correlation = parts[i].correlation(parts[j], subtracting=weights[i] * weights[j] < 0)
            correlations[i, j] = correlations[j, i] = correlation
        terms = list(zip(parts, weights, strict=True))
        influence = [
            part.influence * weight for part, weight in terms if part.influence is not None
        ]
        spreads = [weight * math.sqrt(part.variance) for part, weight in terms]
        return cls(
            value=sum(weight * part.value for part, weight in terms),
            variance=_combine(spreads, correlations) ** 2,
            influence=reduce(add, influence) if influence else None,
            shrinkage=min(part.shrinkage for part in parts),
            parts=tuple(part.detached() for part in parts),
            weights=tuple(weights),
            correlations=correlations,
        )

    def with_missing(self, share: float, outcome: float) -> Self:
        parts = tuple(part.with_missing(share, outcome) for part in self.parts)
        return replace(super().with_missing(share, outcome), parts=parts)

    def limits(self, alpha: float) -> tuple[float, float]:
        down = []
        up = []
        for part, weight in zip(self.parts, self.weights, strict=True):
            low, high = part.limits(alpha)
            below = weight * (part.value - low)
            above = weight * (high - part.value)
            down.append(below if weight > 0 else above)
            up.append(above if weight > 0 else below)
        return (
            self.value - _combine(down, self.correlations),
            self.value + _combine(up, self.correlations),
        )


def estimate_rate(
    events: Floats,
    clusters: Clusters,
    icc: IntraclassCorrelation,
    unseen: tuple[float, float] | None = None,
) -> Rate:
    """Estimate the share of `events` (0 or 1 for each cell) that are 1.

    With sampled labels, `unseen` is the most that an event, and another video, could weigh.
    """
    weights = clusters.weights
    if weights.is_sampled:
        return _estimate_sampled_rate(events, clusters, icc, unseen or (weights.heaviest,) * 2)
    videos = weights.videos
    rate = weights.mean(events)
    spread = rate * (1 - rate)
    if not clusters.shared_pairs.any:
        influence = Influence.of_mean(events, clusters)
        return Rate(
            value=rate, variance=spread / videos, influence=influence, size=videos, df=math.inf
        )
    own = _GroupVariance.of(events, clusters)
    size = max(videos / own.blend(own.design_effect, icc.design_effect(clusters), icc), 1.0)
    return Rate(
        value=rate,
        variance=spread / size,
        influence=own.rescale_influence(spread / size),
        shrinkage=own.shrinkage,
        size=size,
        df=degrees_of_freedom(clusters, icc),
    )


def _estimate_sampled_rate(
    events: Floats, clusters: Clusters, icc: IntraclassCorrelation, unseen: tuple[float, float]
) -> SampledRate:
    weights = clusters.weights
    rate = min(weights.mean(events), 1.0)
    typical = [
        float(weights.weigh_twice(side).sum()) / weights.sum(side) if side.any() else heaviest
        for side, heaviest in zip((events, 1 - events), unseen, strict=True)
    ]
    # Korn and Graubard's effective size is the total over this weight and the design effect.
    weight = typical[0] * (1 - rate) + typical[1] * rate
    own = _GroupVariance.of(events, clusters)
    effect, df = 1.0, math.inf
    if clusters.shared_pairs.any:
        predicted = 1 + (icc.design_effect(clusters) - 1) / weight
        effect, df = own.blend(own.design_effect, predicted, icc), degrees_of_freedom(clusters, icc)
    size = max(weights.total / (weight * effect), 1.0)
    return SampledRate(
        value=rate,
        variance=rate * (1 - rate) / size,
        influence=own.rescale_influence(rate * (1 - rate) / size),
        shrinkage=own.shrinkage,
        size=size,
        df=df,
        total=weights.total / effect,
        typical=(typical[0], typical[1]),
        unseen=(max(unseen[0], typical[0]), max(unseen[1], typical[1])),
    )


def estimate_mean(
    values: Floats, clusters: Clusters, icc: IntraclassCorrelation, kind: type[Mean] = Mean
) -> Mean:
    weights = clusters.weights
    mean = weights.mean(values)
    own = _GroupVariance.of(values, clusters)
    if not clusters.shared_pairs.any:
        df = max(clusters.effective_people - 1, 1)
        skew = own.influence.skew if weights.is_sampled else 0.0
        return kind(value=mean, variance=own.independent, influence=own.influence, df=df, skew=skew)
    # A few people who happen to be alike also understate the spread of a single video.
    of_all = max(weights.variance(values) / max(weights.total - 1, 1), icc.variance / weights.total)
    predicted = max(own.independent, of_all) + (icc.design_effect(clusters) - 1) * of_all
    variance = own.blend(own.design_effect * own.independent, predicted, icc)
    return kind(
        value=mean,
        variance=variance,
        influence=own.rescale_influence(variance),
        shrinkage=own.shrinkage,
        df=degrees_of_freedom(clusters, icc),
        skew=own.influence.skew,
    )


def critical_values(alpha: float, df: float, skew: float) -> tuple[float, float]:
    """Say how many standard errors an interval goes down and up.

    A sample that misses its long tail has both a mean that is off and a spread that is too small.
    So that side gets Johnson's (1978) correction, and the other is not narrowed.
    """
    quantile = t_quantile(alpha, df)
    more = skew * (2 * quantile**2 + 1) / 6
    return quantile + max(-more, 0.0), quantile + max(more, 0.0)


def degrees_of_freedom(clusters: Clusters, icc: IntraclassCorrelation) -> float:
    """Count a group's own degrees of freedom, and those that the other groups lend it."""
    return borrow_degrees_of_freedom(clusters.effective_people - 1, icc.df)


def borrow_degrees_of_freedom(own: float, pooled: float) -> float:
    others = max(pooled - own, 0.0)
    return max(own + PRIOR_PEOPLE * others / (PRIOR_PEOPLE + others), 1.0)


def t_quantile(alpha: float, df: float) -> float:
    if math.isinf(df):
        return -float(special.ndtri(alpha / 2))
    return -float(special.stdtrit(df, alpha / 2))


def _beta_lower_limit(events: float, size: float, alpha: float) -> float:
    """Give Clopper and Pearson's exact limit up to one event, tending to Jeffreys's as events grow.

    Wilson's limit is far too high for a handful of events (Brown, Cai and DasGupta 2001): by it,
    one error in a small group would establish a gap.
    """
    credit = _credit(events)
    return float(special.betaincinv(events + credit, size - events + 1 - credit, alpha / 2))


def _credit(events: float) -> float:
    """Give the part of an event by which a limit moves from the exact one to Jeffreys's."""
    return (1 - 1 / max(events, 1)) / 2


@dataclass(frozen=True)
class _GroupVariance:
    """What a group's own videos say about the variance of their mean."""

    influence: Influence
    independent: float
    """The variance if the videos were independent."""
    shrinkage: float
    """Near 1 only with many people *and* many informative videos; 0 without any error."""

    @classmethod
    def of(cls, values: Floats, clusters: Clusters) -> _GroupVariance:
        influence = Influence.of_mean(values, clusters)
        if np.ptp(values) == 0:
            return cls(influence, independent=0.0, shrinkage=0.0)
        weights = clusters.weights
        people = clusters.effective_people - 1
        videos = weights.count_informative(values - weights.mean(values))
        support = people * videos / (people + videos)
        independent = weights.variance_of_mean(values)
        return cls(influence, independent, shrinkage=support / (support + PRIOR_PEOPLE))

    @property
    def design_effect(self) -> float:
        return max(self.influence.variance / self.independent, 1.0) if self.independent else 1.0

    def blend(self, own: float, pooled: float, icc: IntraclassCorrelation) -> float:
        if icc.df == 0 and own > pooled:
            return own
        # A group with more errors tends to have more spread between its people than the pool, so
        # its own figure is given up more slowly when the pool's is the smaller.
        weight = math.sqrt(self.shrinkage) if own > pooled else self.shrinkage
        return weight * own + (1 - weight) * pooled

    def rescale_influence(self, variance: float) -> Influence:
        """Rescale the influence to a blended variance, keeping the jackknife's correlations."""
        own = self.design_effect * self.independent
        return self.influence * (math.sqrt(variance / own) if own else 0.0)


def _combine(margins: Sequence[float], correlations: Floats) -> float:
    vector = np.array(margins)
    return math.sqrt(max(float(vector @ correlations @ vector), 0.0))
