"""Trials of detectors on a few videos on this machine, for `plan` and `doctor`. None is stored."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path

import pandas as pd

from audit.nouns import Nouns
from detectors.builtin.catalogue import spec_of
from detectors.builtin.spec import files_under
from detectors.declaration import Declaration
from detectors.errors import DetectorError, GpuFault
from detectors.external.declarations import (
    ClassifierDeclaration,
    FakeFinderDeclaration,
    NamedDeclaration,
)
from detectors.measurements.catalogue import MEASURING_RECIPE
from detectors.outcome import Status
from detectors.recipe import Recipe
from detectors.running.jobs import Job, Outcomes, Worker
from detectors.running.local import ThisMachine
from detectors.services.declaration import HttpDeclaration
from detectors.system.files import cache_folder
from detectors.system.gpus import Gpus
from detectors.system.progress import heartbeat
from evenface.arguments import PathLike
from evenface.errors import InputError
from evenface.readers.sets.video_set import VideoSet, order_for_sampling
from evenface.workspace.config import Execution, find_recipes, require_fit
from evenface.workspace.opened import Workspace

MOST_VIDEOS = 500
SECONDS = 5.0
"""After this time, no more videos are begun."""


@dataclass(frozen=True)
class Pace:
    """How fast this machine scores with some detectors."""

    detectors: tuple[str, ...]
    device: str
    videos_timed: int
    seconds_to_load: float
    seconds_a_video: float
    """With every core and GPU at work."""

    def seconds(self, videos: int) -> float:
        return self.seconds_to_load + videos * self.seconds_a_video


def time_detectors(
    space: Workspace | None, video_set: VideoSet, named: Sequence[str], weights: PathLike | None
) -> tuple[Pace | None, dict[str, str]]:
    """Time the named detectors, or else those that are ready to run.

    Also return why each of the others was left out.
    """
    declared = space.config.detectors if space else {}
    require_fit(video_set, named or declared, declared)
    untimed = {}
    for name in named or declared:
        stated = declared.get(name) or declared.get(name.partition(":")[0])
        if isinstance(stated, HttpDeclaration | FakeFinderDeclaration):
            untimed[name] = "it runs on a server."
        elif not named and not is_ready_to_run(name, declared[name]):
            untimed[name] = f"it needs a download or runs your own code; add --detector {name}."
    names = [name for name in named or declared if name not in untimed]
    if not names:
        return None, untimed
    try:
        recipes = find_recipes(names, weights, space.folder if space else Path())
        videos = video_set.videos["video"][order_for_sampling(video_set, 0).index[:MOST_VIDEOS]]
        paths = [path for path in map(video_set.path, videos) if path.exists()]
        execution = space.config if space else Execution()
        measure = (not space or space.config.measure) and not video_set.is_of_sound
        return _measure_pace(recipes, paths, execution, video_set.nouns, measure=measure), untimed
    except DetectorError as error:
        if named:
            raise
        # The rest of the plan holds all the same.
        return None, untimed | {", ".join(names): str(error)}


def is_ready_to_run(name: str, stated: Declaration) -> bool:
    """Say whether a detector runs with no download, no upload and no program of the user's."""
    kind = (stated.kind or name).partition(":")[0].lower()
    spec = spec_of(kind) if isinstance(stated, NamedDeclaration) else None
    if spec and not stated.weights:
        return 0 < len(spec.files) == len(files_under(cache_folder(kind), spec.files))
    if kind == "torch_export":  # Loading one can run code.
        return False
    return bool(stated.weights and (spec or isinstance(stated, ClassifierDeclaration)))


