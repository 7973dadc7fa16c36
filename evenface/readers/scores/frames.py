"""Tables that have a row for each frame, named by the frame's own file."""

from __future__ import annotations

from dataclasses import replace

import pandas as pd

from audit.record.provenance import NoticeWithExample
from evenface.readers.doubts import Doubt, UnclearInput, choose
from evenface.readers.formats import cells
from evenface.readers.formats.conventions import Conventions, FrameRule
from evenface.readers.formats.header import ID_COLUMNS
from evenface.readers.formats.table import InputTable
from evenface.readers.sets.folders import (
    are_called_frames,
    are_pictures,
    find_videos_of_frames,
    get_folders,
)

FEWEST_SERIES = 3
"""Fewer series of numbered pictures are more likely photographs under one prefix."""


def name_rows_by_video(
    table: InputTable, conventions: Conventions, *, truth_has_them: bool
) -> tuple[InputTable, FrameRule | None]:
    """Name each row of a score table by its video if the rows are frames, and say how to pool."""
    rule = conventions.frames
    names = cells.normalise_paths(table.column("video").fillna(""))
    if rule == "none" or (videos := find_videos_of_frames(names)) is None:
        return table, rule
    if rule is None and (table.column("label").groupby(videos).nunique() > 1).any():
        return table, rule
    if rule is None and "frame" not in table and not are_called_frames(names):
        if not (truth_has_them or conventions.independent or conventions.medium == "image"):
            _question_numbered_pictures(table, names, videos)
        return table, rule
    if truth_has_them and rule is None:
        notice = "Each frame counts as a video, since the ground truth lists frames."
        table.notices.append(table.nouns.adapt(notice))
        return table, rule
    statement = f"Each row is read as a frame of the {table.nouns.item} that its path names"
    table.notices.append(NoticeWithExample.of(statement, f"{names.iloc[0]} of {videos.iloc[0]}"))
    # GenD keeps a video's frames in `VIDEO/frames`.
    pooled = replace(table, rows=table.rows.assign(video=videos.str.removesuffix("/frames")))
    return pooled, rule or "mean"


def _question_numbered_pictures(
    table: InputTable, names: pd.Series[str], videos: pd.Series[str]
) -> None:
    """Refuse numbered pictures that may be frames, unless ids say whose they are."""
    in_folders = (videos == get_folders(names)).all()
    seen = f"{names.nunique():,} numbered pictures in {videos.nunique():,} "
    seen += "folders" if in_folders else "series"
    has_ids = any(table.column(column).notna().any() for column in ID_COLUMNS)
    if has_ids or (not in_folders and videos.nunique() < FEWEST_SERIES):
        notice = (
            f"The rows are {seen}, and each counts as a video. If they are the frames of "
            f"{videos.nunique():,} videos, pass --frames mean."
        )
        table.notices.append(table.nouns.adapt(notice))
        return
    doubt = Doubt(
        f"{table.name} lists {seen}, such as {names.iloc[0]}. Frames that count as videos make "
        "small gaps look certain.",
        [
            choose(f"If each {'folder' if in_folders else 'series'} is one video", frames="mean"),
            choose("If they are separate photographs", frames="none"),
        ],
    )
    raise UnclearInput.of([doubt])


def pool_frame_labels(table: InputTable, videos: pd.Series[str]) -> InputTable:
    """Fold a table of frames' labels to each video's commonest, unless the frames are audited."""
    names = cells.normalise_paths(table.column("video").fillna(""))
    of_frames = find_videos_of_frames(names)
    if of_frames is None or are_pictures(videos):
        return table

    def commonest(values: pd.Series) -> object:
        modes = values.mode()
        return modes.iloc[0] if len(modes) == 1 else None

    folded = table.rows.assign(video=of_frames).groupby("video", as_index=False).agg(commonest)
    pooled = table.nouns.count_items(len(folded))
    table.notices.append(
        f"The labels of {len(names):,} frames became those of {pooled}, by majority."
    )
    return replace(table, rows=folded.astype(table.rows.dtypes))
