"""Estimating who recurs in a set."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from audit.model import replaced
from detectors.matching.spec import Matcher
from evenface.arguments import PathLike
from evenface.errors import InputError, as_input_errors
from evenface.people.matching.matching import Matches, Matching, prepare_matching
from evenface.readers.formats.table import TableSource
from evenface.readers.sets.video_set import NAME_THE_SPEAKERS, drop_estimated_ids, read_set_alone
from evenface.readers.settings import validate_settings
from evenface.scoring.footage import announce_set
from evenface.workspace.config import Execution
from evenface.workspace.layout import CONFIG, MATCHED, is_workspace
from evenface.workspace.locks import hold_lock
from evenface.workspace.opened import Workspace
from evenface.workspace.owned import OwnedFolder


@as_input_errors()
def match(
    videos: TableSource = ".",
    *,
    out: PathLike | None = None,
    weights: PathLike | None = None,
    distance: float | None = None,
    device: str | None = None,
    ray: str | None = None,
    columns: Mapping[str, str] | None = None,
) -> Matches:
    """Group a set's clips into estimated people, by their faces. It names nobody.

    Embeddings are stored as they come, so another call looks only at new or changed videos.

    Parameters
    ----------
    videos : path or DataFrame
        A known data set, a folder or a manifest. If you give no `out`, it must instead be a
        workspace whose `audit.toml` has `[matching]`.
    out : path, optional
        The folder for `manifest.csv` and the embeddings, and from which decisions are read.
    weights : path, optional
        dlib's face recognition model, or an ONNX embedder. By default dlib's is downloaded.
    distance : float, optional
        Clips whose embeddings lie within this distance are merged into one person. The default is
        0.45, or 0.9 with an ONNX embedder.
    device : {"auto", "cpu", "cuda"}, optional
        `auto` prefers CUDA.
    ray : str, optional
        The address of a Ray cluster to work on, or `local`.
    columns : mapping, optional
        Maps Evenface's name for a column to your name, as in `{"video": "clip"}`.

    Returns
    -------
    Matches
        The `videos` with their ids, the doubtful `pairs`, and the `leaks` between splits.

    Examples
    --------
    >>> evenface.match("videos", out="matched").people  # doctest: +SKIP
    102
    """
    stated = {name: value for name, value in {"device": device, "ray": ray}.items() if value}
    execution = validate_settings(Execution, stated, "The settings")
    if not isinstance(videos, pd.DataFrame) and out is None and is_workspace(Path(videos)):
        if weights or distance or columns:
            raise InputError(f"A workspace is matched as its {CONFIG} says. Change that instead.")
        return _match_workspace(Workspace.open(videos), stated)
    if out is None:
        raise InputError("Say where to write with --out, or name a workspace.")
    settings = {"weights": weights and Path(weights).absolute(), "distance": distance}
    matcher = validate_settings(Matcher, settings, "The settings")
    video_set = drop_estimated_ids(read_set_alone(videos, columns))
    video_set.require_pictures("Matching", NAME_THE_SPEAKERS)
    folder = Path(out)
    if folder.resolve() == video_set.root.resolve() and not isinstance(videos, pd.DataFrame):
        raise InputError(
            f"A {MATCHED} in {folder} would stand for the set, and hide videos that are added "
            "later. Write to another folder."
        )
    if is_workspace(folder):
        raise InputError(
            f"{folder} is a workspace. Add [matching] to its {CONFIG}, or write to another folder."
        )
    announce_set(video_set)
    matching = Matching.prepare(video_set, matcher, folder, OwnedFolder(folder, [videos, weights]))
    with hold_lock(folder, "working"):
        return matching.run(execution)


def _match_workspace(space: Workspace, stated: Mapping[str, str]) -> Matches:
    space.video_set.require_pictures("Matching", NAME_THE_SPEAKERS)
    if space.config.matching is None:
        raise InputError(
            f"Matching is off in this workspace. To switch it on, add [matching] to its {CONFIG}."
        )
    announce_set(space.to_match)
    with hold_lock(space.folder, "working"):
        return prepare_matching(space, space.config.matching).run(replaced(space.config, **stated))
