"""Ratios, differences and paired differences of estimates, with their intervals and p-values."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import Self

import numpy as np
import scipy  # Its `optimize` is slow to import, and so is left to load on first use.
from scipy import special

from audit.rule import UNSEEN_VIDEOS
from audit.stats.arrays import Bools, Floats
from audit.stats.clusters import Clusters, Influence
from audit.stats.estimates import Estimate, Mean, critical_values, t_quantile

SMALLEST_P = 1e-30
"""Smaller p-values are reported as this one; the quantile functions are not trusted beyond it."""


class Contrast(ABC):
    """A gap with an interval at any level. Its p-value is read off the interval, so they agree."""

    @property
    def null(self) -> float:
        """The value that means no gap."""
        return 0.0

    @property
    @abstractmethod
    def value(self) -> float: ...

    @abstractmethod
    def limits(self, alpha: float) -> tuple[float, float]: ...

    def p_value(self) -> float:
        """Find the alpha at which the interval just touches `null`."""

        def clearance(log_alpha: float) -> float:
            return self._clearance(math.exp(log_alpha))

        smallest = math.log(SMALLEST_P)
        largest = -1e-6
        if clearance(largest) <= 0:
            return 1.0
        if clearance(smallest) > 0:
            return SMALLEST_P
        return math.exp(scipy.optimize.brentq(clearance, smallest, largest, xtol=1e-10))

    def _clearance(self, alpha: float) -> float:
        """Say how far the interval lies from `null`: positive if it excludes it."""
        low, high = self.limits(alpha)
        return max(low - self.null, self.null - high)


@dataclass(frozen=True)
class TwoGroupContrast(Contrast):
    group: Estimate
    reference: Estimate
    correlation: float = 0.0

    @classmethod
    def between(cls, group: Estimate, reference: Estimate) -> Self:
        correlation = group.correlation(reference, subtracting=True)
        return cls(group.detached(), reference.detached(), correlation)


class Difference(TwoGroupContrast):
    """Group minus reference, by MOVER (Zou and Donner 2008)."""

    @property
    def value(self) -> float:
        return self.group.value - self.reference.value

    def limits(self, alpha: float) -> tuple[float, float]:
        a = self.group.value
        b = self.reference.value
        a_low, a_high = self.group.limits(alpha)
        b_low, b_high = self.reference.limits(alpha)
        return (
            self.value - self._margin(a - a_low, b_high - b),
            self.value + self._margin(a_high - a, b - b_low),
        )

    def _margin(self, first: float, second: float) -> float:
        return math.sqrt(first**2 + second**2 - 2 * self.correlation * first * second)


class WelchDifference(Difference):
    """The difference of two means, with Welch and Satterthwaite's degrees of freedom."""

    def limits(self, alpha: float) -> tuple[float, float]:
        a = self.group
        b = self.reference
        assert isinstance(a, Mean)
        assert isinstance(b, Mean)
        if a.variance + b.variance == 0:
            return self.value, self.value
        total = a.variance + b.variance
        df = total**2 / (a.variance**2 / a.df + b.variance**2 / b.df)
        skew = (a.skew * a.variance**1.5 - b.skew * b.variance**1.5) / total**1.5
        down, up = critical_values(alpha, df, skew)
        error = self._margin(math.sqrt(a.variance), math.sqrt(b.variance))
        return self.value - down * error, self.value + up * error


class Ratio(TwoGroupContrast):
    """Group over reference, by MOVER-R in a form that also holds when either rate is 0."""

    @property
    def null(self) -> float:
        return 1.0

    @property
    def value(self) -> float:
        return divide(self.group.value, self.reference.value)

    def difference(self) -> Difference:
        return Difference(self.group, self.reference, self.correlation)

    def limits(self, alpha: float) -> tuple[float, float]:
        a = self.group.value
        b = self.reference.value
        a_low, a_high = self.group.limits(alpha)
        b_low, b_high = self.reference.limits(alpha)
        low = self._lower_limit(a, a - a_low, b, b_high - b)
        inverse_low = self._lower_limit(b, b - b_low, a, a_high - a)
        return low, divide(1, inverse_low)

    def _lower_limit(self, top: float, down: float, bottom: float, up: float) -> float:
        """Find the smallest R for which the MOVER interval of `top` - R x `bottom` reaches 0.

        That is a root of (top - R bottom)^2 = down^2 + R^2 up^2 - 2 r R down up. The textbook form
        divides by bottom^2 - up^2, which may vanish; this one has the root rationalised.
        """
        constant = top**2 - down**2
        if constant <= 0:
            return 0.0
        half_linear = top * bottom - self.correlation * down * up
        discriminant = half_linear**2 - (bottom**2 - up**2) * constant
        return constant / (half_linear + math.sqrt(max(discriminant, 0.0)))

    def _clearance(self, alpha: float) -> float:
        # The ratio's limit crosses 1 where the difference's crosses 0, and the latter is finite.
        return self.difference()._clearance(alpha)


