"""The ROC curve: its area with DeLong's and a person-level variance, and its operating points."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from audit.rule import PRIOR_PEOPLE, UNSEEN_VIDEOS
from audit.stats.arrays import Bools, Floats, Ints
from audit.stats.clusters import Clusters, Influence
from audit.stats.estimates import Mean, Rate, WeightedSum, estimate_mean, t_quantile
from audit.stats.histogram import ROUNDING, Histogram
from audit.stats.intraclass import IntraclassCorrelation
from audit.stats.weights import Weights


def placements(
    scores: Floats, positive: Bools, weights: Weights | None = None
) -> tuple[Floats, Floats]:
    """Compute DeLong's placement values.

    For each positive the share of negatives below it, and for each negative that of positives above
    it. Either array's mean is the AUC.
    """
    weights = weights or Weights(len(scores))
    highs, lows = scores[positive], scores[~positive]
    return (
        _share_below(highs, lows, weights[~positive]),
        1 - _share_below(lows, highs, weights[positive]),
    )


def auc(scores: Floats, positive: Bools, weights: Weights | None = None) -> float:
    """Compute the area under the ROC curve. NaN unless both classes are present."""
    if positive.all() or not positive.any():
        return math.nan
    weights = weights or Weights(len(scores))
    below = _share_below(scores[positive], scores[~positive], weights[~positive])
    return weights[positive].mean(below)


def delong_variance(scores: Floats, positive: Bools, weights: Weights | None = None) -> float:
    """Compute the AUC's variance for independent videos; NaN without two of each class."""
    weights = weights or Weights(len(scores))
    sides = weights[positive], weights[~positive]
    if min(side.videos for side in sides) < 2:
        return math.nan
    return sum(map(Weights.variance_of_mean, sides, placements(scores, positive, weights)))


def estimate_attribute_auc(
    attribute: Floats, outcome: Bools, clusters: Clusters, owner: Ints
) -> Mean:
    """Estimate how well a number that belongs to a person (`owner`) predicts an outcome."""
    weights = clusters.weights
    value = auc(attribute, outcome, weights)
    independent = delong_variance(attribute, outcome, weights)
    sides = clusters[outcome], clusters[~outcome]
    df = max(min(part.effective_people for part in sides) - 1, 1)
    shrinkage = df / (df + PRIOR_PEOPLE)
    # Three people of one age who share an outcome show no spread at all. So the variance is held
    # up by the one that would follow from permuting the attribute's values at random.
    pulls = np.where(outcome, 1 / sides[0].weights.total, -1 / sides[1].weights.total)
    person_weights = weights.sum_by(owner, pulls)
    ranks = _share_below(attribute, attribute, weights)
    if clusters.buckets:
        between_people = weights.variance(ranks)
    else:
        between_people = float(ranks[np.unique(owner, return_index=True)[1]].var(ddof=1))
    permutation_variance = float(person_weights @ person_weights) * between_people
    if not clusters.shared_pairs.any:
        variance = max(
            independent, shrinkage * independent + (1 - shrinkage) * permutation_variance
        )
        return Mean(value=value, variance=variance, df=df)
    first, second = map(Influence.of_mean, placements(attribute, outcome, weights), sides)
    floor = permutation_variance * (1 - shrinkage * (2 * value - 1) ** 2)
    return Mean(value=value, variance=max((first + second).variance, floor, independent), df=df)


@dataclass(frozen=True)
class PlacementCorrelations:
    """How alike the ranks of one person's videos are, among fakes and among real videos."""

    fake: IntraclassCorrelation
    real: IntraclassCorrelation

    @classmethod
    def pooled(
        cls, scores: Floats, fake: Bools, clusters: Clusters, groups: Ints
    ) -> PlacementCorrelations:
        of_fakes, of_reals = placements(scores, fake, clusters.weights)
        return cls(
            IntraclassCorrelation.pooled(of_fakes, clusters[fake], groups[fake]),
            IntraclassCorrelation.pooled(of_reals, clusters[~fake], groups[~fake]),
        )


@dataclass(frozen=True, kw_only=True)
class Auc(Rate):
    undrawn: float
    """A standard error for the missed fakes that sampling has not drawn. They only lower it."""

    def limits(self, alpha: float) -> tuple[float, float]:
        low, high = super().limits(alpha)
        if self.undrawn:
            more = t_quantile(alpha, math.inf) * self.undrawn
            low = max(self.value - math.hypot(self.value - low, more), 0.0)
        return low, high


