"""Answers that are a class and the confidence in that class, as classifiers' pipelines give."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from audit.inputs.numbers import parse_numbers
from evenface.errors import InputError
from evenface.readers import cells, true_labels
from evenface.readers.scores import TOP_CLASS, ScoreFormat
from evenface.readers.table import Table

ANSWER_COLUMNS = ("pred_label", "predicted_label", "predicted_class", "prediction", "decision")
FEWEST = 5
"""With fewer rows that say real, all of their scores may be high by chance."""


def as_probabilities(
    table: Table, form: ScoreFormat, fake_label: str | None, *, has_truth: bool
) -> tuple[Table, ScoreFormat]:
    """Turn confidences into P(fake) if the scale says so, and refuse them if it does not."""
    column = next((name for name in ANSWER_COLUMNS if name in table), "label")
    if form.scale != TOP_CLASS:
        _refuse_if_confidences(table, form, column, has_truth=has_truth)
        return table, form
    table.require("score", column)
    if column == "label" and not has_truth:
        raise InputError(
            f"With --scale {TOP_CLASS}, the label in {table.name} is the detector's answer. Give "
            "the true labels with --truth."
        )
    confidence = cells.numbers(table, "score")
    if confidence.max() > 1:
        confidence = confidence / 100
    table.reject(
        (confidence < 0.5) | (confidence > 1),
        "score",
        "is no confidence in the likelier of two classes, which is from 0.5 to 1. If the scores "
        f"are of being fake, leave out --scale {TOP_CLASS}.",
    )
    given = table.rows.loc[confidence.notna(), [column]].set_axis(["label"], axis=1)
    said = true_labels.labels(replace(table, rows=given), fake_label).reindex(confidence.index)
    of_fake = confidence.where(said == "fake", 1 - confidence)
    table.notices.append(
        f"The column {column} is the detector's answer, and the score its confidence in that "
        "answer. Where it answers real, the probability of fake is 1 less the score."
    )
    rows = table.rows.drop(columns=column).assign(score=of_fake.astype("str"))
    return replace(table, rows=rows), replace(form, scale="probability")


def _refuse_if_confidences(
    table: Table, form: ScoreFormat, column: str, *, has_truth: bool
) -> None:
    if form.has_threshold or form.scale == "logit" or "score" not in table:
        return
    # Nearly every table of probabilities is cleared by its first rows.
    for text in (table.column("score").head(1000), table.column("score")):
        stated = parse_numbers(text)
        scores = pd.Series(form.from_0_to_1(np.asarray(stated, dtype=np.float64)), text.index)
        scores = stated.where(text.str.endswith("%", na=False), scores)
        if (scores < 0.5).any() or (scores > 1).any():
            return
    says_real = table.column(column).str.lower().isin(("real", "0", "false")) & scores.notna()
    if says_real.sum() < FEWEST or scores.nunique() < 2:
        return
    truth = "" if has_truth or column != "label" else ", and the true labels with --truth"
    raise InputError(
        f"No score in {table.name} is under the middle of the scale, even in the "
        f"{says_real.sum():,} rows whose {column} is real, so every video would be flagged. That "
        f"is how a file looks whose {column} is the detector's answer and whose score is its "
        f"confidence in that answer. If so, pass --scale {TOP_CLASS}{truth}. If the scores are "
        "of being fake, pass the --threshold from which the detector flags."
    )
