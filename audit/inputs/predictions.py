"""One detector's answers on some of the videos, as arrays."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from audit.stats.arrays import Bools, Floats, Ints
from audit.stats.clusters import Clusters
from audit.stats.confusion import CELLS, Cell
from audit.stats.histogram import Histogram
from audit.stats.mixed_model import normal_scores
from audit.stats.weights import Weights

OUTCOMES = ("cleared", "flagged", "unanswered")
LEAST_SCORE = 1e-6
INVERTED_AUC = 0.35
"""Under this AUC, scores look like the probability of real."""


@dataclass(frozen=True, eq=False)
class Predictions:
    """A detector's scores on some videos, with their true labels and their people."""

    rows: Ints
    """Where these videos stand in the whole set."""
    fake: Bools
    score: Floats
    """NaN where there is no answer."""
    clusters: Clusters
    threshold: float
    no_answer: Literal["exclude", "real", "fake"] = "exclude"
    heaviest: Floats | None = None
    """With sampled labels, the most that a video of each one's groups weighs, by `outcome`."""
    has_truth: bool = True
    """False if videos without a label are among them, so that `fake` must not be used."""

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, keep: Ints | Bools) -> Predictions:
        if keep.dtype != bool and np.array_equal(keep, np.arange(len(self))):
            return self  # The split that holds every video, which may be millions.
        arrays = self.rows[keep], self.fake[keep], self.score[keep], self.clusters[keep]
        heaviest = None if self.heaviest is None else self.heaviest[keep]
        return Predictions(*arrays, self.threshold, self.no_answer, heaviest, self.has_truth)

    @property
    def weights(self) -> Weights:
        return self.clusters.weights

    @cached_property
    def outcome(self) -> Ints:
        """Each video's place in `OUTCOMES`."""
        return np.where(self.answered, self.score >= self.threshold, 2)

    def with_heaviest(self, profiles: Ints) -> Predictions:
        """Find what videos weigh at most, among those that are alike in profile and outcome.

        Where none of those was drawn, it stays as it was, or is the most for that outcome.
        """
        weights = self.weights
        if not len(self):
            return self
        most = np.zeros((profiles.max() + 1, len(OUTCOMES)))
        np.maximum.at(most, (profiles, self.outcome), weights.each_squared / weights.each)
        by_outcome = np.where(most.any(axis=0), most.max(axis=0), most.max())
        if self.answered.all():  # Then a missing answer must not widen every interval.
            by_outcome[-1] = 0
        otherwise = by_outcome if self.heaviest is None else self.heaviest
        return replace(self, heaviest=np.where(most[profiles] > 0, most[profiles], otherwise))

    def find_heaviest(self, among: Bools | Ints) -> float:
        """Find the most that an undrawn video like these could weigh, or 0 if all were drawn."""
        return 0.0 if self.heaviest is None else float(self.heaviest[among].max(initial=0))

    def count(self, marked: Bools) -> int:
        return self.weights.count(marked)

    def share(self, values: Floats | Bools, among: Bools | Ints) -> float:
        """Give the weighted mean of some of the values."""
        return self.weights[among].mean(values[among])

    def histogram(self, among: Bools) -> Histogram:
        """Give the histogram of the scores that these videos have."""
        among = among & self.answered
        return Histogram.of(self.score[among], self.weights[among])

    @cached_property
    def everything(self) -> Bools:
        return np.ones(len(self), dtype=bool)

    @cached_property
    def answered(self) -> Bools:
        return ~np.isnan(self.score)

    @cached_property
    def decided(self) -> Bools:
        """The videos that count in rates: those answered, or all if silence counts as an answer."""
        return self.answered if self.no_answer == "exclude" else self.everything

    @cached_property
    def flagged(self) -> Bools:
        return np.where(self.answered, self.score >= self.threshold, self.no_answer == "fake")

    def in_cells(self, cells: Collection[Cell]) -> Bools:
        """Mark the videos that lie in these cells of the confusion matrix."""
        wanted: Bools = np.array([cell in cells for cell in CELLS])[self._cell_numbers]
        return self.decided & wanted

    @cached_property
    def _cell_numbers(self) -> NDArray[np.int8]:
        return 2 * self.fake.astype(np.int8) + self.flagged

    @cached_property
    def logit(self) -> Floats:
        """NaN without a score. A score of 0 or 1 is taken to be just short of that."""
        score = np.clip(self.score, LEAST_SCORE, 1 - LEAST_SCORE)
        return np.asarray(np.log(score / (1 - score)), dtype=np.float64)

    @cached_property
    def wrongness(self) -> Floats:
        """Normal scores within each label, signed so that higher is worse. NaN without a score."""
        wrongness = np.full(len(self), np.nan)
        for label, sign in ((~self.fake, 1), (self.fake, -1)):
            rows = label & self.answered
            wrongness[rows] = sign * normal_scores(self.score[rows], self.weights[rows])
        return wrongness
