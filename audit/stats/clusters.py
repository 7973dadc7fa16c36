"""Who appears in which video, and the jackknife that leaves out one person at a time."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from audit.stats.arrays import Bools, Floats, Ints
from audit.stats.weights import Weights

Role = Literal["face", "body"]


@dataclass(frozen=True)
class Buckets:
    """Says how many people there are, where each cluster is a random bucket of them."""

    kinds: Ints
    """What `count_people` knows each cell by."""
    count_people: Callable[[Ints, Role], int]


@dataclass(frozen=True)
class SharedPairs:
    """Ordered pairs of different videos, counted by what they have in common."""

    face: float
    body: float
    both: float
    """The pairs that share both, which are counted under `face` and under `body` too."""
    crossed: float
    """The face of one is the body of the other, and they share nothing else."""

    @property
    def any(self) -> bool:
        return self.face + self.body + self.crossed > 0


@dataclass(frozen=True)
class Clusters:
    """The face and the body of each cell's videos, as numbers from 0 to `n_people` - 1.

    A *couple* is the two different people of a swap, in either order; it is -1 where face and body
    are one person. Subsets keep the numbering, so that per-person sums of any two subsets line up.
    All sums are weighted. In a large log, a bucket of people takes the place of a person.
    """

    face: Ints
    body: Ints
    couple: Ints
    n_people: int
    n_couples: int
    weights: Weights
    buckets: Buckets | None = None

    @classmethod
    def of(cls, face: Ints, body: Ints, weights: Weights | None = None) -> Clusters:
        n_people = int(max(face.max(initial=-1), body.max(initial=-1))) + 1
        swapped = face != body
        keys = np.minimum(face, body)[swapped] * n_people + np.maximum(face, body)[swapped]
        distinct, numbers = np.unique(keys, return_inverse=True)
        couple = np.full(len(face), -1, dtype=np.int64)
        couple[swapped] = numbers
        return cls(face, body, couple, n_people, len(distinct), weights or Weights(len(face)))

    def __len__(self) -> int:
        return len(self.face)

    def __getitem__(self, rows: Ints | Bools) -> Clusters:
        if rows.dtype == bool:
            if rows.all():
                return self
            rows = np.flatnonzero(rows)  # Once, and not for each of the arrays.
        buckets = self.buckets and replace(self.buckets, kinds=self.buckets.kinds[rows])
        numbers = self.face[rows], self.body[rows], self.couple[rows]
        return Clusters(*numbers, self.n_people, self.n_couples, self.weights[rows], buckets)

    def renumbered(self) -> Clusters:
        """Number only the people who are here, so that sums by person are short."""
        numbers = np.unique(np.concatenate([self.face, self.body]), return_inverse=True)[1]
        face, body = np.split(numbers, 2)
        return replace(Clusters.of(face, body, self.weights), buckets=self.buckets)

    def person(self, role: Role) -> Ints:
        """Give the number of the person who has this role in each video."""
        return self.face if role == "face" else self.body

    def people_in(self, role: Role) -> int:
        """Count the distinct people in one role."""
        if self.buckets:
            return self.buckets.count_people(self.buckets.kinds, role)
        return int(np.count_nonzero(np.bincount(self.person(role))))

    @cached_property
    def _swaps(self) -> Ints:
        return np.flatnonzero(self.couple >= 0)

    def sum_by_person(self, values: Floats) -> Floats:
        """Add up `values` over every video in which a person is the face or the body."""
        swaps, values = self._swaps, self.weights.weigh(values)
        as_face = _sum_by(self.face, values, self.n_people)
        return as_face + _sum_by(self.body[swaps], values[swaps], self.n_people)

    def sum_by_couple(self, values: Floats) -> Floats:
        swaps = self._swaps
        return _sum_by(self.couple[swaps], self.weights.weigh(values)[swaps], self.n_couples)

    @cached_property
    def videos_by_person(self) -> Floats:
        return self.sum_by_person(np.ones(len(self)))

    @cached_property
    def videos_by_couple(self) -> Floats:
        return self.sum_by_couple(np.ones(len(self)))

    @cached_property
    def _videos_by_role(self) -> tuple[Floats, Floats]:
        each = self.weights.each
        return _sum_by(self.face, each, self.n_people), _sum_by(self.body, each, self.n_people)

    @cached_property
    def people(self) -> int:
        """Distinct clusters in the role that has fewer: 40 faces on 2 bodies are evidence on 2."""
        return min(int(np.count_nonzero(counts)) for counts in self._videos_by_role)

    @cached_property
    def effective_people(self) -> float:
        """Kish's count: how many people with equal shares of the videos would tell as much."""
        total = self.weights.total
        return min(total**2 / float(counts @ counts) for counts in self._videos_by_role)

    @cached_property
    def shared_pairs(self) -> SharedPairs:
        """With sampled labels, these estimate the pairs among all the videos."""
        swaps, plain = self._swaps, self.couple < 0
        each, squared = self.weights.each, self.weights.each_squared
        with_itself, swap_with_itself = float(squared.sum()), float(squared[swaps].sum())
        face, body = (_pairs(with_itself, videos) for videos in self._videos_by_role)
        face_first = self.face[swaps] < self.body[swaps]
        both = _pairs(
            with_itself,
            _sum_by(2 * self.couple[swaps] + face_first, each[swaps], 0),
            _sum_by(self.face[plain], each[plain], 0),
        )
        anyone = _pairs(with_itself + swap_with_itself, self.videos_by_person)
        anyone -= _pairs(swap_with_itself, self.videos_by_couple)
        return SharedPairs(face, body, both, crossed=max(anyone - face - body + both, 0.0))

    @cached_property
    def share_of_true_pairs(self) -> float:
        """Estimate the share of the pairs in one cluster that are of one person."""
        if not self.buckets:
            return 1.0
        videos = self.weights.unweighted().sum_by(self.face)
        people = min(self.people_in("face"), self.people_in("body"))
        squares, total = float(videos @ videos), self.weights.videos
        of_people = squares * min(np.count_nonzero(videos) / people, 1.0)
        return max(of_people - total, 0.0) / (squares - total) if squares > total else 1.0


