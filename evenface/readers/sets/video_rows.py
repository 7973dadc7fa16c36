"""The columns that describe a video, which manifests and score tables share."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial

import pandas as pd

from audit.inputs.data import ALL, UNKNOWN, VIDEO_COLUMNS
from audit.record.provenance import NoticeWithExample
from evenface.errors import join_some
from evenface.readers.formats import cells
from evenface.readers.formats.cells import NO_LABEL_WORDS
from evenface.readers.formats.conventions import Conventions
from evenface.readers.formats.header import LIKELY_NAMES, OUR_COLUMNS
from evenface.readers.formats.limits import MOST_SPLITS
from evenface.readers.formats.table import DISPLACED, InputTable, adopt_column
from evenface.readers.sets import true_labels
from evenface.readers.sets.all_real import take_all_for_real
from evenface.readers.sets.folders import find_folder_labels

FOLDERS = "the folders in its paths"
"""What stands for a heading where the labels come from the paths."""
UNASSIGNED = "unassigned"
REVISION = "model_revision"
ANSWER_COLUMNS = ("detector", "score", "status", "faces", "detail", "frame", REVISION)
"""These describe a detector's answer and not the video."""

_SUFFIX = r"\.[A-Za-z]\w{1,3}$"
_ROUNDED_ID = r"\d(?:[.,]\d+)?[eE]\+\d\d"
_PLACE_COLUMNS = ("path", "folder", "directory", "dir")
_SPLIT_NAMES = {"training": "train", "testing": "test"}


def add_folders_to_names(table: InputTable, *, may_recur: bool = False) -> InputTable:
    """Tell file names that recur apart by a column of their folders.

    That is not done where a name `may_recur`, as it does for each frame.
    """
    place = next((name for name in _PLACE_COLUMNS if name in table), None)
    if may_recur or place is None or "video" not in table or table.column(place).isna().any():
        return table
    names, places = (cells.normalise_paths(table.column(column)) for column in ("video", place))
    if places.groupby([names, table.column("detector").fillna("")]).nunique().max() < 2:
        return table
    is_whole = _strip_folders(places) == _strip_folders(names)
    if (~is_whole & places.str.contains(_SUFFIX)).all():
        return table  # They are other files, such as the video's frames.
    paths = places.where(is_whole, places.str.rstrip("/") + "/" + names)
    table.notices.append(
        f"File names recur, so each {table.nouns.item} is named by its {place} too."
    )
    return replace(table, rows=table.rows.drop(columns=place).assign(video=paths))


def find_label_column(table: InputTable, taken: Collection[str] = ()) -> InputTable:
    """Find the true labels under another heading or in the paths. `taken` columns hold scores."""
    if "label" in table or "video" not in table:
        return table
    others = [name for name in table.rows.columns if name not in (*OUR_COLUMNS, *taken)]
    # Beside a score, `is_fake` is as often the detector's answer.
    likely = set(LIKELY_NAMES["label"]) - ({"is_fake"} if "score" in table or taken else set())
    others = [name for name in others if name in likely or table.rows[name].notna().all()]
    headed = [name for name in others if name in likely and table.rows[name].nunique() <= 2] or [
        name
        for name in filter(true_labels.is_headed_as_truth, others)
        if true_labels.holds_classes(table.rows[name], or_codes=True)
    ]
    if headed:
        return adopt_column(table, "label", headed[:1] if headed[0] in likely else headed)
    filed = find_folder_labels(cells.normalise_paths(table.column("video")))
    if filed.notna().all():
        labelled = replace(table, rows=table.rows.assign(**{FOLDERS: filed}))
        return labelled.renamed(FOLDERS, "label")
    others = [name for name in others if not true_labels.is_headed_as_answer(name)]
    worded = [name for name in others if true_labels.holds_classes(table.rows[name])]
    return adopt_column(table, "label", worded)


