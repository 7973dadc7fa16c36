"""Videos to scores, keeping each one as it comes."""

from __future__ import annotations

import logging
import os
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import asdict
from pathlib import Path

import pandas as pd

from audit.files import write_csv
from detectors.outcome import Outcome, Status
from detectors.outside.declarations import FakeFinder, Named
from detectors.recipe import Recipe
from evenface.config import declared_in
from evenface.errors import InputError, as_input_errors
from evenface.progress import tracked
from evenface.readers.policy import listed
from evenface.readers.sampling import sampled
from evenface.readers.table import ColumnMap, TableSource
from evenface.readers.video_set import VideoSet, read_video_set
from evenface.store import Store, alone, open_store

log = logging.getLogger("evenface")

SCORES = "scores.csv"
PathLike = str | os.PathLike[str]


@as_input_errors()
def score(
    videos: TableSource,
    detector: str | Iterable[str],
    *,
    weights: PathLike | None = None,
    device: str = "auto",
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
    mapped = ColumnMap(columns)
    video_set = sampled(read_video_set(videos, mapped), sample)
    mapped.require_all_seen()
    recipes = named_recipes(listed(detector), weights, Path(workspace))
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory()) if out is None else out
        return score_set(video_set, recipes, device, Path(folder))


def named_recipes(
    names: Iterable[str], weights: PathLike | None, workspace: Path
) -> dict[str, Recipe]:
    declared, home = declared_in(workspace)
    recipes: dict[str, Recipe] = {}
    for name in names:
        family = name.partition(":")[0]
        served = name not in declared and isinstance(declared.get(family), FakeFinder)
        stated = declared[family] if served else declared.get(name, Named())
        if weights is not None:
            stated = stated.model_copy(update={"weights": Path(weights).absolute()})
        if served and name != family:
            stated = stated.model_copy(update={"models": [name.partition(":")[2]]})
        recipes |= stated.recipes(family if served else name, home)
    return recipes


def score_set(
    video_set: VideoSet, recipes: Mapping[str, Recipe], device: str, folder: Path
) -> pd.DataFrame:
    if not recipes:
        raise InputError("No detector is named. Add one, such as mesonet.")
    if device not in ("auto", "cpu", "cuda"):
        raise InputError(f"Unknown device {device!r}. Use auto, cpu or cuda.")
    announce(video_set)
    with alone(folder, "working"), open_store(folder) as store:
        hashes = _content_hashes(video_set, store)
        known = {recipe.key: store.outcomes(recipe.key) for recipe in recipes.values()}
        paths = {sha256: video_set.path(video) for video, sha256 in hashes.items()}
        _score_what_is_new(paths, list(recipes.values()), known, device, store)
        absent = Outcome(Status.UNREADABLE, detail="the file is missing or cannot be opened")
        table = _table(
            video_set,
            {
                name: [
                    known[recipe.key][hashes[video]] if video in hashes else absent
                    for video in video_set.videos["video"]
                ]
                for name, recipe in recipes.items()
            },
        )
        write_csv(folder / SCORES, table)
    return table


def announce(video_set: VideoSet) -> None:
    """Say what was recognised and what is missing, before any long work."""
    for notice in video_set.notices:
        log.info("%s", notice)
    missing = [video for video in video_set.videos["video"] if not video_set.path(video).is_file()]
    if missing:
        shown = ", ".join(missing[:3])
        log.warning(
            "%d listed files are missing and will get no score, such as %s.", len(missing), shown
        )


def _content_hashes(video_set: VideoSet, store: Store) -> dict[str, str]:
    """Of the files that can be read."""
    hashes, videos = {}, video_set.videos["video"]
    for video in tracked(videos, len(videos), "Looking for changes"):
        with suppress(OSError):
            if (path := video_set.path(video)).is_file():
                hashes[video] = store.content_hash(path)
    if not hashes:
        raise InputError(
            f"None of the videos can be opened, such as {video_set.path(videos.iloc[0])}. "
            "Paths in a manifest are relative to the manifest's own folder."
        )
    return hashes


def _score_what_is_new(
    paths: Mapping[str, Path],
    recipes: list[Recipe],
    known: dict[str, dict[str, Outcome]],
    device: str,
    store: Store,
) -> None:
    """Adds to `known`, which holds outcomes by recipe and then by the video's hash."""
    pending = {
        sha256: keys
        for sha256 in paths
        if (keys := tuple(key for key, outcomes in known.items() if sha256 not in outcomes))
    }
    log.info("%d videos to score, %d already scored.", len(pending), len(paths) - len(pending))
    if not pending:
        return
    from detectors.runner import Job, LocalRunner  # Loads torch.

    needed = {key for keys in pending.values() for key in keys}
    runner = LocalRunner([recipe for recipe in recipes if recipe.key in needed], device)
    jobs = {Job(paths[sha256], keys): sha256 for sha256, keys in pending.items()}
    for job, outcomes in tracked(runner.run(jobs), len(jobs), f"Scoring on {runner.device}"):
        store.save(jobs[job], outcomes)
        for key, outcome in outcomes.items():
            known[key][jobs[job]] = outcome


def _table(video_set: VideoSet, outcomes: Mapping[str, list[Outcome]]) -> pd.DataFrame:
    described = video_set.videos.dropna(axis="columns", how="all")
    tables = [
        pd.concat([described, pd.DataFrame(map(asdict, answers))], axis=1).assign(detector=name)
        for name, answers in outcomes.items()
    ]
    table = pd.concat(tables, ignore_index=True)
    table["detail"] = table["detail"].mask(table["detail"] == "")
    first = ["video", "detector", "score", "status", "faces"]
    order = [*first, *described.columns[1:], "detail"]
    return table[order].astype(
        {"score": "float64", "status": "str", "faces": "Int64", "detail": "str"}
    )
