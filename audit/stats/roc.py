"""The ROC curve: its area with DeLong's and a person-level variance, and its operating points."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from audit.rule import PRIOR_PEOPLE
from audit.stats.arrays import Bools, Floats, Ints
from audit.stats.clusters import Clusters, Influence
from audit.stats.estimates import Mean, Rate, WeightedSum, estimate_mean
from audit.stats.intraclass import IntraclassCorrelation


def placements(scores: Floats, positive: Bools) -> tuple[Floats, Floats]:
    """Compute DeLong's placement values.

    For each positive the share of negatives below it, and for each negative that of positives above
    it. Either array's mean is the AUC.
    """
    highs = scores[positive]
    lows = scores[~positive]
    return _share_below(highs, lows), 1 - _share_below(lows, highs)


def auc(scores: Floats, positive: Bools) -> float:
    """Compute the area under the ROC curve. NaN unless both classes are present."""
    if positive.all() or not positive.any():
        return math.nan
    return float(_share_below(scores[positive], scores[~positive]).mean())


def delong_variance(scores: Floats, positive: Bools) -> float:
    """Compute the AUC's variance for independent videos; NaN without two of each class."""
    if min(positive.sum(), (~positive).sum()) < 2:
        return math.nan
    return sum(float(side.var(ddof=1)) / len(side) for side in placements(scores, positive))


def estimate_attribute_auc(
    attribute: Floats, outcome: Bools, clusters: Clusters, owner: Ints
) -> Mean:
    """Estimate how well a number that belongs to a person (`owner`) predicts an outcome."""
    value = auc(attribute, outcome)
    independent = delong_variance(attribute, outcome)
    sides = clusters[outcome], clusters[~outcome]
    df = max(min(part.effective_people for part in sides) - 1, 1)
    shrinkage = df / (df + PRIOR_PEOPLE)
    # Three people of one age who share an outcome show no spread at all. So the variance is held
    # up by the one that would follow from permuting the attribute's values at random.
    person_weights = np.bincount(owner, np.where(outcome, 1 / len(sides[0]), -1 / len(sides[1])))
    _, one_video_each = np.unique(owner, return_index=True)
    permutation_variance = float(person_weights @ person_weights) * float(
        _share_below(attribute[one_video_each], attribute).var(ddof=1)
    )
    if not clusters.shared_pairs.any:
        variance = max(
            independent, shrinkage * independent + (1 - shrinkage) * permutation_variance
        )
        return Mean(value=value, variance=variance, df=df)
    first, second = map(Influence.of_mean, placements(attribute, outcome), sides)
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
        of_fakes, of_reals = placements(scores, fake)
        return cls(
            IntraclassCorrelation.pooled(of_fakes, clusters[fake], groups[fake]),
            IntraclassCorrelation.pooled(of_reals, clusters[~fake], groups[~fake]),
        )


def estimate_group_auc(
    scores: Floats, fake: Bools, clusters: Clusters, icc: PlacementCorrelations
) -> Rate:
    """Estimate the AUC as a rate with an effective size, so that its interval holds near 1."""
    classes = (clusters[fake], icc.fake), (clusters[~fake], icc.real)
    sides = [
        estimate_mean(values, *of_class)
        for values, of_class in zip(placements(scores, fake), classes, strict=True)
    ]
    value = sides[0].value
    both = WeightedSum.of(sides, (1, 1))
    # An AUC's variance is at most that of a rate over the smaller class (Birnbaum and Klose 1957).
    # One imagined pair in the wrong order brings the effective size down to that at an AUC of 1.
    sizes = [len(part) / correlation.design_effect(part) for part, correlation in classes]
    smallest = min(sizes)
    imagined = 1 / math.prod(sizes)
    return Rate(
        value=value,
        variance=both.variance,
        influence=both.influence,
        shrinkage=both.shrinkage,
        size=(value * (1 - value) + imagined) / (both.variance + imagined / smallest),
        df=min(side.df for side in sides),
    )


def _share_below(values: Floats, others: Floats) -> Floats:
    """Give the share of `others` below each value. Ties count half."""
    # Searching for sorted values walks through memory in order, which is several times faster.
    distinct, positions = np.unique(values, return_inverse=True)
    others = np.sort(others)
    ranks = np.searchsorted(others, distinct, "left") + np.searchsorted(others, distinct, "right")
    return (ranks / (2 * len(others)))[positions]


@dataclass(frozen=True, eq=False)
class Roc:
    """A detector's ROC curve, on which a video without a score is never flagged.

    The false positive rate is among the real videos that have a score.

    Where scores tie at the threshold, each of those videos is flagged with the same chance, so
    that any rate can be met exactly.
    """

    scores: Floats
    """NaN where there is no answer."""
    fake: Bools
    sorted_reals: Floats
    sorted_fakes: Floats

    @classmethod
    def of(cls, scores: Floats, fake: Bools) -> Roc:
        answered = ~np.isnan(scores)
        return cls(
            scores, fake, np.sort(scores[answered & ~fake]), np.sort(scores[answered & fake])
        )

    def threshold(self, fpr: float) -> tuple[float, float]:
        """Find the score above which videos are flagged, and the chance for one at that score."""
        reals = self.sorted_reals
        allowed = fpr * len(reals)
        whole = int(allowed + 1e-9)
        if whole >= len(reals):
            return -math.inf, 0.0
        score = float(reals[-whole - 1])
        above, tied = _above_and_tied(reals, score)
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
        half_width = max(fpr / 2, 4 / max(len(self.sorted_reals), 1))
        low = max(fpr - half_width, 0.0)
        high = min(fpr + half_width, 1.0)
        return (self._true_positive_rate(high) - self._true_positive_rate(low)) / (high - low)

    def _true_positive_rate(self, fpr: float) -> float:
        score, chance = self.threshold(fpr)
        above, tied = _above_and_tied(self.sorted_fakes, score)
        return (above + chance * tied) / int(self.fake.sum())


def _above_and_tied(ascending: Floats, score: float) -> tuple[int, int]:
    first = int(ascending.searchsorted(score, "left"))
    after = int(ascending.searchsorted(score, "right"))
    return len(ascending) - after, after - first
