"""How alike two videos of one person are, pooled over all groups.

A small group says little about its own design effect, and one without errors says nothing. The
pooled intraclass correlation predicts it from who appears in the group's videos.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from audit.rule import MOST_ABSORBED
from audit.stats.arrays import Floats, Ints
from audit.stats.clusters import Clusters, Role, SharedPairs


@dataclass(frozen=True)
class _GroupShape:
    """How a group's videos are spread over its people."""

    pairs: SharedPairs
    true_share: float
    videos: float
    effective_people: float

    @classmethod
    def of(cls, part: Clusters) -> _GroupShape:
        videos = part.weights.total
        return cls(part.shared_pairs, part.share_of_true_pairs, videos, part.effective_people)


@dataclass(frozen=True)
class IntraclassCorrelation:
    face: float
    """The correlation between two videos of a group that show the same face."""
    body: float
    variance: float = 0.0
    """The variance of one video's value within its group."""
    df: float = 0.0
    """The degrees of freedom. At 0 these figures may widen an interval, but never narrow it."""

    @classmethod
    def pooled(cls, values: Floats, clusters: Clusters, groups: Ints) -> IntraclassCorrelation:
        """Estimate it within `groups`, so that a real gap is not mistaken for correlation."""
        weights = clusters.weights
        sizes = weights.sum_by(groups)
        means = weights.sum_by(groups, values) / np.where(sizes > 0, sizes, 1)
        residuals = values - means[groups]
        if np.abs(residuals).max(initial=0) < 1e-12:
            return cls(face=1.0, body=1.0)
        # One group at a time, since `Clusters` keep arrays as long as the whole set's couples.
        group_clusters = (clusters[groups == group] for group in np.flatnonzero(sizes))
        parts = [_GroupShape.of(part) for part in group_clusters]
        seen = [_intraclass_correlation(residuals, clusters, role) for role in ("face", "body")]
        prior_weight = weigh_prior(weights.count_informative(residuals))

        # Each group's mean absorbs part of the spread between its people. How large a part
        # depends on the correlation itself, so settle the two by iteration.
        absorbed = 0.0
        for _ in range(20):
            face, body = (max(0.0, r + (1 - r) * absorbed) for r in seen)
            icc = cls(face + (1 - face) * prior_weight, body + (1 - body) * prior_weight)
            before = absorbed
            absorbed = min(sum(map(icc._effect, parts)) / weights.total, MOST_ABSORBED)
            if absorbed - before < 1e-4:
                break
        variance = weights.mean(residuals**2) / (1 - absorbed)
        df = sum(part.effective_people - 1 for part in parts)
        return cls(icc.face, icc.body, variance, df)

    def design_effect(self, clusters: Clusters) -> float:
        """Give the variance of a mean over these videos, relative to as many independent ones."""
        return self._effect(_GroupShape.of(clusters))

    def _effect(self, group: _GroupShape) -> float:
        pairs = group.pairs
        correlated = (
            pairs.face * self.face
            + pairs.body * self.body
            - pairs.both * min(self.face, self.body)
            + pairs.crossed * math.sqrt(self.face * self.body)
        )
        return min(1 + correlated * group.true_share / group.videos, group.videos)


def weigh_prior(errors: float) -> float:
    """With a handful of errors in the whole set, assume that they could all be one person's."""
    return 1 / (1 + errors**2)


def _intraclass_correlation(residuals: Floats, clusters: Clusters, role: Role) -> float:
    """Apply Fleiss and Cuzick's estimator, in which no person with many videos can dominate."""
    weights, people = clusters.weights, clusters.person(role)
    repeated = weights.unweighted().sum_by(people) > 1
    if not repeated.any() or not clusters.share_of_true_pairs:
        return 0.0

    def sum_over_pairs(values: Floats) -> Floats:
        squares = np.bincount(people, weights.weigh_twice(values**2))
        sums: Floats = (weights.sum_by(people, values) ** 2 - squares)[repeated]
        # How many of a person's videos were labelled goes with their errors, so it must not weigh.
        return sums if weights.is_sampled else sums / weights.sum_by(people)[repeated]

    covariance = sum_over_pairs(residuals).sum() / sum_over_pairs(np.ones(len(people))).sum()
    return min(float(covariance) / clusters.share_of_true_pairs / weights.mean(residuals**2), 1.0)
