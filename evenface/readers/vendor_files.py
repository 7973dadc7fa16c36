"""Score files that have no `score` column: Kaggle submissions, FakeFinder results, decisions."""

from __future__ import annotations

from dataclasses import replace

import pandas as pd

from detectors.outside.fakefinder import MODELS
from evenface.readers.scores import ScoreFormat
from evenface.readers.table import Table

DECISION_COLUMNS = ("decision", "prediction")


def with_score_column(
    table: Table, form: ScoreFormat, *, has_truth: bool
) -> tuple[Table, ScoreFormat]:
    if "score" in table:
        return table, form
    if models := [model for model in MODELS if model in table]:
        table.notices.append(
            "The scores are read as FakeFinder's, with a column for each detector."
        )
        return replace(table, rows=_one_row_per_answer(table, models)), replace(
            form, half_is_no_answer=True
        )
    # A Kaggle submission calls its prediction `label`, and with the truth given apart it is one.
    for column in (*DECISION_COLUMNS, *["label"] * has_truth):
        if column in table:
            table.notices.append(f"The column {column} is read as the detector's answer.")
            return replace(table, rows=table.rows.rename(columns={column: "score"})), form
    return table, form


def _one_row_per_answer(table: Table, models: list[str]) -> pd.DataFrame:
    """FakeFinder leaves a cell empty in the rows that belong to its other detectors."""
    described = table.rows.drop(columns=models)
    answers = (described.assign(detector=model, score=table.column(model)) for model in models)
    return pd.concat([part.dropna(subset="score") for part in answers], ignore_index=True)
