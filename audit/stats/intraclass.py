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
from audit.stats.clusters import Clusters, SharedPairs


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
        sizes = np.bincount(groups)
        means = np.bincount(groups, values) / np.maximum(sizes, 1)
        residuals = values - means[groups]
        if np.abs(residuals).max(initial=0) < 1e-12:
            return cls(face=1.0, body=1.0)
        # One group at a time, since `Clusters` keep arrays as long as the whole set's couples.
        group_clusters = (clusters[groups == group] for group in np.flatnonzero(sizes))
        parts = [(part.shared_pairs, len(part), part.effective_people) for part in group_clusters]
        seen = [
            _intraclass_correlation(residuals, people) for people in (clusters.face, clusters.body)
        ]
        # With a handful of errors in the whole set, assume that they could all be one person's.
        prior_weight = 1 / (1 + count_informative_videos(residuals) ** 2)

        # Each group's mean absorbs part of the spread between its people. How large a part
        # depends on the correlation itself, so settle the two by iteration.
        absorbed = 0.0
        for _ in range(20):
            face, body = (max(0.0, r + (1 - r) * absorbed) for r in seen)
            icc = cls(face + (1 - face) * prior_weight, body + (1 - body) * prior_weight)
            before = absorbed
            absorbed = min(
                sum(icc._effect(pairs, size) for pairs, size, _ in parts) / len(values),
                MOST_ABSORBED,
            )
            if absorbed - before < 1e-4:
                break
        variance = float(np.mean(residuals**2)) / (1 - absorbed)
        df = sum(people - 1 for _, _, people in parts)
        return cls(icc.face, icc.body, variance, df)

    def design_effect(self, clusters: Clusters) -> float:
        """Give the variance of a mean over these videos, relative to as many independent ones."""
        return self._effect(clusters.shared_pairs, len(clusters))

    def _effect(self, pairs: SharedPairs, videos: int) -> float:
        correlated = (
            pairs.face * self.face
            + pairs.body * self.body
            - pairs.both * min(self.face, self.body)
            + pairs.crossed * math.sqrt(self.face * self.body)
        )
        return min(1 + correlated / videos, videos)


def count_informative_videos(residuals: Floats) -> float:
    """Count the videos that carry the variance (Kish). With rare errors, those are the errors."""
    squares = residuals**2
    return float(squares.sum() ** 2 / (squares @ squares))


def _intraclass_correlation(residuals: Floats, people: Ints) -> float:
    """Apply Fleiss and Cuzick's estimator, in which no person with many videos can dominate."""
    videos = np.bincount(people)
    repeated = videos > 1
    if not repeated.any():
        return 0.0
    products = np.bincount(people, residuals) ** 2 - np.bincount(people, residuals**2)
    covariance = (products[repeated] / videos[repeated]).sum() / (videos[repeated] - 1).sum()
    return min(float(covariance / np.mean(residuals**2)), 1.0)
