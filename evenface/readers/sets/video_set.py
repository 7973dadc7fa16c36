"""A video set: a known data set, a folder, a manifest, or one video."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import pandas as pd

from audit.inputs.data import ID_SOURCE, MATCHING_COLUMNS, VIDEO_COLUMNS
from audit.inputs.policy import Attribute
from audit.nouns import NOUNS, Medium, Nouns
from audit.record.provenance import InputFile
from detectors.video.formats import is_sound, is_video
from evenface.errors import InputError
from evenface.readers.doubts import UnclearInput
from evenface.readers.formats.conventions import Conventions
from evenface.readers.formats.table import InputTable, TableSource, describe_input, read_table
from evenface.readers.formats.tidying import tidy_column
from evenface.readers.formats.unused_settings import check_flags_were_used, question_column_names
from evenface.readers.sets.folders import find_folder_splits, find_set_labels, list_videos
from evenface.readers.sets.known import (
    casual_conversations,
    celebdf,
    dfdc,
    faceforensics,
    fakeavceleb,
)
from evenface.readers.sets.known.dataset import Dataset
from evenface.readers.sets.medium import infer_medium, infer_nouns
from evenface.readers.sets.video_rows import (
    UNASSIGNED,
    add_folders_to_names,
    find_label_column,
    merge_rows_by_video,
    read_video_rows,
)
from labeling.subjects import ESTIMATED_ID

LISTINGS = (
    *("dataset.json", "metadata.json", celebdf.TEST_LIST),
    *("CasualConversations.json", "CasualConversationsV2.json"),
)
"""Naming one of these files is naming its folder."""

_READERS = (
    dfdc.read_preview,
    faceforensics.read,
    celebdf.read,
    casual_conversations.read_version_1,
    casual_conversations.read_version_2,
    dfdc.read_full,
)


def recognise_dataset(root: Path) -> Dataset | None:
    return next((dataset for read in _READERS if (dataset := read(root))), None)


NAME_THE_SPEAKERS = "Say who speaks in each clip in a manifest, with a column speaker."

MANIFEST = "manifest.csv"
"""In a folder, this file describes the set in place of the subfolders' names."""


@dataclass(frozen=True, eq=False)
class VideoSet:
    """The videos of a set, with their labels and ids, and where they were read from."""

    root: Path
    videos: pd.DataFrame
    """`VIDEO_COLUMNS` and any others; `video` is relative to `root`."""
    inputs: tuple[InputFile, ...] = ()
    notices: tuple[str, ...] = ()
    attributes: Mapping[str, Attribute] = field(default_factory=dict)
    """The labels of people that a known data set brings with it."""
    dataset: str | None = None
    table: InputTable | None = None
    """What is kept of its manifest, for errors that name a row or a column."""
    stated_medium: Medium | None = None

    def path(self, video: str) -> Path:
        return self.root / video

    @cached_property
    def is_of_sound(self) -> bool:
        """Whether its files are sound files. A stated medium changes only the words."""
        names = self.videos["video"]
        return infer_medium(names) == "voice" and any(map(is_sound, map(self.path, names)))

    @cached_property
    def medium(self) -> Medium:
        inferred = infer_medium(self.videos["video"])
        return self.stated_medium or (
            "video" if inferred == "voice" and not self.is_of_sound else inferred
        )

    @property
    def nouns(self) -> Nouns:
        return NOUNS[self.medium]

    def require_pictures(self, work: str, advice: str) -> None:
        if self.is_of_sound:
            raise InputError(f"{work} needs pictures, and this set is of sound files. {advice}")

    def require_labels(self) -> None:
        unlabelled = self.videos["video"][self.videos["label"].isna()]
        if len(unlabelled):
            raise InputError(
                f"An audit must know which {self.nouns.items} are fake, and {len(unlabelled):,} "
                f"have no label, such as {unlabelled.iloc[0]}. Put them under real/ and fake/, or "
                "list them in a manifest with a label column. If that has another heading, map "
                "it, as in --column label=NAME or under columns in audit.toml. If none is fake, "
                "pass --all-real to `evenface audit`, or add all_real = true to audit.toml."
            )


