"""How far several groups' rates lie apart, with intervals that also hold when they are equal.

Each index is the largest of several contrasts, so its estimate is too high when groups are alike.
Its lower limit therefore allows for the choice of the contrast, and can reach the value of no gap.
Its upper limit needs no allowance, since it only has to hold for the one that is truly largest.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import scipy  # Its `optimize` is slow to import, and so is left to load on first use.
from scipy import special

from audit.stats.arrays import Floats
from audit.stats.contrasts import Contrast, divide
from audit.stats.estimates import Estimate, t_quantile

_TINY = 1e-300
_UNBOUNDED = math.log(1e6)
"""A rate whose one error is a small part of a person has a lower limit that is all but 0."""


@dataclass(frozen=True)
class Rates:
    """Two or more groups' rates, whose weighted sums get their limits by MOVER."""

    estimates: Sequence[Estimate]
    when_adding: Floats
    when_subtracting: Floats
    """Their correlations, of which those that would narrow an interval are shrunk."""

    @classmethod
    def of(cls, estimates: Sequence[Estimate]) -> Rates:
        adding, subtracting = np.eye(len(estimates)), np.eye(len(estimates))
        for (i, one), (j, other) in combinations(enumerate(estimates), 2):
            adding[i, j] = adding[j, i] = one.correlation(other, subtracting=False)
            subtracting[i, j] = subtracting[j, i] = one.correlation(other, subtracting=True)
        return cls([each.detached() for each in estimates], adding, subtracting)

    @cached_property
    def values(self) -> Floats:
        return np.array([each.value for each in self.estimates])

    def limits(self, alpha: float) -> Floats:
        """Give a row of lower limits, and one of upper limits."""
        return np.array([each.limits(alpha) for each in self.estimates]).T

    def reach_up(self, weights: Floats, values: Floats, limits: Floats) -> float:
        """Say how far a weighted sum's upper limit lies above it, on any scale of the rates."""
        margins = weights * (np.where(weights > 0, limits[1], limits[0]) - values)
        alike = np.outer(weights, weights) > 0
        correlations = np.where(alike, self.when_adding, -self.when_subtracting)
        np.fill_diagonal(correlations, 1.0)
        return math.sqrt(max(float(margins @ correlations @ margins), 0.0))


@dataclass(frozen=True)
class GiniOfRates(Contrast):
    """The mean gap between two groups, over twice the mean rate. Undefined if all rates are 0.

    It is a sum of the rates with weights by their rank, over their plain sum.
    """

    rates: Rates

    @property
    def value(self) -> float:
        values = self.rates.values
        return max(divide(float(_weigh_ranks(values) @ values), float(values.sum())), 0.0)

    def limits(self, alpha: float) -> tuple[float, float]:
        values, limits = self.rates.values, self.rates.limits(alpha)
        # Scheffé's multiple holds for every order that the groups could have come out in.
        widening = math.sqrt(special.chdtri(len(values) - 1, alpha)) / t_quantile(alpha, math.inf)
        low = -self._find_upper_limit(-_weigh_ranks(values), limits, widening)
        # The true order is not known, and an uncertain group could be at either end of it.
        orders = {tuple(_weigh_ranks(each)) for each in (values, *limits)}
        high = max(self._find_upper_limit(np.array(each), limits, 1.0) for each in orders)
        return max(low, 0.0), high

    def _find_upper_limit(self, weights: Floats, limits: Floats, widening: float) -> float:
        """Find the largest G for which the interval of the sum of (weight - G) x rate reaches 0."""
        values = self.rates.values

        def reach(gini: float) -> float:
            up = self.rates.reach_up(weights - gini, values, limits)
            return float((weights - gini) @ values) + widening * up

        estimate = float(weights @ values / values.sum())
        if reach(1.0) >= 0:
            return 1.0
        return float(scipy.optimize.brentq(reach, estimate - 1e-9, 1.0, xtol=1e-7))


@dataclass(frozen=True)
class MaxOverGeometricMean(Contrast):
    """The highest rate over the geometric mean of all. Undefined if any rate is 0."""

    rates: Rates

    @property
    def null(self) -> float:
        return 1.0

    @property
    def value(self) -> float:
        if not self.rates.values.all():
            return math.nan
        logs = np.log(self.rates.values)
        return math.exp(max(logs.max() - logs.mean(), 0.0))

    def limits(self, alpha: float) -> tuple[float, float]:
        logs = np.log(self.rates.values)
        contrasts = np.eye(len(logs)) - 1 / len(logs)
        alphas = allow_for_choice(alpha, len(logs)), alpha
        wide, plain = (np.log(self.rates.limits(each).clip(_TINY)) for each in alphas)
        # The logarithm of a noisy rate is too low on average, which adds up over many groups.
        variances = np.array([each.variance for each in self.rates.estimates])
        too_low = np.log1p(variances / self.rates.values**2) / 2
        low = max(
            each @ logs + each.clip(max=0) @ too_low - self.rates.reach_up(-each, logs, wide)
            for each in contrasts
        )
        high = max(each @ logs + self.rates.reach_up(each, logs, plain) for each in contrasts)
        return math.exp(max(low, 0.0)), math.exp(high) if high < _UNBOUNDED else math.inf


@dataclass(frozen=True)
class Largest(Contrast):
    """The largest of several ratios."""

    ratios: Sequence[Contrast]
    least: float = 0.0
    """What it is known to reach, whatever the data."""

    @property
    def null(self) -> float:
        return 1.0

    @property
    def value(self) -> float:
        return max(each.value for each in self.ratios)

    def limits(self, alpha: float) -> tuple[float, float]:
        wide = allow_for_choice(alpha, len(self.ratios))
        low = max(each.limits(wide)[0] for each in self.ratios)
        return max(low, self.least), max(each.limits(alpha)[1] for each in self.ratios)


def allow_for_choice(alpha: float, groups: int) -> float:
    """Share alpha among the gaps that could have come out largest. Two groups have only one."""
    return alpha / (groups - 1)


def _weigh_ranks(values: Floats) -> Floats:
    """Give each value a weight from -1 for the lowest to 1 for the highest."""
    ranks = values.argsort(kind="stable").argsort()
    return np.asarray(2 * ranks / (len(values) - 1) - 1, dtype=np.float64)
