"""What a detector's own decisions say of its threshold, of its score and of the label."""

from __future__ import annotations

import re
from collections.abc import Container, Sequence

import numpy as np
import pandas as pd
from scipy.stats import fisher_exact

from audit.inputs.policy import DEFAULT_THRESHOLD
from audit.stats.roc import auc
from evenface.errors import join_some
from evenface.readers.checks.evidence import Evidence
from evenface.readers.checks.steps import (
    EXCEPTIONS,
    StepColumn,
    find_steps,
    looks_like_decisions,
    round_threshold,
)
from evenface.readers.doubts import Choice, Doubt, choose
from evenface.readers.formats import cells
from evenface.readers.formats.conventions import TOP_CLASS
from evenface.readers.formats.header import LIKELY_NAMES
from evenface.readers.sets import true_labels
from evenface.readers.sets.folders import find_folder_labels
from evenface.readers.sets.video_rows import FOLDERS

FEWEST_REAL = 5
"""With fewer rows that say real, all of their scores may be high by chance."""
FEW_FAILURES = 0.05
MOST_TIED = 0.1
CLEARLY_RANKS = 0.75
"""Over this AUC, scores in the upper half of the scale are no confidence in the label."""
RELATED = 1e-4
"""A column that goes with the label by chance less often than this could be the truth."""

_HEAD_OF_THRESHOLD = re.compile(r"((decision|detection|score|model)_)?(thresh(old)?|cut_?off)")
_HEAD_OF_DECISION = re.compile(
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
    for heading in filter(_HEAD_OF_THRESHOLD.fullmatch, evidence.others.columns):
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
        if heading in decided or not _HEAD_OF_DECISION.fullmatch(heading):
            continue
        said = cells.map_distinct(column, true_labels.read_class_or_code)
        for step in find_steps(said, evidence.score):
            if step.exceptions >= max(FEWEST_REAL, EXCEPTIONS * len(said)):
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
        is_answer = looks_like_decisions(heading, column) or _is_related(column, evidence)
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
    choice = Choice("If so", [as_top_class, ("truth", "VIDEOS")])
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


def question_label(
    evidence: Evidence, heading: str, videos: pd.Series[str], decided: Container[str]
) -> Doubt | None:
    """Doubt a label that may be the detector's answer. `decided` are columns of decisions."""
    if "label" in evidence.conventions.columns or heading == FOLDERS:
        return None
    is_step = _separates_labels(evidence) and not true_labels.is_headed_as_truth(heading)
    seen = f"The column {heading} is just a threshold on {evidence.subject}, so it may be the "
    seen += "detector's answer and not the truth."
    keep = choose(f"If {heading} is the truth", columns=f"label={heading}")
    for other, column in evidence.few_valued.items():
        if other in decided or true_labels.is_headed_as_answer(other) or column.nunique() != 2:
            continue
        is_class = true_labels.holds_classes(column)
        is_headed = true_labels.is_headed_as_truth(other) or other in LIKELY_NAMES["label"]
        if evidence.follows_label(column):
            continue
        use = choose(f"If {other} is the truth", columns=f"label={other}")
        if is_step and (is_class or is_headed or _is_related(column, evidence)):
            return Doubt(f"{seen} The column {other} could be the truth.", [use, keep])
        is_label = true_labels.holds_classes(column, or_codes=True)
        if true_labels.is_headed_as_truth(other) and is_label:
            differs = f"In {evidence.table_name}, the columns {heading} and {other} differ"
            return Doubt(f"{differs}, and either could be the truth.", [use, keep])
    if not is_step:
        return None
    filed = find_folder_labels(videos.iloc[evidence.video])
    if filed.nunique() > 1 and filed.notna().all() and not evidence.follows_label(filed):
        use = choose("If the folders are the truth", columns=f"prediction={heading}")
        return Doubt(f"{seen} The folders in its paths give other labels.", [use, keep])
    if heading not in ("label", *LIKELY_NAMES["label"]):
        return Doubt(f"{seen} If it is the answer, give the truth with --truth.", [keep])
    return None


def _separates_labels(evidence: Evidence) -> bool:
    """Tell whether a threshold gives the labels, but for rounded scores at the threshold itself."""
    real, fake = evidence.score[~evidence.fake], evidence.score[evidence.fake]
    if not len(real) or not len(fake) or real.max() > fake.min():
        return False
    return bool(real.max() < fake.min() or (evidence.score == real.max()).mean() < MOST_TIED)


def _is_related(column: pd.Series[str], evidence: Evidence) -> bool:
    counts = pd.crosstab(column, evidence.fake)
    return counts.shape == (2, 2) and bool(fisher_exact(counts.to_numpy()).pvalue < RELATED)
