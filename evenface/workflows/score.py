"""Scoring a video set."""

from __future__ import annotations

import logging
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

import pandas as pd

from evenface.arguments import PathLike, listed
from evenface.errors import as_input_errors
from evenface.readers.conventions import Conventions
from evenface.readers.sampling import sampled
from evenface.readers.settings import validated
from evenface.readers.table import TableSource
from evenface.readers.video_set import read_video_set
from evenface.steps.file_notices import about_measurements
from evenface.steps.scoring import named_recipes, score_set
from evenface.workspace.execution import Execution
from evenface.workspace.layout import SCORES
from evenface.workspace.owned import OwnedFolder
from evenface.workspace.tables import as_csv

log = logging.getLogger("evenface")


@as_input_errors()
def score(
    videos: TableSource,
    detector: str | Iterable[str],
    *,
    weights: PathLike | None = None,
    device: str = "auto",
    precision: str = "auto",
    ray: str | None = None,
    timeout: float = Execution().timeout,
    out: PathLike | None = None,
    columns: Mapping[str, str] | None = None,
    sample: int | None = None,
    workspace: PathLike = ".",
    measure: bool = True,
    fake_output: int | None = None,
) -> pd.DataFrame:
    """Score videos with one or more detectors.

    Parameters
    ----------
    videos : path or DataFrame
        A known data set, a folder, a manifest or one video.
    detector : str or list of str
        Their names. Each is looked for first in the workspace, then among the built-in ones.
        `org/model` is an image classifier on the Hugging Face Hub.
    weights : path, optional
        A weight file or folder. By default the published weights are downloaded.
    device : {"auto", "cpu", "cuda"}
        `auto` prefers CUDA.
    precision : {"auto", "float32", "float16"}
        `auto` is `float16` on CUDA.
    ray : str, optional
        The address of a Ray cluster to score on, or `local`.
    timeout : float
        The seconds that one video may take.
    out : path, optional
        The folder in which scores are stored as they come. Another call then scores only what is
        new or changed.
    columns : mapping, optional
        Evenface's names for columns to yours, as in `{"video": "clip"}`.
    sample : int, optional
        Take only so many videos, balanced over people.
    workspace : path
        The folder whose `audit.toml` declares your own detectors, if there is one.
    measure : bool
        Also measure each video: its brightness, the face's size and so on.
    fake_output : int, optional
        Which output of a classifier means fake, counted from 0, if its labels do not say.

    Returns
    -------
    DataFrame
        The rows of `scores.csv`: a `score` or a `status` for each video and detector.

    Examples
    --------
    >>> scores = evenface.score("workspace/videos", "meter", workspace="workspace", sample=2)
    >>> scores["status"].tolist()
    ['ok', 'ok']
    """
    stated = {"device": device, "precision": precision, "ray": ray, "timeout": timeout}
    execution = validated(Execution, stated, "The settings")
    conventions = Conventions(columns)
    video_set = sampled(read_video_set(videos, conventions), sample)
    conventions.require_all_seen()
    recipes = named_recipes(listed(detector), weights, Path(workspace), fake_output)
    if out is None:
        with tempfile.TemporaryDirectory() as scratch:
            table = score_set(video_set, recipes, execution, Path(scratch), measure=measure).table
    else:
        folder = OwnedFolder(Path(out), [videos, weights])
        folder.require_replaceable([SCORES])
        table = score_set(video_set, recipes, execution, folder.path, measure=measure).table
        folder.write({SCORES: as_csv(table)})
    for notice in about_measurements(table):
        log.info("%s", notice)
    return table
