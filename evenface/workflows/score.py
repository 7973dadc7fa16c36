"""Scoring a video set."""

from __future__ import annotations

import logging
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from detectors.services.declaration import get_service
from evenface.arguments import PathLike, as_list
from evenface.errors import as_input_errors
from evenface.readers.formats.table import TableSource
from evenface.readers.sets.video_set import read_set_alone, sample_videos
from evenface.readers.settings import validate_settings
from evenface.scoring.footage import note_measurements
from evenface.scoring.loop import Scoring
from evenface.scoring.services import Services
from evenface.workspace.config import Execution, find_recipes, read_declarations, require_fit
from evenface.workspace.layout import SCORES
from evenface.workspace.locks import hold_lock
from evenface.workspace.owned import OwnedFolder
from evenface.workspace.store import open_store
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
    resend: bool = False,
) -> pd.DataFrame:
    """Score videos, images or sound files with one or more detectors.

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
        new or changed. A service's replies are always stored in the workspace, whether or not you
        give `out`.
    columns : mapping, optional
        Maps Evenface's name for a column to your name, as in `{"video": "clip"}`.
    sample : int, optional
        Take only so many videos, balanced over people.
    workspace : path
        The folder whose `audit.toml` declares your own detectors, if there is one.
    measure : bool
        Also measure each video: its brightness, the face's size and so on. Sound is not measured.
    fake_output : int, optional
        The index of the classifier's class that means fake, counted from 0, if its labels do not
        say.
    resend : bool
        Send a service again the videos that it may already have charged for: those that are held
        without a usable reply, those that an earlier model answered, and those whose stored replies
        are lost.

    Returns
    -------
    DataFrame
        The rows of `scores.csv`: a `score` or a `status` for each video and detector. If a detector
        scored no video, the function still returns the rows, whereas the command exits 2.

    Examples
    --------
    >>> scores = evenface.score("workspace/videos", "meter", workspace="workspace", sample=2)
    >>> scores["status"].tolist()
    ['ok', 'ok']
    """
    stated = {"device": device, "precision": precision, "ray": ray, "timeout": timeout}
    execution = validate_settings(Execution, stated, "The settings")
    video_set = sample_videos(read_set_alone(videos, columns), sample)
    declared, home = read_declarations(Path(workspace))
    require_fit(video_set, as_list(detector), declared)
    recipes = find_recipes(as_list(detector), weights, Path(workspace), fake_output)
    folder = None if out is None else OwnedFolder(Path(out), [videos, weights])
    if folder:
        folder.require_replaceable([SCORES])
    has_service = any(map(get_service, recipes.values()))
    with _choose_store_folder(
        folder.path if folder else None, home if has_service else None
    ) as store:
        scoring = Scoring(recipes, execution, store, measure=measure, services=Services(resend))
        table = scoring.score_set(video_set).table
    if folder:
        folder.write({SCORES: as_csv(table)})
    for notice in note_measurements(table):
        log.info("%s", notice)
    return table


@contextmanager
def _choose_store_folder(out: Path | None, home: Path | None) -> Iterator[Path]:
    """Choose the store's folder. Paid replies are also kept in `home`, the services' workspace."""
    if home is None and out is None:
        with tempfile.TemporaryDirectory() as scratch:
            yield Path(scratch)
    elif home is None or out is None or out.resolve() == home.resolve():
        yield out or home or Path()
    else:
        with hold_lock(home, "working"), open_store(home) as theirs, open_store(out) as ours:
            ours.replies.take_newer_from(theirs.replies)
            try:
                yield out
            finally:
                theirs.replies.take_newer_from(ours.replies)
