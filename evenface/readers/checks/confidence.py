"""Scores that may be the confidence in whichever class the detector answered."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from audit.stats.roc import auc
from evenface.readers.checks.evidence import Evidence
from evenface.readers.checks.steps import StepColumn, looks_like_decisions
from evenface.readers.doubts import Choice, Doubt, choose
from evenface.readers.formats import cells
from evenface.readers.formats.conventions import TOP_CLASS
from evenface.readers.sets import true_labels

FEWEST_REAL = 5
"""With fewer rows that say real, all of their scores may be high by chance."""
FEW_FAILURES = 0.05
CLEARLY_RANKS = 0.75
"""Over this AUC, scores in the upper half of the scale are no confidence in the label."""


def question_confidence(evidence: Evidence, columns: Sequence[StepColumn]) -> Doubt | None:
    """Doubt scores that never fall under the middle, even where the table says real."""
    scale = evidence.answers.scale
    if scale.is_logit or scale.name == TOP_CLASS or evidence.is_as_is("confidence"):
        return None
    rising = 1 - evidence.score if scale.is_reversed else evidence.score
    if (evidence.stated == 0).mean() < FEW_FAILURES:  # A failure is often written as 0.
        rising = rising[evidence.stated != 0]
    if (rising < 0.5).any() or len(np.unique(rising)) < 2 or any(c.is_decision for c in columns):
        return None
    as_top_class = ("scale", evidence.scoped(TOP_CLASS))
    for heading, column in evidence.few_valued.items():
        says_real = cells.map_distinct(column, true_labels.read_class_or_code) == "real"
        is_class = true_labels.holds_classes(column, or_codes=True)
        is_answer = looks_like_decisions(heading, column) or evidence.goes_with_label(column)
        if is_class and is_answer and says_real.sum() >= FEWEST_REAL:
            if true_labels.is_headed_as_truth(heading):
                choice = Choice("If so", [as_top_class, ("columns", f"label={heading}")])
                return _describe_confidence(evidence, "label", int((~evidence.fake).sum()), choice)
            if not evidence.follows_label(column) or true_labels.is_headed_as_answer(heading):
                mapped = [] if heading == "prediction" else [("columns", f"prediction={heading}")]
                choice = Choice("If so", [as_top_class, *mapped])
                return _describe_confidence(evidence, heading, int(says_real.sum()), choice)
    real = int((~evidence.fake).sum())
    has_threshold = evidence.threshold is not None or evidence.has_target_fpr
    ranks = has_threshold and auc(evidence.score, evidence.fake) > CLEARLY_RANKS
    if scale.is_reversed or real < FEWEST_REAL or ranks:
        return None
    choice = Choice("If so, and with the true labels given as --truth", [as_top_class])
    return _describe_confidence(evidence, "label", real, choice)


def _describe_confidence(evidence: Evidence, heading: str, real: int, choice: Choice) -> Doubt:
    choices = [choice]
    if not evidence.fake.any():
        reverse = evidence.scoped(evidence.answers.scale.reverse().name)
        choices.append(choose("If the score is of being real", scale=reverse))
    if evidence.threshold is None:
        condition = "If the score is of being fake, state its --threshold, or to keep the default"
    else:
        condition = "If the score is of being fake"
    return Doubt(
        f"None of {evidence.subject} is under the middle of the scale, even in the {real:,} rows "
        f"whose {heading} is real. That is how a file looks whose {heading} is the detector's "
        "answer, and whose score is its confidence in that answer.",
        [*choices, evidence.choose_as_is("confidence", condition)],
    )