@dataclass(frozen=True)
class TContrast(Contrast):
    """A difference with a t interval, from a variance and degrees of freedom that a model gives."""

    difference: float
    variance: float
    df: float

    @property
    def value(self) -> float:
        return self.difference

    def limits(self, alpha: float) -> tuple[float, float]:
        margin = t_quantile(alpha, self.df) * math.sqrt(self.variance)
        return self.value - margin, self.value + margin

    def p_value(self) -> float:
        statistic = abs(self.value) / math.sqrt(self.variance)
        return max(2 * float(special.stdtr(self.df, -statistic)), SMALLEST_P)


@dataclass(frozen=True)
class SelectedContrast(Contrast):
    """A contrast that was the best of `choices`, with Bonferroni's correction for that."""

    contrast: Contrast
    choices: float

    @property
    def null(self) -> float:
        return self.contrast.null

    @property
    def value(self) -> float:
        return self.contrast.value

    def limits(self, alpha: float) -> tuple[float, float]:
        return self.contrast.limits(alpha / self.choices)

    def p_value(self) -> float:
        return min(self.contrast.p_value() * self.choices, 1.0)


@dataclass(frozen=True)
class Gini(Contrast):
    """|2 AUC - 1|, with the AUC's interval folded at one half."""

    auc: Estimate

    @property
    def value(self) -> float:
        return abs(2 * self.auc.value - 1)

    def limits(self, alpha: float) -> tuple[float, float]:
        low, high = (2 * limit - 1 for limit in self.auc.limits(alpha))
        return max(low, -high, 0.0), min(max(high, -low), 1.0)

    def _clearance(self, alpha: float) -> float:
        low, high = self.auc.limits(alpha)
        return max(low - 0.5, 0.5 - high)


def divide(top: float, bottom: float) -> float:
    """Divide two rates. 0/0 is undefined (NaN) and x/0 is unbounded."""
    if bottom == 0:
        return math.nan if top == 0 else math.inf
    return top / bottom


@dataclass(frozen=True, eq=False)
class Term:
    """A mean that is part of a difference."""

    values: Floats
    among: Bools
    """The cells over which it is taken."""
    clusters: Clusters
    unseen: float = 0.0
    """With sampled labels, how far one video that was not drawn could move the values' sum."""


@dataclass(frozen=True, kw_only=True)
class PairedDifference(Mean):
    people: int
    """The fewest people behind any of the difference's terms."""

    def p_value(self) -> float:
        if self.value == 0:
            return 1.0
        return 2 * float(special.stdtr(self.df, -abs(self.value) / np.sqrt(self.variance)))


def estimate_paired_difference(value: float, terms: Sequence[Term]) -> PairedDifference:
    """Give a difference whose error is, to first order, that of the sum of the terms' means.

    Each person is left out of all terms at once, so what is hard for both sides cancels. The terms
    must number their people alike, and be of the same videos unless those are in buckets.
    """
    subsets = [term.clusters[term.among] for term in terms]
    parts = list(zip(terms, subsets, strict=True))
    influences = (Influence.of_mean(term.values[term.among], subset) for term, subset in parts)
    people = min(subset.people for subset in subsets)
    # A few people who all differ alike show no spread, and must not look certain.
    least = (value / people) ** 2
    variance = max(reduce(add, influences).variance, _vary_by_video(parts), least)
    unseen = sum((term.unseen / subset.weights.total) ** 2 for term, subset in parts)
    return PairedDifference(
        value=value,
        variance=variance + UNSEEN_VIDEOS * unseen,
        df=max(min(subset.effective_people for subset in subsets) - 1, 1),
        people=people,
    )


def _vary_by_video(parts: Sequence[tuple[Term, Clusters]]) -> float:
    """Give the variance of the terms' sum if the videos were independent."""
    whole = parts[0][0].clusters
    if whole.buckets:  # Cells do not say which videos two terms share, and buckets are many.
        return 0.0
    by_video = np.zeros(len(whole))
    for term, subset in parts:
        values = term.values[term.among]
        by_video[term.among] += (values - subset.weights.mean(values)) / subset.weights.total
    return float(whole.weights.weigh_twice(by_video**2).sum())
