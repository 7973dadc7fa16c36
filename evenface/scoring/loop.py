"""The one loop that runs recipes over videos, for scores, measurements and embeddings alike."""

from __future__ import annotations

import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from detectors.measurements.catalogue import MEASURING_RECIPE
from detectors.outcome import Outcome, Status
from detectors.recipe import Recipe
from detectors.running.jobs import Job, Machines, Outcomes
from detectors.running.supervisor import supervise
from detectors.system.progress import track
from detectors.video.conditions import Condition
from detectors.video.formats import is_sound
from evenface.errors import InputError
from evenface.readers.scores.measurements import rename_clashing
from evenface.readers.sets.video_rows import REVISION
from evenface.readers.sets.video_set import VideoSet
from evenface.scoring.footage import (
    HashedSet,
    announce_set,
    note_formats,
    note_missing_faces,
    read_formats,
)
from evenface.scoring.services import Services
from evenface.workspace.config import DECLARE_FOR_SOUND, Execution
from evenface.workspace.locks import hold_lock
from evenface.workspace.sinks import MeasurementSink, ScoreSink, Sink
from evenface.workspace.store import Store, open_store
from evenface.workspace.upgrades.earlier_medium import drop_sound_read_as_video
from evenface.workspace.upgrades.outdated_scores import drop_outdated

log = logging.getLogger("evenface")

_FILE_CHANGED = Outcome(Status.ERROR, detail="the file was changed during scoring; score it again")


def fill_sinks(
    sinks: Mapping[Sink[Any], HashedSet], store: Store, machines: Machines, timeout: float
) -> None:
    """Give each sink what it lacks of its videos. Each video is decoded once for each condition.

    The videos must have been hashed by this `store`, which then notices a file that changes.
    """
    for sink in sinks:  # First, so that a service's refused key shows before hours of other work.
        sink.fetch()
    lacking = {sink: list(filter(sink.lacks, videos.paths)) for sink, videos in sinks.items()}
    _announce_work(sinks, lacking)
    paths: dict[str, Path] = {}
    waiting: dict[tuple[Path, Condition | None], dict[str, list[Sink[Any]]]] = defaultdict(dict)
    for sink, videos in sinks.items():
        for sha256 in lacking[sink]:
            path = paths.setdefault(sha256, videos.paths[sha256].absolute())
            waiting[path, sink.condition].setdefault(sink.recipe.key, []).append(sink)
    hashes = {path: sha256 for sha256, path in paths.items()}
    jobs = [Job(path, tuple(keys), condition) for (path, condition), keys in waiting.items()]
    for job, outcomes in _run_jobs(jobs, [s for s in sinks if lacking[s]], machines, timeout):
        has_changed = store.has_changed_since_hash(job.path)
        for key, outcome in outcomes.items():
            for sink in waiting[job.path, job.condition][key]:
                sink.add(job.path, hashes[job.path], _FILE_CHANGED if has_changed else outcome)


def _announce_work(
    sinks: Mapping[Sink[Any], HashedSet], lacking: Mapping[Sink[Any], list[str]]
) -> None:
    """Have each activity announced once. A video counts once for each condition."""
    for activity in dict.fromkeys(sink.activity for sink in sinks):
        alike = [sink for sink in sinks if sink.activity == activity]
        asked = {(sha256, sink.condition) for sink in alike for sha256 in sinks[sink].paths}
        to_do = {(sha256, sink.condition) for sink in alike for sha256 in lacking[sink]}
        alike[0].announce(len(to_do), len(asked) - len(to_do), sinks[alike[0]].video_set.nouns)


