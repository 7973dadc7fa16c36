"""Finding the files of a finished run's videos, and the faces in them."""

from __future__ import annotations

import logging
from pathlib import Path

import pandas as pd

from audit.inputs.data import stand_in_name
from audit.record.redaction import make_shortener
from audit.text import plural
from detectors.video.formats import is_sound
from evenface.arguments import PathLike
from evenface.errors import InputError
from evenface.readers.sets.video_rows import match_names
from evenface.readers.sets.video_set import read_video_set
from evenface.workspace import layout
from evenface.workspace.config import read_config
from evenface.workspace.stored_run import Run

log = logging.getLogger("evenface")


def find_video_files(run: Run, names: pd.Series[str], videos: PathLike | None) -> dict[str, Path]:
    """Find the file of each video that has one, in `videos` or else in the run's workspace."""
    if videos is not None:
        video_set = read_video_set(videos)
    elif folder := layout.find_workspace(run.folder):
        video_set = read_config(folder)[0].read_video_set(folder)
    else:
        raise InputError("This needs the files that were scored. Say where they are with --videos.")
    listed = match_names(names, video_set.videos["video"]).fillna(names)
    paths = {name: video_set.path(path) for name, path in zip(names, listed, strict=True)}
    found = {name: path for name, path in paths.items() if path.exists()}
    if not found:
        raise InputError(
            f"None of the run's videos is in {videos or video_set.root}, such as "
            f"{names.iloc[0]}. Name the set that was scored with --videos."
        )
    if missing := [name for name in paths if name not in found]:
        log.warning("The run lacks %s, such as %s.", plural(len(missing), "video"), missing[0])
    return found


def make_thumbnails(run: Run, videos: PathLike | None) -> dict[str, bytes]:
    """Make JPEGs of the people behind each gap, by person."""
    from labeling.media import make_thumbnail  # Loads torch.
    from labeling.subjects import list_subjects

    run.require_rows("a picture of a face")
    data = run.data()
    paths = find_video_files(run, data.videos["video"], videos)
    if all(map(is_sound, paths.values())):
        raise InputError("This run is of sound files, which show no faces. Leave out --faces.")
    drivers = (each for detector in run.record.detectors for each in detector.explanations.drivers)
    wanted = {each.person for gap in drivers for each in gap.people}
    shortened = make_shortener(data.videos["video"])
    found = {}
    for subject in list_subjects(data):
        names = subject.person, stand_in_name(subject.person)
        for name in wanted & {*names, *map(shortened, names)}:
            if jpeg := make_thumbnail([paths[video] for video in subject.videos if video in paths]):
                found[name] = jpeg
    return found
