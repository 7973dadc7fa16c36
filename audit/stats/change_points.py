"""Where a rate steps from one level to another, in a series of periods."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import special

from audit.stats.arrays import Floats, Ints
from audit.stats.weights import Weights

SHIFTS = np.linspace(-6, 6, 241)
"""The levels that a rate can take, in log odds from its stratum's overall rate."""
LEAST_GAIN = 3.0
"""A step is worth a test if it raises the log likelihood by this much."""


@dataclass(frozen=True)
class Step:
    """The periods from `start` up to `at` are on one level, and those up to `end` on another."""

    start: int
    at: int
    end: int
    gain: float
    shift: float
    """The rise in log odds."""


def compute_likelihoods(
    events: Floats, weights: Weights, periods: Ints, strata: Ints, n_periods: int
) -> Floats:
    """Give the log likelihood of each of the `SHIFTS` in each period.

    The drawn events and other videos are cases and controls, so the sampling is an offset in their
    odds (Prentice and Pyke 1979). Each stratum has its own rate, so their mix may change too.
    """
    shape = strata.max() + 1, n_periods
    keys, size = strata * n_periods + periods, shape[0] * shape[1]
    drawn, typical, totals = [], [], []
    for side in (events, 1 - events):
        total = weights.sum_by(keys, side, size).reshape(shape)
        squares = np.bincount(keys, weights.weigh_twice(side), size).reshape(shape)
        usual = (squares.sum(axis=1) + weights.heaviest * 1e-9) / (total.sum(axis=1) + 1e-9)
        weight = np.where(total > 0, squares / np.maximum(total, 1e-9), usual[:, None])
        drawn.append(total / weight)
        typical.append(weight)
        totals.append(total.sum(axis=1, keepdims=True) + usual[:, None] / 2)
    offsets = np.log(totals[0] / totals[1] * typical[1] / typical[0])
    likelihoods = np.zeros((n_periods, len(SHIFTS)))
    for offset, cases, controls in zip(offsets, *drawn, strict=True):
        odds = offset[:, None] + SHIFTS
        of_case = special.log_expit(odds)
        likelihoods += cases[:, None] * of_case + controls[:, None] * (of_case - odds)
    return likelihoods


def find_steps(likelihoods: Floats, stands: Callable[[Step], bool]) -> list[Step]:
    """Propose steps, and drop the weakest that does not stand until all of the rest do."""
    sums = np.vstack([np.zeros(len(SHIFTS)), likelihoods.cumsum(axis=0)])

    @cache
    def judge(start: int, at: int, end: int) -> tuple[Step, bool]:
        before, after = sums[at] - sums[start], sums[end] - sums[at]
        gain = before.max() + after.max() - (before + after).max()
        step = Step(start, at, end, gain, SHIFTS[after.argmax()] - SHIFTS[before.argmax()])
        return step, stands(step)

    edges = [0, *_propose(likelihoods), len(likelihoods)]
    while True:
        judged = list(map(judge, edges, edges[1:], edges[2:]))
        fallen = [step for step, is_standing in judged if not is_standing]
        if not fallen:
            return [step for step, _ in judged]
        place = edges.index(min(fallen, key=lambda step: step.gain).at)
        del edges[place]
        for beside in {place - 1, place} - {0, len(edges) - 1}:
            start, end = edges[beside - 1], edges[beside + 1]
            inner = sums[start + 1 : end]
            fits = (inner - sums[start]).max(axis=1) + (sums[end] - inner).max(axis=1)
            edges[beside] = start + 1 + int(fits.argmax())


def _propose(likelihoods: Floats) -> list[int]:
    """Find the likeliest path through the levels, with a price on each step (Viterbi)."""
    best = likelihoods[0]
    sources = []
    for likelihood in likelihoods[1:]:
        stepped = best.max() - LEAST_GAIN
        sources.append(np.where(best >= stepped, np.arange(len(best)), best.argmax()))
        best = np.maximum(best, stepped) + likelihood
    level, steps = int(best.argmax()), []
    for period in range(len(sources), 0, -1):
        if (earlier := int(sources[period - 1][level])) != level:
            steps.append(period)
        level = earlier
    return steps[::-1]
