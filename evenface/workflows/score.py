"""Scoring a video set."""

from __future__ import annotations

import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

import pandas as pd

from evenface.arguments import PathLike, listed
from evenface.errors import as_input_errors
from evenface.readers.sampling import sampled
from evenface.readers.settings import validated
from evenface.readers.table import ColumnMap, TableSource
from evenface.readers.video_set import read_video_set
from evenface.steps.scoring import named_recipes, score_set
from evenface.workspace.execution import Execution
from evenface.workspace.layout import SCORES
from evenface.workspace.owned import OwnedFolder
from evenface.workspace.tables import as_csv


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
) -> pd.DataFrame:
    """Score videos with one or more detectors, and return the rows of `scores.csv`.

    `videos` is a folder, a manifest, one video, or a manifest as a DataFrame. With `out`, scores
    are stored there as they come, and another call scores only what is new or changed.
    A detector is looked for first in the `audit.toml` of `workspace`, if there is one.
    """
    stated = {"device": device, "precision": precision, "ray": ray, "timeout": timeout}
    execution, mapped = validated(Execution, stated, "The settings"), ColumnMap(columns)
    video_set = sampled(read_video_set(videos, mapped), sample)
    mapped.require_all_seen()
    recipes = named_recipes(listed(detector), weights, Path(workspace))
    if out is None:
        with tempfile.TemporaryDirectory() as scratch:
            return score_set(video_set, recipes, execution, Path(scratch)).table
    folder = OwnedFolder(Path(out), [videos, weights])
    folder.require_replaceable([SCORES])
    table = score_set(video_set, recipes, execution, folder.path).table
    folder.write({SCORES: as_csv(table)})
    return table