def read_video_set(source: TableSource, conventions: Conventions | None = None) -> VideoSet:
    if isinstance(source, pd.DataFrame):
        return _read_manifest(source, Path.cwd(), conventions)
    path = Path(source)
    if not path.exists():
        raise InputError(f"{path} does not exist. Name a folder of videos, a manifest or a video.")
    if (path / MANIFEST).is_file():
        return _read_manifest(path / MANIFEST, path, conventions)
    if (path / fakeavceleb.LISTING).is_file() and fakeavceleb.has_video_folders(path):
        return _read_manifest(path / fakeavceleb.LISTING, path, conventions)
    root = path if path.is_dir() else path.parent
    if path.is_file() and root.name == casual_conversations.ANNOTATIONS:
        root = root.parent
    if (path.is_dir() or path.name in LISTINGS) and (dataset := recognise_dataset(root)):
        return _read_dataset(dataset, root)
    if path.is_dir():
        return read_folder(path)
    if is_video(path) or is_sound(path):
        return _build_from_paths(path.parent, [path.name])
    return _read_manifest(path, path.parent, conventions)


def read_folder(folder: Path, *, prefer_sound: bool = False) -> VideoSet:
    """Read a folder by its paths alone."""
    if not folder.is_dir():
        raise InputError(f"{folder} is no folder. Name the folder that holds the videos.")
    return _build_from_paths(folder, *list_videos(folder, prefer_sound=prefer_sound))


def read_set_alone(source: TableSource, columns: Mapping[str, str] | None) -> VideoSet:
    """Read a set for a command that has no other table, so it must have every mapped column."""
    conventions = Conventions(columns=dict(columns or {}))
    found = read_video_set(source, conventions)
    check_flags_were_used(conventions, [found.table] if found.table else [])
    if doubts := list(question_column_names(conventions)):
        raise UnclearInput.of(doubts)
    return found


def _read_manifest(source: TableSource, root: Path, conventions: Conventions | None) -> VideoSet:
    table = read_table(source, "videos", ("video",), conventions)
    if dataset := fakeavceleb.read_listing(table, root):
        return replace(
            _read_dataset(dataset, root), inputs=(table.origin,), table=table.drop_repeats()
        )
    return build_from_table(table, root, conventions)


def build_from_table(table: InputTable, root: Path, conventions: Conventions | None) -> VideoSet:
    table = find_label_column(add_folders_to_names(table))
    rows = read_video_rows(table, conventions or Conventions())
    table.reject(
        rows["video"].duplicated(),
        "video",
        "is listed twice. If they are different videos, give each its whole path, and if not, "
        "keep one row.",
    )
    videos = merge_rows_by_video(table, rows)
    return VideoSet(root, videos, (table.origin,), tuple(table.notices), table=table.drop_repeats())


def _read_dataset(dataset: Dataset, root: Path) -> VideoSet:
    rows = pd.DataFrame(dataset.rows)
    found = _read_manifest(rows, root, None)
    # Stored runs state this hash. With another, an upgrade would end their sign-off.
    as_csv = rows.apply(tidy_column).to_csv(index=False).encode()
    return replace(
        found,
        inputs=(describe_input("videos", dataset.name, as_csv),),
        table=None,
        notices=(f"The set is read as {dataset.name}.", *dataset.notices, *found.notices),
        attributes=dataset.attributes,
        dataset=dataset.name,
    )


def _build_from_paths(root: Path, names: list[str], notices: Iterable[str] = ()) -> VideoSet:
    paths = pd.Series(names, dtype="str")
    videos = pd.DataFrame(
        {"video": paths, "label": find_set_labels(paths), "split": find_folder_splits(paths)},
        columns=list(VIDEO_COLUMNS),
    ).astype("str")
    if videos["split"].notna().any():
        videos["split"] = videos["split"].fillna(UNASSIGNED)
    return VideoSet(root, videos, notices=tuple(notices))


