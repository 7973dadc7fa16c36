"""A label that may be the detector's answer, while something else is the truth."""

from __future__ import annotations

from collections.abc import Container

import pandas as pd

from audit.inputs.data import as_names
from evenface.readers.checks.evidence import Evidence
from evenface.readers.doubts import Choice, Doubt, choose
from evenface.readers.formats import cells
from evenface.readers.formats.conventions import ANY_VALUE
from evenface.readers.formats.header import LIKELY_NAMES
from evenface.readers.sets import true_labels
from evenface.readers.sets.folders import find_folder_labels
from evenface.readers.sets.video_rows import FOLDERS

MOST_TIED = 0.1
MOST_ATTACKS = 30


def question_label(
    evidence: Evidence, heading: str | None, videos: pd.Series[str], decided: Container[str]
) -> Doubt | None:
    """Doubt the label's column, if the score table has one.

    `decided` are the other columns that a threshold gives exactly.
    """
    if heading is None or heading == FOLDERS or "label" in evidence.conventions.columns:
        return None
    is_step = _separates_labels(evidence) and not true_labels.is_headed_as_truth(heading)
    keep = choose(f"If {heading} is the truth", columns=f"label={heading}")
    seen = f"The column {heading} is just a threshold on {evidence.subject}, so it may be the "
    seen += "detector's answer and not the truth."
    for other, column in evidence.others.items():
        is_headed = true_labels.is_headed_as_truth(str(other))
        if other in decided or not (is_step or is_headed):
            continue
        if use := _offer_as_truth(evidence, str(other), column):
            differs = f"In {evidence.table_name}, the columns {heading} and {other} differ."
            return Doubt(f"{seen if is_step else differs} {other} could be the truth.", [use, keep])
    if not is_step:
        return None
    filed = find_folder_labels(videos.iloc[evidence.video])
    if filed.nunique() > 1 and filed.notna().all() and not evidence.follows_label(filed):
        use = choose("If the folders are the truth", columns=f"prediction={heading}")
        return Doubt(f"{seen} The folders in its paths give other labels.", [use, keep])
    if heading not in ("label", *LIKELY_NAMES["label"]):
        return Doubt(f"{seen} If it is the answer, give the truth with --truth.", [keep])
    return None


def _offer_as_truth(evidence: Evidence, heading: str, column: pd.Series) -> Choice | None:
    """Say how to take a column for the truth, if it could be that and is not the label again."""
    if true_labels.is_headed_as_answer(heading) or not 2 <= column.nunique() <= MOST_ATTACKS:
        return None
    text = as_names(cells.unify_spellings(column))
    if evidence.follows_label(text):
        return None
    condition, use = f"If {heading} is the truth", f"label={heading}"
    is_headed = true_labels.is_headed_as_truth(heading) or heading in LIKELY_NAMES["label"]
    if true_labels.holds_classes(text, or_codes=is_headed):
        return choose(condition, columns=use)
    # A column of methods names the real videos, and each kind of fake.
    says_real = cells.map_distinct(text, true_labels.read_class) == "real"
    if says_real.any() and evidence.goes_with_label(as_names(says_real)):
        return choose(condition, columns=use, fake_label=ANY_VALUE)
    if not evidence.goes_with_label(text):
        return None
    mostly_fake = str(pd.Series(evidence.fake).groupby(text).mean().idxmax())
    is_plain = true_labels.read_class_or_code(mostly_fake) == "fake"
    return choose(condition, columns=use, **({} if is_plain else {"fake_label": mostly_fake}))


def _separates_labels(evidence: Evidence) -> bool:
    """Tell whether a threshold gives the labels, but for rounded scores at the threshold itself."""
    real, fake = evidence.score[~evidence.fake], evidence.score[evidence.fake]
    if not len(real) or not len(fake) or real.max() > fake.min():
        return False
    return bool(real.max() < fake.min() or (evidence.score == real.max()).mean() < MOST_TIED)
