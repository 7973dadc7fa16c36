"""Power and sample size: the gaps that a set can detect, and the people that would settle one."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import scipy  # Its `optimize` is slow to import, and so is left to load on first use.
from scipy import special

from audit.stats.clusters import Clusters
from audit.stats.contrasts import Ratio
from audit.stats.estimates import Rate, degrees_of_freedom, t_quantile
from audit.stats.intraclass import IntraclassCorrelation


def expected_rate(clusters: Clusters, value: float, icc: IntraclassCorrelation) -> Rate:
    """Give the estimate that these videos would yield if their observed rate were `value`."""
    size = len(clusters) / icc.design_effect(clusters)
    df = degrees_of_freedom(clusters, icc) if clusters.shared_pairs.any else math.inf
    return Rate(value=value, variance=value * (1 - value) / size, size=size, df=df)


Hurdle = tuple[float, float]
"""A ratio, and the alpha at which the lower limit must exceed it. At 1, the estimate must."""

LUCK = (np.arange(9) + 0.5) / 9
"""The quantiles of the reference's count of errors that stand for its whole distribution."""


def list_lucky_counts(size: int, rate: float) -> list[int]:
    """List the binomial count of errors at each quantile of `LUCK`."""

    def has_at_most(errors: int) -> float:
        return float(special.bdtr(errors, size, rate))

    return [bisect_left(range(size), luck, key=has_at_most) for luck in LUCK]


def detectable_ratio(
    group: Rate, reference: Rate, *, hurdles: Sequence[Hurdle], power: float
) -> float:
    """Find the smallest true ratio whose counts of errors clear every hurdle with this chance.

    Each side's errors are binomial at its effective size, and the reference keeps its rate.
    Infinite if the group could err on every video and not be found out.
    """
    size, others = (max(round(side.size), 1) for side in (group, reference))

    def count_needed(their_errors: int) -> int:
        theirs = replace(reference, value=their_errors / others)

        def is_found(errors: int) -> bool:
            ratio = Ratio(replace(group, value=errors / size), theirs)
            return all(
                (ratio.value if alpha == 1 else ratio.limits(alpha)[0]) > limit
                for limit, alpha in hurdles
            )

        return bisect_left(range(size + 1), True, lo=1, key=is_found)

    counts = list_lucky_counts(others, reference.value)
    by_count = {count: count_needed(count) for count in set(counts)}
    needed = np.array([by_count[count] for count in counts])

    def surplus(rate: float) -> float:
        return float(special.bdtrc(needed - 1, size, rate).mean()) - power

    if surplus(1.0) <= 0:
        return math.inf
    return float(scipy.optimize.brentq(surplus, 0.0, 1.0)) / reference.value


POWER = 0.8
MOST_PEOPLE = 100_000


@dataclass(frozen=True)
class InconclusiveGap:
    """An inconclusive gap, on a scale on which 0 is none, such as the logarithm of a ratio.

    Its chances are by the normal approximation.
    """

    estimate: float
    band: tuple[float, float]
    variances: tuple[float, float]
    """What the group and the reference each add to its variance now."""
    people: tuple[int, int]
    alpha: float
    """The level of its interval."""
    alpha_to_fail: float
    """The level at which it would be a finding, if it were the only one."""
    fails_on_interval: bool

    def error(self, people: tuple[float, float]) -> float:
        """Give the standard error with so many people on each side, and never fewer than now."""
        parts = zip(self.variances, self.people, people, strict=True)
        return math.sqrt(sum(variance * now / max(now, then) for variance, now, then in parts))

    def chance_to_settle(self, people: tuple[float, float]) -> float:
        """Give the chance of a pass or a fail, over the gaps that today's evidence allows."""
        final = self.error(people)
        spread = math.sqrt(max(self.error(self.people) ** 2 - final**2, 1e-30))
        passing = self._chance_to_pass(self.estimate, spread, final)
        return passing + self._chance_to_fail(self.estimate, spread, final)

    def size_to_settle(self) -> float:
        """Find the people per side at which the gap would likely settle, and pass if it is 0."""

        def chance(size: float) -> float:
            final = self.error((size, size))
            if_fair = self._chance_to_pass(0.0, final, final)
            return min(if_fair, self.chance_to_settle((size, size)))

        return self._find_smallest_size(chance)

    def size_to_confirm(self) -> float:
        """Find the people per side at which the gap would likely fail, if its estimate is true."""

        def chance(size: float) -> float:
            final = self.error((size, size))
            return self._chance_to_fail(self.estimate, final, final)

        return self._find_smallest_size(chance)

    def _chance_to_pass(self, centre: float, spread: float, final: float) -> float:
        margin = t_quantile(self.alpha, math.inf) * final
        return _chance_between(self.band[0] + margin, self.band[1] - margin, centre, spread)

    def _chance_to_fail(self, centre: float, spread: float, final: float) -> float:
        critical_gap = t_quantile(self.alpha_to_fail, math.inf) * final
        margin = t_quantile(self.alpha, math.inf) * final if self.fails_on_interval else 0.0
        low = min(self.band[0] - margin, -critical_gap)
        high = max(self.band[1] + margin, critical_gap)
        return 1 - _chance_between(low, high, centre, spread)

    def _find_smallest_size(self, chance: Callable[[float], float]) -> float:
        too_few = float(min(self.people))
        plenty = float(MOST_PEOPLE)
        if chance(plenty) < POWER:
            return math.inf
        while plenty > 1.01 * too_few:
            middle = math.sqrt(too_few * plenty)
            if chance(middle) >= POWER:
                plenty = middle
            else:
                too_few = middle
        return math.ceil(plenty)


def _chance_between(low: float, high: float, centre: float, spread: float) -> float:
    below_high = special.ndtr((high - centre) / spread)
    return max(float(below_high - special.ndtr((low - centre) / spread)), 0.0)
