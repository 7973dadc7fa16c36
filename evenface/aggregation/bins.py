"""One detector's scores in the engine: which of them are flagged, and their bins."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from audit import rule
from audit.inputs.cells import HIGHEST, LOWEST
from audit.inputs.data import as_floats
from audit.inputs.predictions import Predictions
from audit.record.points import TARGET_FPRS
from audit.record.scales import FARTHEST, KNEE, OwnScale
from audit.stats.arrays import Floats
from audit.stats.histogram import Histogram
from audit.stats.thresholds import ErrorCurve
from evenface.aggregation.engine import write_number
from evenface.readers.scores.scales import Scale

STEPS_A_LOGIT = 1000
"""The engine counts scores in steps this fine, and bins are made of whole steps."""
MOST_LOGIT = 50
LAST_STEP = MOST_LOGIT * STEPS_A_LOGIT + 1
"""A score at an end of its scale has a step of its own."""
NO_STEP = LAST_STEP + 1
QUANTILES = {"fine": 64, "coarse": 16}
"""Of the real videos' scores, and as many of the fakes'."""
NEAR_A_POINT = {"fine": 32, "coarse": 12}
"""The bins around each operating point."""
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


def choose_edges(
    sample: Predictions, detail: str, threshold: float, fprs: Sequence[float]
) -> Floats:
    """Choose the first step of each bin. Bins are narrow where videos are, and where figures turn.

    `fprs` are the false positive rates at which a threshold will be looked for, besides the usual.
    """
    is_fine = detail == "fine"
    marks: list[ArrayLike] = [[threshold], special.expit(np.arange(-15, 16, 1 if is_fine else 3))]
    if is_fine:  # The thresholds of the sweep, and the edges of the histograms.
        marks += [np.arange(1, 50) / 50, np.arange(1, 40) / 40]
    levels = np.arange(1, QUANTILES[detail]) / QUANTILES[detail]
    reals, fakes = (sample.histogram(label) for label in (~sample.fake, sample.fake))
    marks += [scores.at_rank(levels * scores.total) for scores in (reals, fakes) if scores.total]
    if reals.total:
        near = np.outer(
            [*fprs, *rule.STRICTER_FPRS, *rule.COMMON_FPRS], (0.5, 0.8, 1, 1.25, 1.5)
        ).ravel()
        marks.append(reals.at_rank((1 - near) * reals.total))
        marks += _mark_points(reals, fakes, NEAR_A_POINT[detail])
    scores = np.clip(np.concatenate(marks), 0, 1)
    # Far out, a score that was written as a logit has another one than its probability has.
    far = OwnScale("logit").to_own(scores[scores > special.expit(KNEE)])
    logits = np.concatenate([special.logit(scores), far])
    steps = np.floor(STEPS_A_LOGIT * np.clip(logits, -MOST_LOGIT, MOST_LOGIT))
    return np.asarray(np.unique([*steps, steps[0] + 1, 1 - LAST_STEP, LAST_STEP, NO_STEP]))


def _mark_points(reals: Histogram, fakes: Histogram, bins: int) -> list[Floats]:
    """Mark the scores around each operating point, as far as the sample may have misplaced it."""

    def mark(scores: Histogram, levels: Floats) -> Floats:
        return np.interp(levels * scores.total, scores.at_most(scores.values), scores.values)

    marks = [mark(reals, 1 - fpr * np.geomspace(0.4, 2.5, bins)) for fpr in TARGET_FPRS.values()]
    if fakes.total:
        curve = ErrorCurve(reals, fakes)
        cut = curve.find_equal_cut()
        near = (curve.fpr(cut) + curve.fnr(cut)) / 2 * np.geomspace(0.7, 1.4, bins // 2)
        marks += [mark(reals, 1 - near), mark(fakes, near)]
    return marks


def score_bins(axis: Axis, totals: pd.Series, videos: pd.Series) -> pd.Series:
    """Give each bin one score, its mean, so that all of its videos tie.

    It is rounded as a decimal, so that a bin of equal scores keeps theirs.
    """
    means = np.array([float(f"{mean:.{DIGITS}g}") for mean in totals / videos])
    return pd.Series(axis.to_unit(means), totals.index)


def find_bin_ends(axis: Axis, cells: pd.DataFrame) -> dict[str, Floats]:
    """Give the lowest and the highest score in each cell's bin, on its side of the threshold."""
    bins = cells.groupby(["bin", "flagged"])
    ends = {LOWEST: bins["lowest"].transform("min"), HIGHEST: bins["highest"].transform("max")}
    return {name: axis.to_unit(each.to_numpy(np.float64)) for name, each in ends.items()}


def round_sums(sums: Floats) -> Floats:
    fractions, exponents = np.frexp(sums)
    bits = 2.0 ** np.ceil(DIGITS * np.log2(10))
    return np.asarray(np.ldexp(np.round(fractions * bits) / bits, exponents))
