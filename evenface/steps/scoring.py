"""Videos to scores, keeping each one as it comes."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import pandas as pd

from detectors.external.declarations import FakeFinder, Named
from detectors.outcome import Outcome, Status
from detectors.recipe import Recipe
from detectors.running.jobs import Job, Machines, Outcomes
from detectors.running.supervisor import supervised
from detectors.video.conditions import Condition
from evenface.arguments import PathLike
from evenface.errors import InputError
from evenface.progress import tracked
from evenface.readers.video_set import VideoSet
from evenface.steps.footage import content_hashes
from evenface.workspace.config import declared_in
from evenface.workspace.execution import Execution
from evenface.workspace.locks import alone
from evenface.workspace.score_cache import FILE_CHANGED, ScoreCache
from evenface.workspace.sightings import Sightings
from evenface.workspace.store import Store, open_store

log = logging.getLogger("evenface")


def named_recipes(
    names: Iterable[str], weights: PathLike | None, workspace: Path
) -> dict[str, Recipe]:
    """Find detectors by name: first among the workspace's own, then among the built-in ones."""
    declared, home = declared_in(workspace)
    recipes: dict[str, Recipe] = {}
    for name in names:
        family, _, model = name.partition(":")
        server = declared.get(family)
        if name not in declared and isinstance(server, FakeFinder):
            recipes |= server.only(model).recipes(family, home)
            continue
        stated = declared.get(name, Named())
        if weights is not None:
            stated = stated.with_weights(Path(weights).absolute())
        recipes |= stated.recipes(name, home)
    return recipes


@dataclass(frozen=True, eq=False)
class Scored:
    table: pd.DataFrame
    recipes: dict[str, Recipe]
    """In the precision that was used."""
    outcomes: Mapping[str, list[Outcome]]

    def described_as(self, video_set: VideoSet) -> Scored:
        """Take the columns of the same videos anew, as after matching."""
        return replace(self, table=_table(video_set, self.outcomes))


@dataclass(frozen=True, eq=False)
class Watch:
    """A matcher that is shown some videos in the same decode, and where it keeps what it sees."""

    sightings: Sightings
    video_set: VideoSet


def score_set(
    video_set: VideoSet,
    recipes: Mapping[str, Recipe],
    execution: Execution,
    folder: Path,
    condition: Condition | None = None,
    watch: Watch | None = None,
) -> Scored:
    """Score the videos that the store in `folder` lacks, and return the scores of all."""
    if not recipes:
        raise InputError("No detector is named. Add one, such as mesonet.")
    announce(video_set)
    with alone(folder, "working"), open_store(folder) as store, execution.machines() as machines:
        hashes = _readable(video_set, store)
        precision = execution.precision_on(machines.device)
        recipes = {
            name: recipe.at(precision).hashed(store.content_hash)
            for name, recipe in recipes.items()
        }
        cache = ScoreCache(store, recipes.values(), condition)
        paths = {sha256: video_set.path(video) for video, sha256 in hashes.items()}
        lacking = {sha256: keys for sha256 in paths if (keys := cache.lacking(sha256))}
        log.info("%d videos to score, %d already scored.", len(lacking), len(paths) - len(lacking))
        wanted = list(recipes.values())
        if watch:
            wanted.append(watch.sightings.recipe)
            for sha256, path in _unseen(watch, store).items():
                lacking[sha256] = (*lacking.get(sha256, ()), watch.sightings.recipe.key)
                paths.setdefault(sha256, path)
        jobs = {Job(paths[h].absolute(), keys, condition): h for h, keys in lacking.items()}
        for sha256, outcomes in _new_outcomes(jobs, wanted, machines, execution.timeout, "Scoring"):
            if watch and (seen := outcomes.pop(watch.sightings.recipe.key, None)):
                _keep_sighting(watch, store, paths[sha256], sha256, seen)
            cache.add(paths[sha256], sha256, outcomes)
        absent = Outcome(Status.UNREADABLE, detail="the file is missing or cannot be opened")
        answers = {
            name: [
                cache.outcome(recipe, hashes[video]) if video in hashes else absent
                for video in video_set.videos["video"]
            ]
            for name, recipe in recipes.items()
        }
        table = _table(video_set, answers)
    for row in table[table["status"] == Status.ERROR].drop_duplicates("detector").itertuples():
        log.warning("%s failed on some videos, such as %s: %s", row.detector, row.video, row.detail)
    return Scored(table, recipes, answers)


def watch_set(watch: Watch, execution: Execution, folder: Path) -> None:
    """Show the matcher the videos that it has not seen, with no detector beside it."""
    recipe = watch.sightings.recipe
    with open_store(folder) as store, execution.machines() as machines:
        paths = _unseen(watch, store)
        jobs = {Job(path.absolute(), (recipe.key,)): sha256 for sha256, path in paths.items()}
        for sha256, seen in _new_outcomes(jobs, [recipe], machines, execution.timeout, "Matching"):
            _keep_sighting(watch, store, paths[sha256], sha256, seen[recipe.key])


def _unseen(watch: Watch, store: Store) -> dict[str, Path]:
    hashes = _readable(watch.video_set, store)
    seen = watch.sightings.seen()
    paths = {h: watch.video_set.path(video) for video, h in hashes.items() if h not in seen}
    log.info("%d videos to look at for matching.", len(paths))
    return paths


def _keep_sighting(watch: Watch, store: Store, path: Path, sha256: str, seen: Outcome) -> None:
    watch.sightings.add(sha256, FILE_CHANGED if store.touched_since_hashed(path) else seen)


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


def _readable(video_set: VideoSet, store: Store) -> dict[str, str]:
    if hashes := content_hashes(video_set, store):
        return hashes
    first = video_set.path(video_set.videos["video"].iloc[0])
    raise InputError(
        f"None of the videos can be opened, such as {first}. "
        "Paths in a manifest are relative to the manifest's own folder."
    )


def _new_outcomes(
    jobs: Mapping[Job, str],
    recipes: Iterable[Recipe],
    machines: Machines,
    timeout: float,
    doing: str,
) -> Iterator[tuple[str, Outcomes]]:
    """Run jobs, and yield each one's outcomes with its video's hash, which `jobs` gives."""
    keys_needed = {key for job in jobs for key in job.detectors}
    needed = tuple({r.key: r for r in recipes if r.key in keys_needed}.values())
    if machines.device == "cpu" and any(recipe.precision == "float16" for recipe in needed):
        raise InputError("Scoring in float16 needs a GPU. Use one, or set precision to float32.")
    if jobs:
        hashes = {job.path: sha256 for job, sha256 in jobs.items()}
        with closing(
            supervised(machines.workers(needed, len(jobs)), list(jobs), timeout)
        ) as results:
            for job, outcomes in tracked(results, len(jobs), f"{doing} on {machines.device}"):
                yield hashes[job.path], outcomes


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
