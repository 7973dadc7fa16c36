"""Whether an outcome goes with a numeric attribute, such as age."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from audit.inference.categorical import NOT_CHECKED, note_missing_ids, note_too_few_people
from audit.inference.gap import Gap, Side
from audit.inputs.data import Role
from audit.inputs.groups import NumericAttribute
from audit.inputs.measures import GINI, Harm, Measure, classify_flagging
from audit.inputs.predictions import Predictions
from audit.inputs.study import Study
from audit.model import defined
from audit.record.notes import Note, NoteCode
from audit.stats.arrays import Bools, Floats
from audit.stats.contrasts import Gini
from audit.stats.p_values import z_test_p
from audit.stats.roc import auc, delong_variance, estimate_attribute_auc


@dataclass(frozen=True, eq=False)
class NumericPredictions:
    """One detector's answers in one split, against one numeric attribute in one role."""

    study: Study
    detector: str
    split: str
    predictions: Predictions
    attribute: NumericAttribute
    role: Role

    def gap(self, measure: Measure) -> Gap:
        numbers = self.attribute.values[self.role][self.predictions.rows]
        counted = measure.counts(self.predictions) & ~np.isnan(numbers)
        part = self.predictions[counted]
        numbers = numbers[counted]
        outcome = measure.outcome(part).astype(bool)
        weights = part.weights
        area = auc(numbers, outcome, weights)
        obstacle = self._obstacle(part, numbers, outcome)
        contrast = None if obstacle else self._gini(part, numbers, outcome)
        name = self.attribute.name
        if contrast and measure is GINI and self._fakes_follow_attribute(part, numbers):
            contrast = None
            obstacle = Note.of(NoteCode.FAKES_FOLLOW_ATTRIBUTE, attribute=name)
        tolerance = self.study.policy.tolerance(name)
        provisional = self.study.data.lacks_ids(part.rows)
        notes = [
            obstacle,
            None if tolerance.checked else NOT_CHECKED,
            note_missing_ids(self.study) if tolerance.checked and provisional else None,
        ]
        leans = tolerance.checked and not math.isnan(area) and area != 0.5
        worse_off, harm = self._harm(measure, part, numbers, area) if leans else (None, None)
        people = part.clusters.people_in(self.role)
        events, p_per_video = None, math.nan
        if not weights.is_sampled:
            events = weights.count(outcome)
            p_per_video = z_test_p(area - 0.5, delong_variance(numbers, outcome, weights))
        return Gap(
            detector=self.detector,
            split=self.split,
            role=self.role,
            attribute=name,
            measure=measure,
            group=Side("", None, weights.videos, people, events, weights.stands_for),
            estimate=defined(abs(2 * area - 1)),
            contrast=contrast,
            p_per_video=defined(p_per_video),
            worse_off=worse_off,
            harm=harm,
            notes=tuple(filter(None, notes)),
            band=(0.0, tolerance.gini) if tolerance.checked else None,
            primary=tolerance.checked and self._is_primary(measure),
            provisional=provisional,
        )

    def _is_primary(self, measure: Measure) -> bool:
        """Whether it makes findings. Under `adjust_for` only ranges do: Gini has no strata."""
        adjusted_for = set(self.study.policy.adjust_for) - {self.attribute.name}
        return self.study.is_primary(self.split, measure) and not adjusted_for

    def _harm(
        self, measure: Measure, part: Predictions, numbers: Floats, area: float
    ) -> tuple[str, Harm]:
        """Say who is worse off, and how.

        Being flagged harms in a real video and protects in a fake, so see which one leans.
        """
        harm = measure.harm
        lean = area - 0.5
        if harm is None:
            among_reals = _covariation(numbers[~part.fake], part[~part.fake])
            among_fakes = _covariation(numbers[part.fake], part[part.fake])
            harm, lean = classify_flagging(among_reals, among_fakes)
        return f"{'higher' if lean > 0 else 'lower'} {self.attribute.name}", harm

    def _obstacle(self, part: Predictions, numbers: Floats, outcome: Bools) -> Note | None:
        """Say why the trend cannot be tested, if it cannot."""
        if len(part) == 0:
            return Note.of(NoteCode.ATTRIBUTE_UNKNOWN, attribute=self.attribute.name)
        if outcome.all() or not outcome.any():
            return Note.of(NoteCode.OUTCOME_ALWAYS if outcome.any() else NoteCode.OUTCOME_NEVER)
        if np.ptp(numbers) == 0:
            return Note.of(NoteCode.CONSTANT_ATTRIBUTE, attribute=self.attribute.name)
        fewest = min(part.clusters[outcome].people, part.clusters[~outcome].people)
        if not self.study.policy.has_enough(fewest):
            return note_too_few_people("one outcome", fewest, self.study.policy)
        return None

    def _gini(self, part: Predictions, numbers: Floats, outcome: Bools) -> Gini:
        owner = part.clusters.person(self.role)
        return Gini(estimate_attribute_auc(numbers, outcome, part.clusters, owner))

    def _fakes_follow_attribute(self, part: Predictions, numbers: Floats) -> bool:
        if self._obstacle(part, numbers, part.fake):
            return False
        return self._gini(part, numbers, part.fake).p_value() < self.study.policy.alpha


def _covariation(numbers: Floats, part: Predictions) -> float:
    if not len(part):
        return 0.0
    return part.weights.sum((numbers - part.weights.mean(numbers)) * part.flagged)