def _sum_by(keys: Ints, values: Floats, size: int) -> Floats:
    return np.bincount(keys, weights=values, minlength=size).astype(np.float64, copy=False)


def _pairs(with_itself: float, *videos: Floats) -> float:
    """Count the ordered pairs within clusters of these sizes, but for a video with itself."""
    pairs = sum(float(sizes @ sizes) for sizes in videos) - with_itself
    return pairs if pairs > 1e-9 * with_itself else 0.0  # Weights leave rounding errors.


@dataclass(frozen=True)
class Influence:
    """How much each person, and each couple of a swap, pulls a statistic up.

    The influence on a weighted sum is the weighted sum of the influences, so the variance of a
    contrast follows from those of its sides even when they share people.
    """

    person: Floats
    couple: Floats

    @classmethod
    def of_mean(cls, values: Floats, clusters: Clusters) -> Influence:
        """Take the mean minus the mean without each person, scaled so squares add to a variance."""
        total = clusters.weights.total
        residuals = values - clusters.weights.mean(values)
        scale = math.sqrt(1 - 1 / clusters.people)

        def leave_out(sums: Floats, videos: Floats) -> Floats:
            left = total - videos
            influence: Floats = np.divide(sums, left, out=np.zeros_like(sums), where=left > 1e-3)
            return scale * influence

        return cls(
            leave_out(clusters.sum_by_person(residuals), clusters.videos_by_person),
            leave_out(clusters.sum_by_couple(residuals), clusters.videos_by_couple),
        )

    def __add__(self, other: Influence) -> Influence:
        return Influence(self.person + other.person, self.couple + other.couple)

    def __mul__(self, weight: float) -> Influence:
        return Influence(self.person * weight, self.couple * weight)

    def covariance(self, other: Influence) -> float:
        # A swap leaves with its face and again with its body; the couples' term takes one back.
        return float(self.person @ other.person - self.couple @ other.couple)

    @cached_property
    def variance(self) -> float:
        return max(self.covariance(self), 0.0)

    @property
    def skew(self) -> float:
        squares = float(self.person @ self.person)
        return float(self.person**2 @ self.person) / squares**1.5 if squares**1.5 else 0.0
