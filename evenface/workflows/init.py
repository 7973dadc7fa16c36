"""Starting a workspace."""

from __future__ import annotations

import logging
from pathlib import Path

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
    list_spreadsheets,
    read_described_folder,
)
from evenface.readers.sets.video_set import describe_videos, read_video_set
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
        The table that describes a folder's videos. By default it is looked for in and beside it.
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
    path = Path(videos)
    video_set = read_video_set(path)
    is_bare_folder = path.is_dir() and not video_set.inputs
    places = [video_set.root, *([path.resolve().parent] if is_bare_folder else []), folder]
    sheets = list_spreadsheets([each for each in places if each.is_dir()], {MEASUREMENTS})
    if manifest is not None:
        named = read_table(manifest, "videos", ("video",), needs_key=False)
        described = find_manifest([Spreadsheet(Path(manifest), named)], video_set.videos["video"])
        if described is None or not path.is_dir():
            raise InputError(
                f"No column of {manifest} names most videos of the folder {videos}. Check both."
            )
    else:
        described = find_manifest(sheets, video_set.videos["video"]) if is_bare_folder else None
    mapped = {}
    if described:
        sheet, column = described
        mapped = {} if column == "video" else {"video": column}
        video_set = read_described_folder(path, sheet, Conventions(columns=mapped))
        log.info("The videos are described by %s.", sheet.name)
    people = next((p for p in (folder / PEOPLE, video_set.root / PEOPLE) if p.is_file()), None)
    people = people or find_people(sheets, set(video_set.videos["face_id"].dropna()))
    if described and people and people.samefile(described[0]):
        people = None
    columns = [*video_set.videos.columns, *(read_people(people).rows.columns if people else ())]
    names = {name.removeprefix("face_").removeprefix("body_") for name in columns}
    usual = {name: Attribute() for name in USUAL_ATTRIBUTES if name in names}
    config = Config(
        videos=make_relative(path, folder),
        manifest=make_relative(described[0], folder) if described else None,
        columns=mapped,
        people=people and make_relative(people, folder),
        detectors={"mesonet": NamedDeclaration()},
        matching=Matcher() if match else None,
        policy=Policy(attributes=usual | dict(video_set.attributes)),
    )
    announce_set(video_set)
    text = render_toml(CONFIG, config=config, found=describe_videos(video_set.videos))
    OwnedFolder(folder).write({CONFIG: text})
    return video_set.videos
