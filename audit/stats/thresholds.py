"""Thresholds that are estimated from the scores, and what their sampling error does to a rate."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special

from audit.stats.arrays import Floats
from audit.stats.estimates import Estimate, Rate, SampledRate, WeightedSum, t_quantile
from audit.stats.histogram import Histogram

ABOVE_ALL = math.nextafter(1, math.inf)
"""The threshold that flags no score."""
DET_LEVELS = special.ndtr(np.arange(-3.75, 3.8, 0.25))
"""From under 0.01% to over 99.99%, evenly on a normal-deviate axis."""


@dataclass(frozen=True, eq=False)
class ErrorCurve:
    """Both error rates at every threshold. A threshold flags the scores at it and above it.

    A score is infinite where no answer counts as a flag, or as none.
    """

    reals: Histogram
    fakes: Histogram

    def fpr(self, cuts: Floats | float) -> Floats:
        return 1 - self.reals.below(cuts) / self.reals.total

    def fnr(self, cuts: Floats | float) -> Floats:
        return self.fakes.below(cuts) / self.fakes.total

    def find_cut(self, fpr: float) -> float:
        """Find the lowest threshold that flags at most this share of the real videos."""
        return _within_scale(self.reals.threshold_for(fpr))

    def find_cut_for_misses(self, fnr: float) -> float:
        """Find the highest threshold that misses at most this share of the fakes."""
        return _within_scale(float(self.fakes.at_rank(fnr * self.fakes.total)))

    def find_equal_cut(self) -> float:
        """Find the score from which the two rates are the nearest to each other."""
        cuts, excess = self.excess_misses
        return float(cuts[np.abs(excess[:-1]).argmin()])

    @cached_property
    def excess_misses(self) -> tuple[Floats, Floats]:
        """Every threshold that makes a difference, and the FNR less the FPR there, which rises."""
        scores = np.union1d(self.reals.values, self.fakes.values)
        cuts = np.append(scores[np.isfinite(scores)], ABOVE_ALL)
        return cuts, self.fnr(cuts) - self.fpr(cuts)

    def trace(self) -> list[tuple[float, float]]:
        """Trace the DET curve, with a point wherever either rate passes one of `DET_LEVELS`."""
        reals, fakes = (side.at_rank(DET_LEVELS * side.total) for side in (self.reals, self.fakes))
        # Just above a real video's score is where the curve turns its corner.
        cuts = np.union1d(np.nextafter(reals, np.inf), fakes).clip(0, ABOVE_ALL)[::-1]
        points = zip(self.fpr(cuts).tolist(), self.fnr(cuts).tolist(), strict=True)
        # Of the points at one FPR the last stays, which has the fewest misses.
        return list({_round_rate(fpr): _round_rate(fnr) for fpr, fnr in points}.items())


@dataclass(frozen=True, eq=False)
class ThresholdLuck:
    """Where an estimated threshold could lie with other people (after Woodruff 1952)."""

    lenient: float
    strict: float
    alpha: float
    setter: Estimate
    """The statistic that set it, which rises with the threshold."""

    @classmethod
    def at_fpr(cls, curve: ErrorCurve, target: float, fpr: Rate, alpha: float) -> ThresholdLuck:
        """Read off the thresholds for the rates that a set could show at the true one."""
        error = math.sqrt(target * (1 - target) / fpr.size)
        fewest = target - t_quantile(alpha, fpr.df) * error
        most = replace(fpr, value=target).limits(alpha)[1]
        # If a set might well have no false positive there, it may lie beyond all that this one has.
        strict = curve.find_cut(fewest) if fewest > 0 else ABOVE_ALL
        lenient = _within_scale(curve.reals.highest_spared(most))
        return cls(lenient, strict, alpha, WeightedSum.of([fpr], [-1]))

    @classmethod
    def at_equal_rates(
        cls, curve: ErrorCurve, fpr: Estimate, fnr: Estimate, alpha: float
    ) -> ThresholdLuck:
        """Read off the thresholds between which the two rates cannot be told apart."""
        setter = WeightedSum.of([fnr, fpr], [1, -1])
        low, high = setter.limits(alpha)
        cuts, excess = curve.excess_misses
        lenient = excess.searchsorted(min(setter.value, 0) + setter.value - high, "right") - 1
        strict = excess.searchsorted(max(setter.value, 0) + setter.value - low, "left")
        ends = cuts.take([lenient, strict], mode="clip")
        return cls(float(ends[0]), float(ends[1]), alpha, setter)

    def widen(
        self, rate: Estimate, ends: tuple[float, float], *, rises: bool
    ) -> tuple[float, float]:
        """Give a rate's limits. `ends` are its values at the lenient and the strict threshold.

        Its own margins and the threshold's are combined by their correlation (MOVER). The limits
        are never narrower than its own, so they also hold at the threshold as it was found.
        """
        correlation = rate.correlation(self.setter, subtracting=rises) * (-1 if rises else 1)

        def combine(own: float, moved: float) -> float:
            return max(math.sqrt(own**2 + moved**2 + 2 * correlation * own * moved), own)

        low, high = rate.limits(self.alpha)
        down = combine(rate.value - low, max(rate.value - min(ends), 0))
        up = combine(high - rate.value, max(max(ends) - rate.value, 0))
        return max(rate.value - down, 0.0), min(rate.value + up, 1.0)

    def estimate_equal_rate(self, curve: ErrorCurve, fpr: Estimate, fnr: Estimate) -> Estimate:
        """Estimate the EER. The rate that moves less with the threshold decides more of it."""
        ends = np.array([self.lenient, self.strict])
        of_fpr, of_fnr = float(np.ptp(curve.fpr(ends))), float(np.ptp(curve.fnr(ends)))
        share = of_fnr / (of_fpr + of_fnr) if of_fpr + of_fnr else 0.5
        return WeightedSum.of([fpr, fnr], [share, 1 - share])


def borrow_design_effect(rate: Rate, commoner: Rate) -> Rate:
    """Give a rate the design effect at a threshold with more errors, if that is larger.

    A set that lacks the few people with the most errors understates both the rate and how much its
    errors cluster. More people's errors show the clustering.
    """
    if isinstance(rate, SampledRate) and isinstance(commoner, SampledRate):
        share = min(commoner.total / rate.total, 1.0)
        return replace(rate, size=max(share * rate.size, 1.0), total=share * rate.total)
    return replace(rate, size=min(rate.size, commoner.size))


def _within_scale(cut: float) -> float:
    return min(max(cut, 0.0), ABOVE_ALL)


def _round_rate(rate: float) -> float:
    """Keep three digits of the distance to the nearer end."""
    return round(1 - float(f"{1 - rate:.3g}"), 12) if rate > 0.5 else float(f"{max(rate, 0):.3g}")