def read_video_rows(table: InputTable, conventions: Conventions) -> pd.DataFrame:
    """Read `VIDEO_COLUMNS` and then the table's other columns. `label` may be all empty."""
    table.require("video")
    table.reject(table.column("video").isna(), "video", "names no video. Fill it or drop the row.")
    label = (
        true_labels.read_known_labels(table, conventions.fake_label)
        if "label" in table
        else table.column("label")
    )
    if conventions.all_real:
        label = take_all_for_real(table, label)
    face, body = _read_people(table, label, conventions)
    rows = pd.DataFrame(
        {
            "video": cells.normalise_paths(table.column("video")),
            "label": label,
            "split": _read_splits(table),
            "face_id": face,
            "body_id": body,
            "source_video": cells.normalise_paths(_read_ids(table, "source_video", conventions)),
        }
    )
    known = (*VIDEO_COLUMNS, *ANSWER_COLUMNS, "person")
    others = {
        name: cells.unify_spellings(column)
        for name, column in table.rows.items()
        if name not in known and not str(name).startswith(DISPLACED)
    }
    return pd.concat([rows, pd.DataFrame(others, index=rows.index)], axis=1)


def merge_rows_by_video(table: InputTable, rows: pd.DataFrame) -> pd.DataFrame:
    """Fold the rows of each video into one, sorted by name. They must agree about the video."""
    repeated = rows["video"].duplicated()
    if repeated.any():
        first = rows.groupby("video").transform("first")
        for column in list(first.columns):
            differs = rows[column].notna() & (rows[column] != first[column])
            if column in (*VIDEO_COLUMNS, "sampling_rate"):
                table.reject(differs, column, "is not what an earlier row says of the same video.")
            elif differs.any() and column != "date":  # Detectors may score it a moment apart.
                varies = table.nouns.adapt("varies within a video, so it describes no video")
                table.notices.append(f"The column {column} {varies}.")
                first = first.drop(columns=column)
        rows = pd.concat([rows["video"], first], axis=1)[~repeated]
    rows = rows.sort_values("video", ignore_index=True)
    sources = match_names(rows["source_video"], rows["video"]).fillna(rows["source_video"])
    if sources.notna().any():
        # The body of a fake is the person in its original.
        filmed = sources.map(rows.set_index("video")["body_id"]).astype("str")
        rows = rows.assign(body_id=rows["body_id"].fillna(filmed))
    return rows.assign(source_video=sources)


def match_names(names: pd.Series[str], videos: pd.Series[str]) -> pd.Series[str]:
    """Find the video that each name means: by its path, or by an ending that only one has."""
    if names.isna().all():
        return names
    matched = names.where(cells.find_positions(names, videos) >= 0)
    shortenings: list[Callable[[pd.Series[str]], pd.Series[str]]] = [_strip_folders, _get_stem]
    if names.str.contains("/", regex=False).any():
        shortenings += [partial(_keep_ending, folders=count) for count in range(1, 7)]
    for shorten in shortenings:
        pending = names[matched.isna() & names.notna()]
        if pending.empty:
            break
        by_short_name = pd.Series(videos.to_numpy(), index=shorten(videos))
        unique = by_short_name[~by_short_name.index.duplicated(keep=False)]
        found = shorten(pending).map(unique).astype("str")
        # `real/1.mp4` must not be taken for `fake/1.mp4`: the folders that both name must agree.
        agree = [_folders_agree(*pair) for pair in zip(pending, found.fillna(""), strict=True)]
        matched = matched.fillna(found[agree])
    return matched


def list_ambiguous_names(names: pd.Series[str], videos: pd.Series[str]) -> pd.Series[str]:
    """List the names without a folder that several of the videos have."""
    if names.empty:
        return names
    stems = _get_stem(videos)
    return names[~names.str.contains("/") & _get_stem(names).isin(stems[stems.duplicated()])]


def _strip_folders(paths: pd.Series[str]) -> pd.Series[str]:
    return paths.str.replace(r"^.*/", "", regex=True)


def _keep_ending(paths: pd.Series[str], folders: int) -> pd.Series[str]:
    """Keep the last folders and the name without its suffix, as a folder of frames has it."""
    ending = paths.str.replace(rf"^.*/((?:[^/]*/){{{folders}}}[^/]*)$", r"\1", regex=True)
    return ending.str.replace(_SUFFIX, "", regex=True)


