"""How many videos each cell holds, and how many they stand for where labels were sampled."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from audit.stats.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Weights:
    """The weights of some cells. In a small audit each cell is one video, and none has an array.

    A video's weight is 1 over its chance of being labelled, so a mean by them is Hájek's.
    """

    cells: int
    counts: Floats | None = None
    """The videos in each cell."""
    totals: Floats | None = None
    """The sum of their weights, where those differ."""
    squares: Floats | None = None
    """The sum of the squares of their weights, likewise."""

    def __getitem__(self, rows: Ints | Bools) -> Weights:
        cells = int(np.count_nonzero(rows)) if rows.dtype == bool else len(rows)
        arrays = self.counts, self.totals, self.squares
        return Weights(cells, *(None if each is None else each[rows] for each in arrays))

    @property
    def is_sampled(self) -> bool:
        return self.totals is not None

    def unweighted(self) -> Weights:
        """Give the same cells, with each video counted once."""
        return Weights(self.cells, self.counts)

    def weigh(self, values: Floats | Bools) -> Floats:
        """Multiply each cell's value by the videos that the cell stands for."""
        return _times(values, self.counts if self.totals is None else self.totals)

    def weigh_twice(self, values: Floats | Bools) -> Floats:
        """Multiply each cell's value by the sum of its videos' squared weights."""
        return _times(values, self.counts if self.squares is None else self.squares)

    @cached_property
    def each(self) -> Floats:
        """The videos that each cell stands for."""
        return self.weigh(np.ones(self.cells))

    @cached_property
    def each_squared(self) -> Floats:
        return self.weigh_twice(self.each if self._is_plain else np.ones(self.cells))

    @cached_property
    def videos(self) -> int:
        """The videos that were observed."""
        return self.cells if self.counts is None else round(float(self.counts.sum()))

    @cached_property
    def total(self) -> float:
        """The videos that they stand for."""
        return self.videos if self.totals is None else float(self.totals.sum())

    @property
    def stands_for(self) -> float | None:
        """The total, where it is an estimate."""
        return self.total if self.is_sampled else None

    @property
    def heaviest(self) -> float:
        """The largest weight of one video."""
        return float((self.each_squared / self.each).max(initial=1.0)) if self.is_sampled else 1.0

    def count(self, marked: Bools) -> int:
        """Count the observed videos in the cells that are marked."""
        return round(float(_times(marked, self.counts).sum()))

    def sum(self, values: Floats | Bools) -> float:
        return float(self.weigh(values).sum())

    def mean(self, values: Floats | Bools) -> float:
        return self.sum(values) / self.total

    def variance(self, values: Floats) -> float:
        """Give the variance of one video's value."""
        return self.mean((values - self.mean(values)) ** 2)

    def variance_of_mean(self, values: Floats) -> float:
        """Estimate the variance of the mean, if the videos were independent. It takes two."""
        squares = float(self.weigh_twice((values - self.mean(values)) ** 2).sum())
        return squares / self.total**2 * self.videos / (self.videos - 1)

    def count_informative(self, residuals: Floats) -> float:
        """Count the videos that carry the variance (Kish). With rare errors, those are errors."""
        squares = self.weigh_twice(residuals**2)
        of_one_video = squares if self.counts is None else squares / self.counts
        return float(squares.sum() ** 2 / (squares @ of_one_video))

    def sum_by(self, keys: Ints, values: Floats | None = None, size: int = 0) -> Floats:
        """Add up the weighted values, or else the weights, of the cells with each key."""
        weighted = self.each if values is None else self.weigh(values)
        return np.bincount(keys, weighted, size).astype(np.float64, copy=False)

    @property
    def _is_plain(self) -> bool:
        return self.counts is None and self.totals is None


def _times(values: Floats | Bools, factors: Floats | None) -> Floats:
    return np.asarray(values if factors is None else values * factors, dtype=np.float64)
