"""Answers that are a class and the confidence in that class, as classifiers' pipelines give."""

from __future__ import annotations

from dataclasses import replace

from evenface.errors import InputError
from evenface.readers.formats import cells
from evenface.readers.formats.conventions import TOP_CLASS, Conventions
from evenface.readers.formats.table import DISPLACED, InputTable
from evenface.readers.sets import true_labels

CLASS_COLUMNS = (
    *("prediction", "pred_label", "predicted_label", "predicted_class", "decision"),
    f"{DISPLACED}label",
)


def free_label_column(
    table: InputTable, conventions: Conventions, *, has_truth: bool
) -> InputTable:
    """Take `label` for the detector's class, if the scale needs one and no other column is."""
    if TOP_CLASS not in conventions.scale.values() or any(name in table for name in CLASS_COLUMNS):
        return table
    table.require("label", otherwise=" For the class, use --column prediction=NAME.")
    if not has_truth and not conventions.all_real:
        raise InputError(
            f"With --scale {TOP_CLASS}, the label in {table.name} is the detector's answer. Give "
            "the true labels with --truth. If another column is the answer, name it with "
            "--column prediction=NAME."
        )
    return table.renamed("label", "prediction")


def convert_top_class(
    table: InputTable, scores: str, fake_label: str | None
) -> tuple[InputTable, str]:
    """Turn one detector's confidences into P(fake), and name the column of its classes."""
    column = next(name for name in CLASS_COLUMNS if name in table)
    table = _keep_top_rows(table, scores, column)
    confidence = cells.read_numbers(table, scores)
    if confidence.max() > 1:
        confidence = confidence / 100
    table.reject(
        (confidence < 0.5) | (confidence > 1),
        scores,
        "is no confidence in the likelier of two classes, which is from 0.5 to 1. If the scores "
        f"are of being fake, leave out --scale {TOP_CLASS}.",
    )
    given = table.column(column)[confidence.notna()].to_frame("label")
    heading = {"label": table.heading(column)}
    classes = replace(table, rows=given, original_names=heading, label_values={})
    said = true_labels.read_true_labels(classes, fake_label)
    of_fake = confidence.where(said.reindex(confidence.index) == "fake", 1 - confidence)
    return replace(table, rows=table.rows.assign(**{scores: of_fake})), column


def _keep_top_rows(table: InputTable, scores: str, column: str) -> InputTable:
    """Keep each video's likelier class, where a pipeline has listed both."""
    video = table.column("video")
    if not video.duplicated().any() or table.rows.duplicated(["video", column]).any():
        return table
    likeliest_first = video.loc[
        cells.read_numbers(table, scores).sort_values(ascending=False).index
    ]
    return replace(table, rows=table.rows.loc[likeliest_first.drop_duplicates().index].sort_index())
