"""Finding the spreadsheet that describes the videos of a folder, and joining it to them."""

from __future__ import annotations

import logging
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import pandas as pd

from audit.record.provenance import NoticeWithExample
from evenface.errors import InputError, join_some
from evenface.readers.formats import cells
from evenface.readers.formats.conventions import Conventions
from evenface.readers.formats.table import InputTable, read_table
from evenface.readers.sets.medium import infer_medium
from evenface.readers.sets.video_rows import (
    UNASSIGNED,
    add_folders_to_names,
    list_ambiguous_names,
    match_names,
)
from evenface.readers.sets.video_set import VideoSet, build_from_table, read_folder

MOST_TRIED = 30
MOST_BYTES_TRIED = 100 << 20
"""A folder may lie beside any number of other files, and only so many tables are looked into."""

log = logging.getLogger("evenface")

_HEAD_OF_PEOPLE = re.compile(
    r"(participant|speaker|actor|performer|identity)(_?(id|no\.?|number))?"
)
_OF_SPREADSHEETS = (".csv", ".tsv", ".xlsx", ".xls")
TABLE_SUFFIXES = (*_OF_SPREADSHEETS, ".txt", ".json", ".jsonl", ".parquet", ".gz")


@dataclass(frozen=True, eq=False)
class Spreadsheet:
    path: Path
    table: InputTable


def list_spreadsheets(folders: Sequence[Path], passed_over: Collection[str]) -> list[Spreadsheet]:
    """Read the tables that lie in these folders, apart from those with scores."""
    files = dict.fromkeys(path for each in folders for path in sorted(each.resolve().glob("*")))
    named = [
        p for p in files if p.suffix.lower() in TABLE_SUFFIXES and not p.name.startswith((".", "~"))
    ]
    small = [p for p in named if p.is_file() and p.stat().st_size <= MOST_BYTES_TRIED]
    found = []
    for path in [path for path in small if path.name not in passed_over][:MOST_TRIED]:
        try:
            table = read_table(path, "videos", ("video", "person"), needs_key=False)
        except InputError as error:
            if path.suffix.lower() in _OF_SPREADSHEETS:
                log.info("A table was passed over. %s", error)
        else:
            found += [] if "score" in table else [Spreadsheet(path, table)]
    return found


def find_manifest(sheets: Sequence[Spreadsheet], videos: pd.Series[str]) -> tuple[Path, str] | None:
    """Find the table that describes most of these videos, and the column that names them."""
    found = [
        (sheet.path, column)
        for sheet in sheets
        if len(sheet.table.rows.columns) > 1
        for column in islice(_find_columns_of_names(sheet.table, videos), 1)
    ]
    if len(found) > 1:
        raise InputError(
            f"Several tables list these videos: {join_some(path.name for path, _ in found)}. Name "
            "the one that describes them with --manifest."
        )
    return found[0] if found else None


def _find_columns_of_names(table: InputTable, videos: pd.Series[str]) -> Iterator[str]:
    others = [name for name in table.rows.columns if name != "person"]
    for column in ["video"] if "video" in table else others:
        names = cells.normalise_paths(table.column(column)).dropna()
        listed = match_names(names, videos).nunique() + len(list_ambiguous_names(names, videos))
        if 2 * listed > len(videos) and (column == "video" or names.is_unique):
            yield column


def find_person_column(videos: pd.DataFrame) -> str | None:
    """Find the one column whose heading says that it names the people of a set without ids."""
    headed = [name for name in videos.columns if _HEAD_OF_PEOPLE.fullmatch(name)]
    return headed[0] if len(headed) == 1 and videos["face_id"].isna().all() else None


def find_people(
    sheets: Sequence[Spreadsheet], ids: Collection[str], columns: Mapping[str, str]
) -> Path | None:
    """Find the one table that has a row for most of these people."""
    found = []
    for sheet in sheets:
        listed = sheet.table.column("person").fillna(sheet.table.column(columns.get("person", "")))
        if (
            "video" not in sheet.table
            and listed.is_unique
            and 2 * listed.isin(ids).sum() > len(ids)
        ):
            found.append(sheet.path)
    return found[0] if len(found) == 1 else None


def read_described_folder(folder: Path, manifest: Path, conventions: Conventions) -> VideoSet:
    """Read a folder through a table that names its videos, with or without their paths."""
    table = add_folders_to_names(read_table(manifest, "videos", ("video",), conventions))
    names = cells.normalise_paths(table.column("video"))
    present = read_folder(folder, prefer_sound=infer_medium(names) == "voice")
    paths = present.videos["video"]
    matched = match_names(names, paths)
    table.reject(
        names.isin(list_ambiguous_names(names[matched.isna()].dropna(), paths)),
        "video",
        f"is the name of several videos in {folder}. Give each video's path.",
    )
    rows = table.rows.assign(video=matched.fillna(names))
    listed = build_from_table(replace(table, rows=rows), folder, conventions)
    videos, notices = listed.videos, [*present.notices, *listed.notices]
    unlisted = present.videos[~paths.isin(videos["video"])]
    if len(left_out := unlisted["video"][unlisted["label"].isna()]):
        statement = (
            f"{len(left_out):,} {listed.nouns.items} are not in the manifest, and were left out"
        )
        notices.append(NoticeWithExample.of(statement, left_out.iloc[0]))
    has_splits = videos["split"].notna().any()
    videos = pd.concat([videos, unlisted.dropna(subset="label")]).sort_values("video")
    if has_splits:
        splits = videos["split"].fillna(UNASSIGNED)
    else:
        splits = videos["video"].map(present.videos.set_index("video")["split"])
        splits = splits.fillna(UNASSIGNED) if splits.notna().any() else splits
    videos = videos.assign(split=splits).reset_index(drop=True)
    return replace(listed, videos=videos, notices=tuple(notices))