def _get_stem(paths: pd.Series[str]) -> pd.Series[str]:
    return _strip_folders(paths).str.replace(_SUFFIX, "", regex=True)


def _folders_agree(first: str, second: str) -> bool:
    folders = (reversed(path.split("/")[:-1]) for path in (first, second))
    return all(a == b for a, b in zip(*folders, strict=False))


def _read_splits(table: InputTable) -> pd.Series[str]:
    text = cells.blank_missing(table.column("split"))
    split = cells.map_distinct(
        text, lambda name: _SPLIT_NAMES.get(said := cells.normalise_text(name), said)
    )
    if split.isna().all() or (split == ALL).all():
        return split.mask(split == ALL)
    table.limit_distinct(split, "split", MOST_SPLITS)
    table.reject(split == ALL, "split", "is the name of all splits together. Choose another.")
    if missing := int(split.isna().sum()):
        table.notices.append(f"{missing:,} rows have no split and count as '{UNASSIGNED}'.")
    return split.fillna(UNASSIGNED)


def _read_ids(table: InputTable, column: str, conventions: Conventions) -> pd.Series[str]:
    """Read a column of ids, without the marks that say that there is none."""
    text = cells.blank_missing(table.column(column))
    if text.isna().all():
        return text
    table.reject(
        text.str.fullmatch(_ROUNDED_ID),
        column,
        "is an id that was rounded to a decimal number, so several people may now share it. "
        "Export the ids as text.",
    )
    stated = conventions.list_unknown_codes(column)
    stated += conventions.list_unknown_codes("person") if column != "source_video" else []
    is_mark = text.str.lower().isin([UNKNOWN, *NO_LABEL_WORDS, *map(str.lower, stated)])
    is_negative = text.str.fullmatch(r"-\d+(\.0)?", na=False)
    if text[is_negative].nunique() == 1:  # Among hashes, which are ids, many are negative.
        is_mark |= is_negative
    if is_mark.any():
        table.notices.append(
            f"In {table.heading(column)}, {join_some(text[is_mark].unique())} counts as no id. "
            f"It stands in {is_mark.sum():,} rows."
        )
    return text.mask(is_mark)


def _find_twin_ids(*columns: pd.Series[str]) -> dict[str, str]:
    """Map the ids that another batch has written differently to their plainest spelling."""
    ids = pd.concat([each.dropna().drop_duplicates() for each in columns]).drop_duplicates()
    bare = ids.str.replace(r"^(\d+)\.0$", r"\1", regex=True)
    # One or two letters may be ids in both cases.
    keys = bare.mask(bare.str.len() > 2, bare.str.lower()).to_numpy()
    twins = pd.Series(ids.to_numpy(), keys)[pd.Index(keys).duplicated(keep=False)]
    plainest = twins.groupby(level=0).transform("min")
    return {old: new for old, new in zip(twins, plainest, strict=True) if old != new}


def _read_people(
    table: InputTable, label: pd.Series[str], conventions: Conventions
) -> tuple[pd.Series[str], pd.Series[str]]:
    """Read the ids of face and body. In a real video, either one gives the other."""
    person = _read_ids(table, "person", conventions)
    face = _read_ids(table, "face_id", conventions).fillna(person)
    body = _read_ids(table, "body_id", conventions).fillna(person)
    if not conventions.is_as_is("ids") and (twins := _find_twin_ids(face, body)):
        statement = (
            f"{len(twins):,} ids are also written in another case or with .0, and count as one"
        )
        table.notices.append(NoticeWithExample.of(statement, next(iter(twins))))
        face, body = (ids.map(twins).fillna(ids).astype("str") for ids in (face, body))
    if face.isna().all() or body.isna().all():
        return face.fillna(body), body.fillna(face)
    real = label == "real"
    table.reject(
        real & face.notna() & body.notna() & (face != body),
        "face_id",
        "differs from body_id in a real video, where face and body are one person. "
        "Check the ids, and that label 1 means fake.",
    )
    return face.fillna(body.where(real)), body.fillna(face.where(real))