def _measure_pace(
    recipes: Mapping[str, Recipe],
    paths: Sequence[Path],
    execution: Execution,
    nouns: Nouns,
    *,
    measure: bool,
) -> Pace:
    if not paths:
        raise DetectorError("The files are missing. Check the set's path.")
    machine = ThisMachine(execution.device)
    wanted = [recipe.at(execution.precision_on(machine.device)) for recipe in recipes.values()]
    needed = tuple(
        {recipe.key: recipe for recipe in wanted + [MEASURING_RECIPE] * measure}.values()
    )
    jobs = [Job(path.absolute(), tuple(recipe.key for recipe in needed)) for path in paths]
    workers = machine.workers(needed, len(paths))
    # Workers on one processor slow each other, whereas one GPU stands for all.
    timed = workers if machine.device == "cpu" else workers[:1]
    shares = [jobs[number :: len(timed)] for number in range(len(timed))]
    with heartbeat(f"Timing a few {nouns.items}"), ThreadPoolExecutor(len(timed)) as threads:
        try:
            started = time.monotonic()
            list(threads.map(lambda worker: worker.start(), timed))
            loading = time.monotonic() - started
            timings = threads.map(partial(_time_jobs, timeout=execution.timeout), timed, shares)
            times = list(chain.from_iterable(timings))
        finally:
            for worker in timed:
                worker.stop()
    each = sum(times) / len(times) / sum(worker.spec.lanes for worker in workers)
    return Pace(tuple(recipes), machine.device, len(times), loading, each)


def _time_jobs(worker: Worker, jobs: Iterable[Job], timeout: float) -> list[float]:
    """Time videos while every lane is busy, as it is in a run."""
    started = time.monotonic()
    waiting = iter(jobs)
    running: dict[Future[Outcomes], float] = {}
    times: list[float] = []
    while True:
        room = worker.spec.lanes - len(running) if time.monotonic() - started < SECONDS else 0
        running |= {worker.submit(job): time.monotonic() for job in islice(waiting, room)}
        if not running:
            return times
        done, _ = wait(running, timeout, FIRST_COMPLETED)
        if not done or any(future.exception() for future in done):
            raise DetectorError("A detector hung or crashed. `evenface doctor` checks each.")
        for future in done:
            times.append(time.monotonic() - running.pop(future))
            for outcome in future.result().values():
                if outcome.status is Status.ERROR:
                    raise DetectorError(f"A detector failed: {outcome.detail}")


def compare_devices(recipe: Recipe, paths: list[Path], gpus: Gpus) -> Iterator[dict[str, object]]:
    """Score clips on the CPU, and on a GPU in each precision. Yield a row for each trial."""
    settings = [("cpu", recipe)]
    if gpus.usable:
        settings.append(("cuda", recipe))
        if recipe.supports_float16:
            settings.append(("cuda", recipe.at("float16")))
    on_cpu = None
    for device, each in settings:
        outcomes, seconds = _score_clips(each, device, paths)
        on_cpu = outcomes if on_cpu is None else on_cpu
        gaps = (outcomes["score"].astype(float) - on_cpu["score"].astype(float)).abs()
        yield {
            "device": device,
            "precision": each.precision,
            "scored": int(outcomes["score"].count()),
            "seconds": seconds,
            "difference": gaps.max(),
            "same_status": outcomes["status"].equals(on_cpu["status"]),
            "problem": next(filter(None, outcomes["detail"]), ""),
        }


def _score_clips(recipe: Recipe, device: str, paths: list[Path]) -> tuple[pd.DataFrame, float]:
    """Score clips, and give the seconds for each once the detector is loaded and warm."""
    # In a worker, since scoring changes torch's and OpenCV's settings for its whole process.
    worker = ThisMachine(device).workers((recipe,), len(paths))[0]
    jobs = [Job(path, (recipe.key,)) for path in paths]
    try:
        worker.start()
        worker.submit(jobs[0]).result()
        started = time.perf_counter()
        futures = [worker.submit(job) for job in jobs]
        outcomes = pd.DataFrame([vars(future.result()[recipe.key]) for future in futures])
        seconds = time.perf_counter() - started
    except GpuFault as error:
        raise InputError(f"{worker.spec.gpu_name} fails: {error}. Check nvidia-smi.") from error
    except ChildProcessError as error:
        raise InputError(
            f"The process that was scoring on {device} crashed. Check the free memory."
        ) from error
    finally:
        worker.stop()
    return outcomes, seconds / len(jobs)
