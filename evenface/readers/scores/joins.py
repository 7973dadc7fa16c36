"""Joining tables by their videos and people, and refusing joins that would hide something."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import pandas as pd

from audit.inputs.data import VIDEO_COLUMNS, AuditData, as_names
from audit.nouns import Nouns
from audit.record.provenance import NoticeWithExample
from evenface.errors import InputError
from evenface.readers.formats import cells
from evenface.readers.formats.table import InputTable
from evenface.readers.scores.scales import Scale
from evenface.readers.sets.video_rows import list_ambiguous_names, match_names
from labeling.subjects import ESTIMATED_ID, Aliases, build_aliases

LEFT_OUT = "left_out"
"""The status of a video for which a detector has no row."""


class JoinedTruth(NamedTuple):
    videos: pd.DataFrame
    names: pd.Series[str]
    """The ground truth's name for each of the score table's videos, if it has that video."""


def find_aliases(data: AuditData, labelled: pd.Series[str]) -> Aliases:
    """Map the labelled clips and earlier estimated ids to the people whom they now stand for."""
    if not data.is_estimated and not labelled.str.fullmatch(ESTIMATED_ID).any():
        return {}
    aliases = dict(build_aliases(data.videos, data.person("face")))
    # A manifest may lead to a clip from another folder than the labels do.
    strays = labelled[~labelled.isin(aliases)].drop_duplicates()
    clips = match_names(
        strays[strays.str.contains(".", regex=False)], data.videos["video"]
    ).dropna()
    aliases |= {strays[row]: aliases[clip] for row, clip in zip(clips.index, clips, strict=True)}
    return {name: person for name, person in aliases.items() if name not in data.everyone}


def _check_left_out(table: InputTable, known: pd.DataFrame, listed: pd.DataFrame) -> None:
    """Refuse a table that drops videos which only it describes.

    A video that is left out must keep its split and its group, or its loss would not show.
    """
    left_out = known[~known["video"].isin(listed.index)]
    described = known.dropna(axis="columns", how="all")
    theirs = [name for name in listed if listed[name].notna().any() and name not in described]
    if len(left_out) and theirs:
        raise InputError(
            f"{table.name} leaves out {len(left_out):,} videos, and only it gives "
            f"{', '.join(map(str, theirs))}, so the audit could not tell whose videos were "
            "dropped. Move those columns to the ground truth, or remove them."
        )


def match_videos(
    table: InputTable, names: pd.Series[str], videos: pd.Series[str], other: str
) -> pd.Series[str]:
    """Match a table's names to the videos of `other`, and refuse a join that is unclear."""
    matched = match_names(names, videos)
    if len(unclear := list_ambiguous_names(names[matched.isna()], videos)):
        raise InputError(
            f"{table.name} has {unclear.iloc[0]!r}, and several videos in {other} have that name. "
            "Give each video's path."
        )
    if matched.isna().all():
        raise InputError(
            f"No video in {table.name} is in {other}: it has names like {names.iloc[0]!r}, against "
            f"{videos.iloc[0]!r}. Use the same paths, or file names that are unique."
        )
    if len(twice := names[matched.notna() & matched.duplicated(keep=False)]):
        raise InputError(f"{table.name} lists {twice.iloc[0]!r} under two names. Keep one of them.")
    if len(strays := names[matched.isna()]):
        left_out = (
            f"{len(strays):,} {table.nouns.items} in the {table.origin.role} table are not in "
            f"{other} and were left out"
        )
        table.notices.append(NoticeWithExample.of(left_out, strays.iloc[0]))
    return matched


def join_by_video(table: InputTable, data: AuditData, labels: pd.DataFrame) -> pd.DataFrame:
    """Return the videos with the columns of a table of labels that is keyed by video."""
    matched = match_videos(table, labels["video"], data.videos["video"], "the set")
    labels = labels.assign(video=matched).dropna(subset="video").set_index("video")
    # The table may give the ids that the videos lack, and nothing else that describes them.
    lacking = () if data.identified.any() else ("face_id", "body_id")
    names = [name for name in labels.columns if name not in VIDEO_COLUMNS or name in lacking]
    joined = labels[names].reindex(data.videos["video"]).set_axis(data.videos.index)
    return data.videos.assign(**joined)


def _combine_descriptions(truth: pd.DataFrame, listed: pd.DataFrame) -> pd.DataFrame:
    """Fill what the ground truth leaves empty from the score table. Both are indexed by video."""
    combined = truth.copy()
    for name, column in listed.reindex(truth.index).items():
        if name not in truth:
            combined[name] = column
        elif truth[name].dtype == column.dtype:
            combined[name] = truth[name].fillna(column)
        else:
            combined[name] = as_names(truth[name]).fillna(as_names(column))
    return combined


def join_truth(table: InputTable, known: pd.DataFrame, videos: pd.DataFrame) -> JoinedTruth:
    """Describe the `known` videos by the ground truth, and then by the score table."""
    matched = match_videos(table, videos["video"], known["video"], "the ground truth")
    listed = videos.assign(video=matched).dropna(subset="video").set_index("video")
    stated = known["video"].map(listed["label"])
    if (disputed := stated.notna() & (stated != known["label"])).any():
        raise InputError(
            f"{table.name} and the ground truth give different labels to {disputed.sum():,} "
            f"videos, such as {known['video'][disputed].iloc[0]}. Correct its labels. If its label "
            f"is the detector's answer, pass --column prediction={table.heading('label')}."
        )
    _check_left_out(table, known, listed)
    described = _combine_descriptions(known.set_index("video"), listed).reset_index()
    return JoinedTruth(described, matched.set_axis(videos["video"]))


def complete_scores(
    scored: pd.DataFrame,
    videos: pd.DataFrame,
    scales: Mapping[str, Scale],
    notices: list[str],
    nouns: Nouns,
) -> pd.DataFrame:
    """Give every detector a row for every video.

    A video that a detector leaves out counts as no answer, so hard cases cannot vanish unseen.
    """
    parts = []
    for detector, rows in scored.groupby("detector"):
        places = cells.find_positions(videos["video"], rows["video"])
        if absent := int((places < 0).sum()):
            notices.append(
                f"{detector} has no row for {absent:,} of {len(videos):,} {nouns.items}. "
                "They count as no answer."
            )
        part = rows[["score", "status"]].reset_index(drop=True).reindex(places)
        part = part.reset_index(drop=True).assign(video=videos["video"].array)
        status = part["status"].astype("str").fillna(LEFT_OUT)
        kind = scales[str(detector)].classify(part["score"])
        parts.append(part.assign(detector=str(detector), status=status, kind=kind))
    table = pd.concat(parts, ignore_index=True)
    table = table[["video", "detector", "score", "status", "kind"]]
    return table.astype(dict.fromkeys(("detector", "status", "kind"), "category"))
