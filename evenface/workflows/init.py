"""Starting a workspace."""

from __future__ import annotations

import logging
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from audit.inputs.policy import Attribute, Policy
from detectors.external.declarations import NamedDeclaration
from detectors.matching.spec import Matcher
from evenface.arguments import PathLike
from evenface.errors import InputError, as_input_errors
from evenface.readers.formats.conventions import Conventions
from evenface.readers.formats.header import USUAL_ATTRIBUTES
from evenface.readers.formats.table import read_table
from evenface.readers.people.people_table import read_people
from evenface.readers.sets.spreadsheets import (
    Spreadsheet,
    find_manifest,
    find_people,
    find_person_column,
    list_spreadsheets,
    read_described_folder,
)
from evenface.readers.sets.video_set import (
    NAME_THE_SPEAKERS,
    VideoSet,
    describe_videos,
    read_video_set,
)
from evenface.scoring.footage import announce_set
from evenface.workspace.config import Config, make_relative
from evenface.workspace.layout import CONFIG, MEASUREMENTS, PEOPLE
from evenface.workspace.owned import OwnedFolder
from evenface.workspace.templates import render_toml

log = logging.getLogger("evenface")


@as_input_errors()
def init(
    videos: PathLike, *, out: PathLike = ".", manifest: PathLike | None = None, match: bool = False
) -> pd.DataFrame:
    """Write a commented `audit.toml` for a video set.

    Parameters
    ----------
    videos : path
        A known data set, a folder, a manifest or one video.
    out : path
        The folder that becomes the workspace.
    manifest : path, optional
        The table that describes a folder's videos. By default Evenface looks for it in the folder
        of videos, in that folder's parent and in `out`.
    match : bool
        Have people estimated by matching faces, where the set gives no ids.

    Returns
    -------
    DataFrame
        The videos that were found.

    Examples
    --------
    >>> len(evenface.init("workspace/videos", out="another"))
    24
    """
    folder = Path(out)
    if (folder / CONFIG).exists():
        raise InputError(f"{folder / CONFIG} exists already. Edit it, or choose another --out.")
    found = _find_tables(Path(videos), Path(manifest) if manifest else None, folder)
    video_set, people = found.video_set, found.people
    if match:
        video_set.require_pictures("Matching", f"Leave out --match. {NAME_THE_SPEAKERS}")
    columns = [
        *video_set.videos.columns,
        *(read_people(people, Conventions(columns=found.columns)).rows.columns if people else ()),
    ]
    names = {name.removeprefix("face_").removeprefix("body_") for name in columns}
    usual = {name: Attribute() for name in USUAL_ATTRIBUTES if name in names}
    config = Config(
        videos=make_relative(Path(videos), folder),
        manifest=found.manifest and make_relative(found.manifest, folder),
        columns=found.columns,
        people=people and make_relative(people, folder),
        detectors={} if video_set.is_of_sound else {"mesonet": NamedDeclaration()},
        matching=Matcher() if match else None,
        policy=Policy(attributes=usual | dict(video_set.attributes)),
    )
    announce_set(video_set)
    described = describe_videos(video_set.videos)
    text = render_toml(CONFIG, config=config, found=described, medium=video_set.medium)
    OwnedFolder(folder).write({CONFIG: text})
    return video_set.videos


class _Found(NamedTuple):
    video_set: VideoSet
    manifest: Path | None
    columns: dict[str, str]
    people: Path | None


def _find_tables(videos: Path, manifest: Path | None, workspace: Path) -> _Found:
    """Read a set with the tables that lie in it, beside it or in the workspace."""
    video_set = read_video_set(videos)
    is_bare_folder = videos.is_dir() and not video_set.inputs
    places = [video_set.root, *([videos.resolve().parent] if is_bare_folder else []), workspace]
    sheets = list_spreadsheets([each for each in places if each.is_dir()], {MEASUREMENTS})
    described = None
    if manifest:
        named = Spreadsheet(manifest, read_table(manifest, "videos", ("video",), needs_key=False))
        described = find_manifest([named], video_set.videos["video"])
        if described is None or not videos.is_dir():
            raise InputError(
                f"No column of {manifest} names most videos of the folder {videos}. Check both."
            )
    elif is_bare_folder:
        described = find_manifest(sheets, video_set.videos["video"])
    columns = {}
    if described:
        manifest, names = described
        columns = {} if names == "video" else {"video": names}
        video_set = read_described_folder(videos, manifest, Conventions(columns=columns))
        log.info("The %s are described by %s.", video_set.nouns.items, manifest.name)
    if video_set.table and (person := find_person_column(video_set.videos)):
        columns["person"] = person
        ids = video_set.videos[person]
        video_set = replace(video_set, videos=video_set.videos.assign(face_id=ids, body_id=ids))
        log.info("The column %s is read as the person.", person)
    usual = (path for path in (workspace / PEOPLE, video_set.root / PEOPLE) if path.is_file())
    people = next((path for path in usual if not (manifest and path.samefile(manifest))), None)
    people = people or find_people(sheets, set(video_set.videos["face_id"].dropna()), columns)
    return _Found(video_set, manifest, columns, people)