def describe_videos(videos: pd.DataFrame, nouns: Nouns | None = None) -> str:
    nouns = nouns or infer_nouns(videos["video"])
    labels = videos["label"].fillna("without a label").value_counts().sort_index()
    people = pd.concat([videos["face_id"], videos["body_id"]]).nunique()
    counts = ", ".join(f"{count:,} {label}" for label, count in labels.items())
    return f"{nouns.count_items(len(videos))} ({counts}) " + (
        f"of {nouns.count_people(people)}" if people else f"with no {nouns.person} ids"
    )


def drop_estimated_ids(video_set: VideoSet) -> VideoSet:
    """Take out what an earlier matching has added, if the set is a manifest that it wrote."""
    videos = video_set.videos
    if ID_SOURCE not in videos:
        return video_set
    is_estimated = videos[ID_SOURCE].isin(["estimated", "confirmed"])
    is_real = videos["label"] != "fake"
    body_is_estimated = is_estimated & (is_real | videos["body_id"].str.fullmatch(ESTIMATED_ID))
    given = videos.drop(columns=list(MATCHING_COLUMNS), errors="ignore").assign(
        face_id=videos["face_id"].mask(is_estimated),
        body_id=videos["body_id"].mask(body_is_estimated),
    )
    return replace(video_set, videos=given)


def add_matched_ids(video_set: VideoSet, ids: pd.DataFrame) -> VideoSet:
    """Fill in the ids that a set lacks, and add the columns that say how they came about."""
    if ids.empty:
        return video_set
    videos = video_set.videos
    found = ids.set_index("video").reindex(videos["video"]).set_axis(videos.index)
    columns = {name: videos[name].fillna(found[name]) for name in ("face_id", "body_id")}
    columns |= {name: found[name] for name in MATCHING_COLUMNS}
    columns[ID_SOURCE] = columns[ID_SOURCE].fillna("none")
    return replace(video_set, videos=videos.assign(**columns))


def sample_videos(video_set: VideoSet, size: int | None, seed: int = 0) -> VideoSet:
    """Take a seeded sample that is balanced over people, and over each one's real and fake videos.

    A larger sample contains every smaller one, so no score is wasted.
    """
    videos = video_set.videos
    if size is not None and size < 1:
        raise InputError(f"A sample of {size} videos is none. Ask for at least 1.")
    if size is None or size >= len(videos):
        return video_set
    chosen = order_for_sampling(video_set, seed).index[:size].sort_values()
    nouns = video_set.nouns
    units = nouns.people if videos["body_id"].notna().any() else "original clips"
    notice = (
        f"This is a sample of {size:,} of the set's {len(videos):,} {nouns.items}, balanced over "
        f"{units}."
    )
    return replace(
        video_set,
        videos=videos.loc[chosen].reset_index(drop=True),
        notices=(*video_set.notices, notice),
    )


def order_for_sampling(video_set: VideoSet, seed: int) -> pd.Series[int]:
    """List the videos' rows in sampling order, with each one's rank among its person's videos."""
    videos = video_set.videos

    def shuffled(names: pd.Series[str]) -> list[bytes]:
        return [hashlib.sha256(f"{seed} {name}".encode()).digest() for name in names]

    person = videos["body_id"].fillna(videos["source_video"]).fillna(videos["video"])
    order = pd.DataFrame(
        {
            "person": shuffled(person),
            "label": videos["label"].fillna(""),
            "luck": shuffled(videos["video"]),
        }
    ).sort_values("luck")
    order["of_its_kind"] = order.groupby(["person", "label"]).cumcount()
    order["turn"] = order.sort_values(["of_its_kind", "luck"]).groupby("person").cumcount()
    return order.sort_values(["turn", "person"])["turn"]
