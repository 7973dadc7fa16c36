"""Measuring a video set, with no detector."""

from __future__ import annotations

import tempfile
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from evenface.arguments import PathLike
from evenface.errors import as_input_errors
from evenface.readers.formats.table import TableSource
from evenface.readers.sets.video_set import read_set_alone, sample_videos
from evenface.readers.settings import validate_settings
from evenface.scoring.loop import measure_set
from evenface.workspace.config import Execution
from evenface.workspace.layout import MEASUREMENTS
from evenface.workspace.owned import OwnedFolder
from evenface.workspace.tables import as_csv


@as_input_errors()
def measure(
    videos: TableSource,
    *,
    out: PathLike | None = None,
    device: str = "auto",
    ray: str | None = None,
    columns: Mapping[str, str] | None = None,
    sample: int | None = None,
) -> pd.DataFrame:
    """Measure videos, so that `audit` can say what the gaps in a vendor's scores go with.

    You do not need this after `evenface.score` or `evenface.run`, which take the same measurements.

    Parameters
    ----------
    videos : path or DataFrame
        A known data set, a folder, a manifest or one video.
    out : path, optional
        The folder in which values are stored as they come. Another call then measures only what is
        new or changed.
    device : {"auto", "cpu", "cuda"}
        Where faces are searched for. `auto` prefers CUDA.
    ray : str, optional
        The address of a Ray cluster to measure on, or `local`.
    columns : mapping, optional
        Maps Evenface's name for a column to your name, as in `{"video": "clip"}`.
    sample : int, optional
        Take only so many videos, balanced over people.

    Returns
    -------
    DataFrame
        The rows of `measurements.csv`: the set's own columns, and one for each measurement.

    Examples
    --------
    >>> table = evenface.measure("workspace/videos", sample=2)
    >>> table["brightness"].between(0, 255).tolist()
    [True, True]
    """
    execution = validate_settings(Execution, {"device": device, "ray": ray}, "The settings")
    video_set = sample_videos(read_set_alone(videos, columns), sample)
    if out is None:
        with tempfile.TemporaryDirectory() as scratch:
            return measure_set(video_set, execution, Path(scratch))
    folder = OwnedFolder(Path(out), [videos])
    folder.require_replaceable([MEASUREMENTS])
    table = measure_set(video_set, execution, folder.path)
    folder.write({MEASUREMENTS: as_csv(table)})
    return table