def _run_jobs(
    jobs: Sequence[Job], sinks: Sequence[Sink[Any]], machines: Machines, timeout: float
) -> Iterator[tuple[Job, Outcomes]]:
    """Start workers with these sinks' recipes, and yield each job's outcomes as they come."""
    recipes = tuple({sink.recipe.key: sink.recipe for sink in sinks}.values())
    if machines.device == "cpu" and any(recipe.precision == "float16" for recipe in recipes):
        raise InputError("Scoring in float16 needs a GPU. Use one, or set precision to float32.")
    if jobs:
        workers = machines.workers(recipes, len(jobs))
        with closing(supervise(workers, jobs, timeout, machines.more_workers)) as results:
            yield from track(results, len(jobs), f"{sinks[0].activity} on {machines.device}")


@dataclass(frozen=True, eq=False)
class Scored:
    """A set's outcomes by detector, and its measurements."""

    video_set: VideoSet
    recipes: dict[str, Recipe]
    """In the precision that was used."""
    outcomes: Mapping[str, list[Outcome]]
    measured: pd.DataFrame | None
    """A row for each video, and a column for each measurement."""
    hashes: Mapping[str, str]
    """Of the videos that could be read."""
    notices: Sequence[str] = ()

    @property
    def failed(self) -> set[str]:
        """The videos on which some detector raised, crashed or hung."""
        return set(self.table["video"][self.table["status"] == Status.ERROR])

    @cached_property
    def described(self) -> pd.DataFrame:
        """The set's own columns, and the measurements."""
        videos = self.video_set.videos.dropna(axis="columns", how="all")
        if self.measured is None:
            return videos
        return pd.concat([videos, rename_clashing(self.measured, videos.columns)], axis=1)

    @cached_property
    def table(self) -> pd.DataFrame:
        """The rows of `scores.csv`."""
        tables = []
        for name, outcomes in self.outcomes.items():
            rows = pd.DataFrame(map(vars, outcomes), columns=["score", "status", "faces", "detail"])
            tables.append(pd.concat([self.described, rows], axis=1).assign(detector=name))
        table = pd.concat(tables, ignore_index=True)
        table["detail"] = table["detail"].mask(table["detail"] == "")
        first = ["video", "detector", "score", "status", "faces"]
        order = [*first, *self.described.columns[1:], "detail"]
        # The file may be audited by itself, far from the record of a run.
        if revisions := {n: r.revision for n, r in self.recipes.items() if r.model and r.revision}:
            table[REVISION] = table["detector"].map(revisions)
            order.append(REVISION)
        return table[order].astype(
            {"score": "float64", "status": "str", "faces": "Int64", "detail": "str"}
        )


Request = tuple[VideoSet, Condition | None]
"""Some videos to score, as they are or under a condition."""


