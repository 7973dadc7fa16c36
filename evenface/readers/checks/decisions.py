"""What a detector's own decisions say of its threshold, and of its scores."""

from __future__ import annotations

from collections.abc import Container, Sequence

import numpy as np

from audit.inputs.policy import DEFAULT_THRESHOLD
from evenface.errors import join_some
from evenface.readers.checks.evidence import Evidence
from evenface.readers.checks.steps import EXCEPTIONS, StepColumn, find_steps, round_threshold
from evenface.readers.doubts import Doubt, choose
from evenface.readers.formats import cells
from evenface.readers.formats.header import HEAD_OF_THRESHOLD
from evenface.readers.sets import true_labels

FEWEST_EXCEPTIONS = 5

_HEAD_OF_DECISION = (
    r"(y_|model_|final_)?(decision|verdict|status|pred(iction|icted)?(_label|_class)?)"
)


def find_threshold(
    evidence: Evidence, columns: Sequence[StepColumn]
) -> tuple[float, str] | Doubt | None:
    """Find the threshold that the file's own decisions show, and their column.

    None if the user has stated one, or the default gives those decisions too.
    """
    if evidence.threshold is not None or evidence.has_target_fpr:
        return None
    decisions = [each for each in columns if each.is_decision]
    if not decisions and (stated := _find_stated_threshold(evidence)):
        return stated
    steps = [(column, step) for column in decisions or columns for step in column.steps]
    if not steps or any(step.agrees_with(DEFAULT_THRESHOLD) for _, step in steps):
        return None
    scale = evidence.answers.scale
    found = {round_threshold(step, scale): (column, step) for column, step in steps}
    threshold, (column, step) = next(iter(found.items()))
    if len(found) == 1 and column.is_decision and not step.exceptions:
        return threshold, column.heading
    shown = "; ".join(
        f"{column.heading} turns from {step.below!r} to {step.above!r} at {threshold:.15g}"
        for threshold, (column, step) in found.items()
    )
    choices = [
        choose(f"If it flags at {each:.15g}", threshold=evidence.scoped(f"{each:.15g}"))
        for each in [*found, scale.restore_threshold(DEFAULT_THRESHOLD)]
    ]
    return Doubt(
        f"Another column follows {evidence.subject} step by step, as a detector's decisions do: "
        f"{shown}. No threshold was stated.",
        choices,
    )


def _find_stated_threshold(evidence: Evidence) -> tuple[float, str] | Doubt | None:
    """Find a column that states the threshold in every row."""
    scale = evidence.answers.scale
    for heading in evidence.others.columns:
        if not evidence.is_headed(heading, HEAD_OF_THRESHOLD):
            continue
        values = cells.parse_numbers(evidence.others[heading]).dropna().unique().tolist()
        if len(values) == 1 and 0 <= scale.convert_threshold(values[0]) <= 1:
            return values[0], heading
        if values:
            return Doubt(
                f"The column {heading} beside {evidence.subject} has "
                f"{join_some((f'{value:g}' for value in values), 4)}, which is not one threshold "
                "on their scale. State the one to audit with --threshold.",
                [choose("For the middle of the scale", ignore=heading)],
            )
    return None


def question_decisions(evidence: Evidence, decided: Container[str]) -> Doubt | None:
    """Doubt scores that no threshold turns into the detector's own decisions."""
    # A frame's row may carry the decision on its whole video.
    has_frames = len(np.unique(evidence.video)) < len(evidence.video)
    if has_frames or evidence.is_as_is("confidence") or evidence.is_as_is("direction"):
        return None
    for heading, column in evidence.few_valued.items():
        if heading in decided or not evidence.is_headed(heading, _HEAD_OF_DECISION):
            continue
        said = cells.map_distinct(column, true_labels.read_class_or_code)
        for step in find_steps(said, evidence.score):
            if step.exceptions >= max(FEWEST_EXCEPTIONS, EXCEPTIONS * len(said)):
                return Doubt(
                    f"No threshold on {evidence.subject} gives the decisions in the column "
                    f"{heading}: the best one differs in {step.exceptions:,} of {len(said):,} "
                    "rows. That is how a file looks that joins scores on two scales, or whose "
                    "detector decides by more than its score.",
                    [
                        choose("To audit the decisions", columns=f"score={heading}"),
                        choose("If the score decides", ignore=heading),
                    ],
                )
    return None