def estimate_group_auc(
    scores: Floats, fake: Bools, clusters: Clusters, icc: PlacementCorrelations, unseen: float = 0.0
) -> Auc:
    """Estimate the AUC as a rate with an effective size, so that its interval holds near 1.

    With sampled labels, `unseen` is the most that a video which was not drawn could weigh.
    """
    classes = (clusters[fake], icc.fake), (clusters[~fake], icc.real)
    sides = [
        estimate_mean(values, *of_class)
        for values, of_class in zip(
            placements(scores, fake, clusters.weights), classes, strict=True
        )
    ]
    value = min(sides[0].value, 1.0)
    both = WeightedSum.of(sides, (1, 1))
    # An AUC's variance is at most that of a rate over the smaller class (Birnbaum and Klose 1957).
    # One imagined pair in the wrong order brings the effective size down to that at an AUC of 1.
    sizes = [
        part.weights.total / (part.weights.heaviest + correlation.design_effect(part) - 1)
        for part, correlation in classes
    ]
    smallest = min(sizes)
    imagined = 1 / math.prod(sizes)
    return Auc(
        value=value,
        variance=both.variance,
        influence=both.influence,
        shrinkage=both.shrinkage,
        size=(value * (1 - value) + imagined) / (both.variance + imagined / smallest),
        df=min(side.df for side in sides),
        # A fake that scores as the real videos do is placed halfway among them.
        undrawn=math.sqrt(UNSEEN_VIDEOS) * unseen / 2 / classes[0][0].weights.total,
    )


def _share_below(values: Floats, others: Floats, weights: Weights) -> Floats:
    """Give the share of `others` below each value. Ties count half."""
    histogram = Histogram.of(others, weights)
    return histogram.midranks(values) / histogram.total


@dataclass(frozen=True, eq=False)
class Roc:
    """A detector's ROC curve, on which a video without a score is never flagged.

    The false positive rate is among the real videos that have a score.

    Where scores tie at the threshold, each of those videos is flagged with the same chance, so
    that any rate can be met exactly.
    """

    scores: Floats
    """NaN where there is no answer."""
    reals: Histogram
    fakes: Histogram
    all_fakes: float
    """With those that have no score."""
    observed_reals: int

    @classmethod
    def of(cls, scores: Floats, fake: Bools, weights: Weights | None = None) -> Roc:
        weights = weights or Weights(len(scores))
        answered = ~np.isnan(scores)
        reals, fakes = (
            Histogram.of(scores[side], weights[side])
            for side in (answered & ~fake, answered & fake)
        )
        return cls(scores, reals, fakes, weights.sum(fake), weights.count(answered & ~fake))

    def threshold(self, fpr: float) -> tuple[float, float]:
        """Find the score above which videos are flagged, and the chance for one at that score."""
        allowed = fpr * self.reals.total
        if allowed + ROUNDING >= self.reals.total:
            return -math.inf, 0.0
        score = self.reals.highest_spared(fpr)
        above, tied = _above_and_tied(self.reals, score)
        return score, max(allowed - above, 0.0) / tied

    def flagged(self, fpr: float) -> Floats:
        """Give each video's chance of being flagged."""
        score, chance = self.threshold(fpr)
        flags: Floats = (self.scores > score) + chance * (self.scores == score)
        return flags

    def slope(self, fpr: float) -> float:
        """Estimate how many points of fakes caught one more point of false positives buys.

        It is a secant, over at least four real videos on each side.
        """
        half_width = max(fpr / 2, 4 / max(self.observed_reals, 1))
        low = max(fpr - half_width, 0.0)
        high = min(fpr + half_width, 1.0)
        return (self._true_positive_rate(high) - self._true_positive_rate(low)) / (high - low)

    def _true_positive_rate(self, fpr: float) -> float:
        score, chance = self.threshold(fpr)
        above, tied = _above_and_tied(self.fakes, score)
        return (above + chance * tied) / self.all_fakes


def _above_and_tied(histogram: Histogram, score: float) -> tuple[float, float]:
    at_most = float(histogram.at_most(score))
    return histogram.total - at_most, at_most - float(histogram.below(score))