@dataclass(frozen=True)
class Scoring:
    """One command's scoring with some detectors, into the store in `folder`."""

    recipes: Mapping[str, Recipe]
    execution: Execution
    folder: Path
    measure: bool = False
    rescore: bool = False
    """Reuse no stored score or reply."""
    services: Services = field(default_factory=Services)

    def score_set(
        self, video_set: VideoSet, beside: Mapping[Sink[Any], VideoSet] | None = None
    ) -> Scored:
        """Score a set as it is, and log what a person should know about its files."""
        if not self.recipes:
            advice = f"For sound, {DECLARE_FOR_SOUND}" if video_set.is_of_sound else ""
            raise InputError(f"No detector is named. {advice or 'Add one, such as mesonet.'}")
        announce_set(video_set)
        (scored,) = self.run([(video_set, None)], beside)
        with open_store(self.folder) as store:
            notices = note_formats(read_formats(video_set, scored.hashes, store, scored.failed))
        for notice in notices:
            log.info("%s", notice)
        for warning in note_missing_faces(scored.outcomes, video_set.nouns):
            log.warning("%s", warning)
        return replace(scored, notices=notices)

    def run(
        self, requests: Sequence[Request], beside: Mapping[Sink[Any], VideoSet] | None = None
    ) -> list[Scored]:
        """Score what the store lacks, and return each request's results.

        The sinks `beside` are the caller's, and are filled in the same decode.
        """
        with (
            hold_lock(self.folder, "working"),
            open_store(self.folder) as store,
            self.execution.machines() as machines,
        ):
            precision = self.execution.precision_on(machines.device)
            recipes = {
                name: recipe.at(precision).hashed(store.hash_file)
                for name, recipe in self.recipes.items()
            }
            sinks: dict[Sink[Any], HashedSet] = {}
            parts = []
            for video_set, condition in requests:
                videos = HashedSet.read(video_set, store)
                drop_outdated(store, {**recipes, "": MEASURING_RECIPE}, condition, videos.paths)
                drop_sound_read_as_video(store, recipes.values(), videos.paths)
                scores = self._make_score_sinks(store, recipes, videos, condition)
                is_measured = self.measure and not video_set.is_of_sound
                values = MeasurementSink(store, condition) if is_measured else None
                sinks |= {sink: videos for sink in (*scores.values(), values) if sink}
                parts.append((videos, scores, values))
            sinks |= {sink: HashedSet.read(each, store) for sink, each in (beside or {}).items()}
            fill_sinks(sinks, store, machines, self.execution.timeout)
        results = []
        for videos, scores, values in parts:
            outcomes = _list_outcomes(videos, {name: scores[name] for name in recipes})
            measured = values.results(videos.in_order) if values else None
            results.append(Scored(videos.video_set, recipes, outcomes, measured, videos.hashes))
        _warn_of_failures(results)
        return results

    def _make_score_sinks(
        self,
        store: Store,
        recipes: Mapping[str, Recipe],
        videos: HashedSet,
        condition: Condition | None,
    ) -> dict[str, Sink[list[Outcome]]]:
        remote = self.services.make_sinks(store, recipes, videos, condition, self.rescore)
        local = {name: recipe for name, recipe in recipes.items() if name not in remote}

        # At the first new score, so that detectors which cannot start delete nothing. From then on
        # a rescoring that is interrupted goes on in the next run, and mixes no old scores in.
        @cache
        def delete_old_scores() -> None:
            if self.rescore and condition is None:
                store.delete_scores((recipe.key for recipe in local.values()), videos.paths)

        return remote | {
            name: ScoreSink(
                store, recipe, condition, rescore=self.rescore, before_storing=delete_old_scores
            )
            for name, recipe in local.items()
        }


def _list_outcomes(
    videos: HashedSet, sinks: Mapping[str, Sink[list[Outcome]]]
) -> dict[str, list[Outcome]]:
    are_sound = [is_sound(videos.video_set.path(name)) for name in videos.video_set.videos["video"]]
    return {
        name: [
            outcome.for_sound() if is_of_sound else outcome
            for outcome, is_of_sound in zip(sink.results(videos.in_order), are_sound, strict=True)
        ]
        for name, sink in sinks.items()
    }


def measure_set(video_set: VideoSet, execution: Execution, folder: Path) -> pd.DataFrame:
    """Measure a set without any detector, and return its rows with their measurements."""
    video_set.require_pictures("Measuring", "An audit of them goes without measurements.")
    announce_set(video_set)
    (scored,) = Scoring({}, execution, folder, measure=True).run([(video_set, None)])
    if scored.measured is not None and scored.measured.isna().all(axis=None):
        first = video_set.videos["video"].iloc[0]
        raise InputError(f"No video could be measured, such as {first}. Check that it plays.")
    return scored.described


def _warn_of_failures(results: Sequence[Scored]) -> None:
    examples: dict[str, tuple[str, str]] = {}
    for scored in results:
        for name, outcomes in scored.outcomes.items():
            for video, outcome in zip(scored.video_set.videos["video"], outcomes, strict=True):
                if outcome.status is Status.ERROR:
                    examples.setdefault(name, (video, outcome.detail))
    for name, example in examples.items():
        items = results[0].video_set.nouns.items
        log.warning("%s failed on some %s, such as %s: %s", name, items, *example)
