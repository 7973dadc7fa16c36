"""Columns that are a step function of the score, as a detector's own decisions are."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.special import gammaln

from audit.stats.arrays import Floats, Ints
from evenface.readers.checks.evidence import Evidence
from evenface.readers.scores.scales import Scale
from evenface.readers.sets import true_labels

CHANCE = 1e-6
"""An unrelated column falls into steps less often than this."""
EXCEPTIONS = 0.02
"""The share of rows that may break a step in a column of decisions, as rounded scores make some."""


@dataclass(frozen=True, eq=False)
class Step:
    """Where a column changes from one value to the next, as the score rises towards fake."""

    below: str
    above: str
    lower: Floats
    """The sorted scores of the rows under the step, from 0 to 1."""
    upper: Floats

    def count_exceptions(self, thresholds: Floats) -> Ints:
        too_low = self.upper.searchsorted(thresholds)
        return too_low + len(self.lower) - self.lower.searchsorted(thresholds)

    @cached_property
    def best(self) -> float:
        """The highest threshold that gives the column most nearly."""
        return float(self.upper[self.count_exceptions(self.upper).argmin()])

    @cached_property
    def exceptions(self) -> int:
        return int(self.count_exceptions(np.array([self.best]))[0])

    def agrees_with(self, threshold: float) -> bool:
        """Tell whether a threshold gives the column as well as any, but for rounding at it."""
        either_side = np.array([threshold, np.nextafter(threshold, 2)])
        return bool(self.count_exceptions(either_side).min() <= self.exceptions)


@dataclass(frozen=True, eq=False)
class StepColumn:
    heading: str
    steps: list[Step]
    is_decision: bool
    """Whether its heading or its values say that it holds decisions."""

    @property
    def is_exact(self) -> bool:
        return not any(step.exceptions for step in self.steps)

    @property
    def points_to_real(self) -> bool:
        """Whether it says fake for the low scores."""
        ends = self.steps[0].below, self.steps[-1].above
        return tuple(map(true_labels.read_class, ends)) == ("fake", "real")


def looks_like_decisions(heading: str, column: pd.Series[str]) -> bool:
    if true_labels.is_headed_as_truth(heading):
        return False
    said = {true_labels.read_class(value) for value in column.dropna().unique()}
    return true_labels.is_headed_as_answer(heading) or said >= {"real", "fake"}


def list_step_columns(evidence: Evidence) -> list[StepColumn]:
    if evidence.answers.is_in_words or np.isin(evidence.score, (0, 1)).all():
        return []
    return list(_find_step_columns(evidence))


def _find_step_columns(evidence: Evidence) -> Iterator[StepColumn]:
    for heading, column in evidence.few_valued.items():
        is_decision = looks_like_decisions(heading, column)
        # Under a faultless detector, a copy of the truth is a step function too.
        if evidence.follows_label(column) and not true_labels.is_headed_as_answer(heading):
            continue
        allowed = int(EXCEPTIONS * column.value_counts().min()) + 1 if is_decision else 0
        steps = find_steps(column, evidence.score)
        if not steps or max(step.exceptions for step in steps) > allowed:
            continue
        found = StepColumn(heading, steps, is_decision)
        if _compute_chance(column) < CHANCE or (is_decision and found.is_exact):
            yield found


def find_steps(column: pd.Series[str], score: Floats) -> list[Step]:
    """Order a column's values by their scores, and give the step between each two."""
    levels = {str(value): np.sort(rows) for value, rows in pd.Series(score).groupby(column)}
    ordered = sorted(levels, key=lambda value: levels[value].mean())
    return [Step(low, high, levels[low], levels[high]) for low, high in pairwise(ordered)]


def _compute_chance(column: pd.Series[str]) -> float:
    """Compute how often values in a random order would lie in blocks."""
    counts = column.value_counts().to_numpy()
    return math.exp(
        gammaln(len(counts) + 1) + gammaln(counts + 1).sum() - gammaln(counts.sum() + 1)
    )


def round_threshold(step: Step, scale: Scale) -> float:
    """Find the number with the fewest digits, on the detector's own scale, that gives the step."""
    under = step.lower[step.lower < step.best]
    middle = scale.restore_threshold((step.best + (under[-1] if len(under) else step.best)) / 2)
    exact = scale.restore_threshold(step.best)
    for digits in range(-2, 17):
        for stated in (round(middle, digits), round(exact, digits)):
            converted = np.array([scale.convert_threshold(stated)])
            if step.count_exceptions(converted)[0] <= step.exceptions:
                return stated + 0.0
    return exact
