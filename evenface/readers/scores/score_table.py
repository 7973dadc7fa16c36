"""Reading a table of scores, from its file to the videos and each detector's answers on them."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from audit.inputs.data import AuditData
from evenface.readers.doubts import Doubt, UnclearInput, choose
from evenface.readers.formats.conventions import Conventions
from evenface.readers.formats.header import normalise_column_name
from evenface.readers.formats.table import Excerpt, InputTable, TableSource, read_table
from evenface.readers.scores import frames
from evenface.readers.scores.answers import (
    Answers,
    combine_answers,
    drop_failed_attempts,
    read_answers,
    refuse_copy_of_truth,
)
from evenface.readers.scores.columns import ScoreColumn, find_score_columns, is_submission
from evenface.readers.scores.joins import complete_scores, join_truth
from evenface.readers.scores.top_class import free_label_column
from evenface.readers.sets.folders import are_pictures
from evenface.readers.sets.true_labels import read_class
from evenface.readers.sets.video_rows import (
    REVISION,
    add_folders_to_names,
    find_label_column,
    merge_rows_by_video,
    read_video_rows,
)

FEWEST_BLOCKS = 4

_OWN_LAYOUTS = ({"detector", "status", "faces"}, {"detector", "status", "kind"})
"""The columns that mark Evenface's own `scores.csv`, and a run's stored rows."""


@dataclass(frozen=True, eq=False)
class ScoreTable:
    table: InputTable
    """Without most of its rows, since it may be large."""
    answers: Sequence[Answers]
    revisions: Mapping[str, str]
    """The revision of each detector's model, where the table states one."""

    @property
    def is_own(self) -> bool:
        """Whether Evenface wrote it, so that its scores are of being fake however they look."""
        return any(columns <= set(self.table.headings) for columns in _OWN_LAYOUTS)


def find_columns(
    source: Excerpt, conventions: Conventions, *, has_truth: bool
) -> tuple[InputTable, list[ScoreColumn]]:
    """Read a table of scores as far as to know which column is which."""
    return _find_columns(_read_rows(source, conventions), conventions, has_truth=has_truth)


def _read_rows(source: TableSource | Excerpt, conventions: Conventions) -> InputTable:
    keys = "video", "score", *map(normalise_column_name, conventions.score_column)
    table = read_table(source, "scores", keys, conventions)
    table.require("video")
    return table


def _find_columns(
    table: InputTable, conventions: Conventions, *, has_truth: bool
) -> tuple[InputTable, list[ScoreColumn]]:
    table = add_folders_to_names(table, may_recur=conventions.pools_frames or "frame" in table)
    table = _free_status_column(table)
    table, columns = find_score_columns(table, conventions, has_truth=has_truth)
    table = free_label_column(table, conventions, has_truth=has_truth)
    if not has_truth:
        table = find_label_column(table, [each.column for each in columns])
    if not has_truth and not conventions.all_real:
        offer = table.nouns.adapt("If every video is real, pass --all-real.")
        table.require("label", otherwise=f" Or give the labels with --truth. {offer}")
    return table, columns


def read_score_table(
    source: TableSource | Excerpt,
    known: pd.DataFrame | None,
    conventions: Conventions,
    used: Collection[str],
) -> tuple[AuditData, ScoreTable]:
    """Read the scores. `known` are the ground truth's videos, and `used` the policy's columns."""
    table = _read_rows(source, conventions)
    submission = is_submission(table)
    table, columns = _find_columns(table, conventions, has_truth=known is not None)
    of_scores = [each.column for each in columns]
    if known is None:
        _refuse_notes(table, of_scores)
    listed = known is not None and are_pictures(known["video"])
    table, rule = frames.name_rows_by_video(table, conventions, truth_has_them=listed)
    rows = read_video_rows(replace(table, rows=table.rows.drop(columns=of_scores)), conventions)
    if not conventions.is_as_is("ids") and not table.is_excerpt:
        _refuse_ids_in_first_rows(table, rows)
    answers = read_answers(table, rows["video"], columns, conventions, used)
    if rule is None and "frame" not in table:
        answers = [drop_failed_attempts(table, each) for each in answers]
    scored = combine_answers(table, answers, rule)
    videos = merge_rows_by_video(table, rows)
    if known is not None:
        videos, names = join_truth(table, known, videos)
        scored = _rename_videos(scored, names).dropna(subset="video")
        answers = [replace(each, rows=_rename_videos(each.rows, names)) for each in answers]
        if submission:
            refuse_copy_of_truth(table, videos, scored)
    revisions = _read_revisions(table)
    table = table.drop_repeats()
    del rows  # These may be large, and the next step is where memory peaks.
    scales = {each.detector: each.scale for each in answers}
    data = AuditData(videos, complete_scores(scored, videos, scales, table.notices, table.nouns))
    return data, ScoreTable(table, answers, revisions)


def _free_status_column(table: InputTable) -> InputTable:
    """Take a `status` that says real and fake for the detector's decision, as vendors write it."""
    said = set(map(read_class, table.column("status").dropna().unique()[:20]))
    if said >= {"real", "fake"} and "decision" not in table:
        return table.renamed("status", "decision")
    return table


def _refuse_notes(table: InputTable, of_scores: Sequence[str]) -> None:
    """Refuse a footer or the like, which would count as a video that got no answer."""
    if not table.column("label").hasnans:
        return
    filled = table.rows.notna()
    is_bare = filled.sum(axis=1) <= 1
    described = filled.loc[~is_bare].drop(columns=["video", *of_scores])
    if len(described) and described.all().any():
        problem = "stands alone in its row. If it is a note, drop the row, and else fill it."
        table.reject(is_bare & filled["video"], "video", problem)


def _refuse_ids_in_first_rows(table: InputTable, rows: pd.DataFrame) -> None:
    """Refuse ids that head a block of rows without, as merged cells do once they are text."""
    named = rows["face_id"].notna()
    if named.all() or not named.iloc[0] or named.sum() < FEWEST_BLOCKS:
        return
    heads_blocks = (named & ~named.shift(-1, fill_value=False)).sum() == named.sum()
    if (
        heads_blocks
        and rows["face_id"][named].is_unique
        and not named.equals(rows["label"] == "real")
    ):
        doubt = Doubt(
            f"In {table.name}, each of the {named.sum():,} people is named in one row, and the "
            "rows below it name nobody. If those are that person's too, as under a merged cell, "
            "fill the ids and the labels down.",
            [choose("If their people are not known", as_is="ids")],
        )
        raise UnclearInput.of([doubt])


def _rename_videos(rows: pd.DataFrame, names: pd.Series[str]) -> pd.DataFrame:
    return rows.assign(video=rows["video"].map(names))


def _read_revisions(table: InputTable) -> dict[str, str]:
    if REVISION not in table or "detector" not in table:
        return {}
    stated = table.rows[["detector", REVISION]].dropna().drop_duplicates()
    return dict(stated.groupby("detector")[REVISION].agg(", ".join))
