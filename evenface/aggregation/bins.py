"""One detector's scores in the engine: their histogram, their threshold and their bins."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from audit import rule
from audit.inputs.data import as_floats
from audit.stats.arrays import Floats, Ints
from audit.stats.histogram import Histogram
from evenface.aggregation.engine import write_number
from evenface.readers.scores.scales import Scale

STEPS_A_LOGIT = 1000
"""The engine counts scores in steps this fine, and bins are made of whole steps."""
MOST_LOGIT = 50
LAST_STEP = MOST_LOGIT * STEPS_A_LOGIT + 1
"""A score at an end of its scale has a step of its own."""
NO_STEP = LAST_STEP + 1
FARTHEST = 1000.0
"""A logit that stands for certainty."""
QUANTILES = {"fine": 64, "coarse": 16}
"""Of the real videos' scores, and as many of the fakes'."""
DIGITS = 10
"""Sums depend on the order of their terms from about the twelfth digit on, so they are rounded."""


@dataclass(frozen=True)
class Axis:
    """Scores as they are written, but turned to rise towards fake.

    The engine compares these with a cut, and so never has to round as NumPy does.
    """

    scale: Scale
    is_single: bool
    """Whether they are 32-bit floats, which count as their shortest decimals."""

    @property
    def sign(self) -> int:
        return -1 if self.scale.is_reversed else 1

    def to_unit(self, turned: Floats) -> Floats:
        stated = pd.Series(self.sign * turned, dtype=np.float32 if self.is_single else np.float64)
        return np.asarray(self.scale.to_unit(as_floats(stated)), dtype=np.float64)

    def from_unit(self, score: float) -> float:
        turned = self.sign * self.scale.restore_threshold(score)
        return float(np.clip(turned, -FARTHEST, FARTHEST)) if self.scale.is_logit else turned

    def find_cut(self, threshold: float) -> float:
        """Find the lowest turned score that is flagged."""
        low, high = self.from_unit(0) - 1, self.from_unit(1) + 1
        if self.to_unit(np.array([low]))[0] >= threshold:
            return -np.inf
        while True:
            tried = np.unique(np.linspace(low, high, 4096, dtype=np.float64))
            first = int(self.to_unit(tried).searchsorted(threshold))
            if first == len(tried):
                return np.inf
            if len(tried) <= 2:
                return high
            low, high = float(tried[first - 1]), float(tried[first])

    def write_step(self, turned: str) -> str:
        """Write the step that a score is in. A cast would round on one engine, and not on both."""
        logit, ends = turned, ""
        if not self.scale.is_logit:
            low, high = (write_number(self.from_unit(end)) for end in (0, 1))
            logit = f"ln(({turned} - {low}) / ({high} - {turned}))"
            ends = (
                f"WHEN {turned} <= {low} THEN {-LAST_STEP} WHEN {turned} >= {high} THEN {LAST_STEP}"
            )
        clipped = f"least(greatest({logit}, {-MOST_LOGIT}), {MOST_LOGIT})"
        step = f"CAST(floor({STEPS_A_LOGIT} * {clipped}) AS INT)"
        return f"CASE WHEN {turned} IS NULL THEN {NO_STEP} {ends} ELSE {step} END"


@dataclass(frozen=True, eq=False)
class Steps:
    """A fine histogram of one detector's scores."""

    axis: Axis
    table: pd.DataFrame
    """By ascending `step`: its `videos`, the `total`, `low` and `high` of their turned scores, and
    the weights of its `fakes`, its `reals` and those of them that are `primary`."""

    @cached_property
    def numbers(self) -> Ints:
        return self.table["step"].to_numpy(np.int64)

    def histogram(self, column: str) -> Histogram:
        return Histogram(self.numbers.astype(np.float64), self.table[column].to_numpy(np.float64))

    def assign_bins(self, detail: str, threshold: float, fprs: tuple[float, ...]) -> Ints:
        """Give each step its bin. Bins are narrow where the videos are, and where figures turn."""
        quantiles = QUANTILES[detail]
        if len(self.numbers) <= 2 * quantiles:
            return np.arange(len(self.numbers))
        levels = np.arange(1, quantiles) / quantiles
        marks = special.expit(np.arange(-15, 16, 1 if detail == "fine" else 3))
        if detail == "fine":  # The thresholds of the sweep, and the edges of the histograms.
            marks = np.concatenate([marks, np.arange(1, 50) / 50, np.arange(1, 40) / 40])
        at_threshold = self._find_steps(np.array([threshold]))
        edges: list[ArrayLike] = [
            self._find_steps(marks),
            at_threshold,
            at_threshold + 1,
            [1 - LAST_STEP, LAST_STEP],
        ]
        for scores in map(self.histogram, ("reals", "fakes")):
            edges.append(scores.at_rank(levels * scores.total))
        reals = self.histogram("primary")
        edges.append([reals.highest_spared(fpr) + 1 for fpr in (*fprs, *rule.STRICTER_FPRS)])
        bins = np.unique(np.concatenate(edges)).searchsorted(self.numbers, "right")
        return np.asarray(np.unique(bins, return_inverse=True)[1])

    def _find_steps(self, scores: Floats) -> Floats:
        logits = np.clip(special.logit(np.clip(scores, 0, 1)), -MOST_LOGIT, MOST_LOGIT)
        return np.asarray(np.floor(STEPS_A_LOGIT * logits))

    def score_bins(self, bins: Ints) -> Floats:
        """Give each bin one score, its mean, so that all of its videos tie."""
        joined = self.table.groupby(bins).agg(
            {"videos": "sum", "total": "sum", "low": "min", "high": "max"}
        )
        means = round_sums((joined["total"] / joined["videos"]).to_numpy())
        return self.axis.to_unit(
            np.clip(means, joined["low"].to_numpy(), joined["high"].to_numpy())
        )


def round_sums(sums: Floats) -> Floats:
    fractions, exponents = np.frexp(sums)
    bits = 2.0 ** np.ceil(DIGITS * np.log2(10))
    return np.asarray(np.ldexp(np.round(fractions * bits) / bits, exponents))
