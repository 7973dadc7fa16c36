"""Whether a detector's scores are on the scale that they were read on, and point that way."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence

import numpy as np
from scipy import special

from audit.inputs.policy import DEFAULT_THRESHOLD
from audit.inputs.predictions import INVERTED_AUC
from audit.stats.arrays import Floats, Ints
from audit.stats.roc import placements
from evenface.readers.checks.evidence import Evidence
from evenface.readers.checks.steps import StepColumn
from evenface.readers.doubts import Doubt, choose
from evenface.readers.formats.conventions import TOP_CLASS
from evenface.readers.sets.true_labels import read_class

CHANCE_BY_VIDEO = 2e-4
CHANCE_BY_PERSON = 5e-3
"""A detector that guesses must seem reversed at both levels, so a clean file is rarely stopped."""
FEWEST_PEOPLE = 4
FEWEST_SCORES = 10
WIDE = 1.5
"""On a scale that is wider than this, scores seldom keep between 0 and 1."""
MOSTLY_WRONG = 0.75
"""In a set with one label, errors on over this share of it suggest the other direction."""

_HEAD_OF_REAL = re.compile("real|live|genuine|authentic|bona")


def question_scale(evidence: Evidence) -> Doubt | None:
    """Doubt a scale for scores that all lie from 0 to 1, as where it was meant for another."""
    scale, stated = evidence.answers.scale, evidence.stated
    ends = scale.restore_threshold(0), scale.restore_threshold(1)
    if max(ends) - min(ends) <= WIDE or evidence.is_as_is("scale"):
        return None
    if not ((stated >= 0) & (stated <= 1)).all() or len(np.unique(stated)) < FEWEST_SCORES:
        return None
    probability = evidence.scoped("1:0" if scale.is_reversed else "probability")
    return Doubt(
        f"All of {evidence.subject} lie from 0 to 1, and they were read on the scale {scale.name}.",
        [
            choose("If they are probabilities", scale=probability),
            evidence.choose_as_is("scale", "If that is their scale"),
        ],
    )


def question_direction(
    evidence: Evidence, columns: Sequence[StepColumn], labels: Mapping[str, str]
) -> Doubt | None:
    """Doubt scores that are higher for real. `labels` are the values of the label column."""
    answers = evidence.answers
    if evidence.is_as_is("direction") or answers.is_in_words:
        return None
    codes = {label: value for value, label in labels.items() if read_class(value) is None}
    against = next((column for column in columns if column.points_to_real), None)
    seen: str | None
    if against:
        seen = f"the column {against.heading} says real where they say fake"
    elif evidence.fake.all() or not evidence.fake.any():
        seen = _describe_errors(evidence)
    else:
        is_headed_real = bool(_HEAD_OF_REAL.search(answers.heading))
        is_expected = codes.get("real") in ("1", "true") or is_headed_real
        seen = _describe_ranks(evidence, is_expected=is_expected and not answers.scale.is_reversed)
    if not seen:
        return None
    choices = []
    if answers.scale.name != TOP_CLASS:
        other = "fake" if answers.scale.is_reversed else "real"
        scale = evidence.scoped(answers.scale.reverse().name)
        choices.append(choose(f"If a higher score means {other}", scale=scale))
    if len(codes) == 2 and not against:
        choices.append(choose(f"If the label {codes['real']} means fake", fake_label=codes["real"]))
    choices.append(evidence.choose_as_is("direction", "If the detector is really that wrong"))
    return Doubt(
        f"As they were read, {evidence.subject} seem to point the wrong way: {seen}. That would "
        "turn every finding round.",
        choices,
    )


def _describe_errors(evidence: Evidence) -> str | None:
    threshold = DEFAULT_THRESHOLD if evidence.threshold is None else evidence.threshold
    wrong = (evidence.score >= threshold) != evidence.fake
    is_clear = special.bdtrc(wrong.sum() - 1, len(wrong), 0.5) < CHANCE_BY_VIDEO
    if evidence.weights.mean(wrong) <= MOSTLY_WRONG or not is_clear or np.ptp(evidence.score) == 0:
        return None
    if not _holds_for_people(
        wrong.mean() - 0.5, (wrong - wrong.mean()) / len(wrong), evidence.person
    ):
        return None
    errors = "fakes are missed" if evidence.fake.any() else "real videos are flagged"
    return f"{wrong.sum():,} of {len(wrong):,} {errors}"


def _describe_ranks(evidence: Evidence, *, is_expected: bool) -> str | None:
    """`is_expected` if the labels' codes or the heading already suggest a score of being real."""
    fake = evidence.fake
    of_fakes, of_reals = placements(evidence.score, fake, evidence.weights)
    fakes, reals = evidence.weights[fake], evidence.weights[~fake]
    area = fakes.mean(of_fakes)
    seen = f"real videos score as more fake than fakes do (AUC {area:.2f})"
    if is_expected and area < INVERTED_AUC:
        return seen
    by_chance = math.sqrt((len(fake) + 1) / (12 * len(of_fakes) * len(of_reals)))
    if special.ndtr((area - 0.5) / by_chance) >= CHANCE_BY_VIDEO:
        return None
    influence = np.empty(len(fake))
    influence[fake] = fakes.weigh(of_fakes - area) / fakes.total
    influence[~fake] = reals.weigh(of_reals - area) / reals.total
    return seen if _holds_for_people(0.5 - area, influence, evidence.person) else None


def _holds_for_people(excess: float, influence: Floats, person: Ints) -> bool:
    """Test an excess against the spread between people. With very few, there is no telling."""
    by_person = np.bincount(person, influence)[np.bincount(person) > 0]
    if (people := len(by_person)) < FEWEST_PEOPLE:
        return True
    spread = math.sqrt(people / (people - 1) * float(by_person @ by_person))
    return bool(excess > special.stdtrit(people - 1, 1 - CHANCE_BY_PERSON) * spread)
