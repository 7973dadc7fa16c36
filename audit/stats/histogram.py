"""Weighted values in their order, from which ranks, quantiles and thresholds are read."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from audit.stats.arrays import Floats
from audit.stats.weights import Weights

ROUNDING = 1e-9
"""1% of 300 videos is 3, though not in floating point."""


@dataclass(frozen=True, eq=False)
class Histogram:
    """A bin for each distinct value, with the videos that it stands for."""

    values: Floats
    """Ascending."""
    weights: Floats

    @classmethod
    def of(cls, values: Floats, weights: Weights | None = None) -> Histogram:
        if weights is None or (weights.counts is None and not weights.is_sampled):
            distinct, counts = np.unique(values, return_counts=True)  # It needs no indices.
            return cls(distinct, counts.astype(np.float64))
        distinct, places = np.unique(values, return_inverse=True)
        return cls(distinct, weights.sum_by(places))

    @cached_property
    def _cumulative(self) -> Floats:
        return np.concatenate([[0.0], self.weights.cumsum()])

    @property
    def total(self) -> float:
        return float(self._cumulative[-1])

    def below(self, marks: Floats | float) -> Floats:
        return np.asarray(self._cumulative[self.values.searchsorted(marks, "left")])

    def at_most(self, marks: Floats | float) -> Floats:
        return np.asarray(self._cumulative[self.values.searchsorted(marks, "right")])

    def midranks(self, marks: Floats) -> Floats:
        """Give the weight below each mark. What ties with it counts half."""
        # Searching for sorted values walks through memory in order, which is several times faster.
        distinct, places = np.unique(marks, return_inverse=True)
        return ((self.below(distinct) + self.at_most(distinct)) / 2)[places]

    def at_rank(self, ranks: ArrayLike) -> Floats:
        """Give the value of the video that has each rank, counted from 0."""
        places = self._cumulative[1:].searchsorted(np.asarray(ranks), "right")
        return self.values.take(places, mode="clip")

    def quantiles(self, levels: ArrayLike) -> Floats:
        """Interpolate between the videos on each side of a level, as NumPy does."""
        whole, part = np.divmod(np.asarray(levels) * (self.total - 1), 1)
        low, high = self.at_rank(whole), self.at_rank(whole + 1)
        return np.asarray(low + part * (high - low))

    def highest_spared(self, share: float) -> float:
        """Find the lowest value above which lies no more than this share of the weight."""
        above = self.total - self._cumulative[1:]
        return float(self.values[np.argmax(above <= share * self.total + ROUNDING)])

    def threshold_for(self, share: float) -> float:
        """Find the lowest threshold that at most this share of the weight reaches."""
        return float(np.nextafter(self.highest_spared(share), np.inf))
