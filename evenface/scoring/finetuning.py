"""Fine-tuning a run's detector on half of the people, and judging it on the other half."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from audit.follow_up.remedies import RemedyEvaluation
from audit.record.follow_ups import Remedy
from audit.text import make_file_stems
from detectors.base import CropDetector
from detectors.nn import training
from detectors.nn.device import choose_device
from detectors.nn.training import Trainable
from detectors.services.declaration import get_service
from detectors.system.progress import track
from detectors.system.threads import parallel_map
from evenface.errors import InputError
from evenface.scoring.loop import Scoring
from evenface.workspace.layout import FINETUNED, find_workspace
from evenface.workspace.locks import hold_lock
from evenface.workspace.opened import Workspace
from evenface.workspace.owned import OwnedFolder
from evenface.workspace.stored_run import Run

log = logging.getLogger("evenface")


def finetune_detector(
    run: Run, trial: RemedyEvaluation, losses: list[str], steps: int, learning_rate: float | None
) -> Iterator[Remedy]:
    """Fine-tune the detector with each loss, save its checkpoint, and yield it as a remedy."""
    name = trial.detector
    folder = find_workspace(run.folder)
    space = Workspace.open(folder) if folder else None
    if space is None or name not in space.config.detectors:
        raise InputError(
            f"Fine-tuning needs the videos and {name} itself. Use a run that `evenface run` made."
        )
    space.video_set.require_pictures("Fine-tuning", "Leave out --finetune.")
    stated = space.config.detectors[name]
    videos = trial.study.data.videos
    recipe = stated.recipes(name, space.folder)[name]
    audited = [file.sha256 for file in run.record.provenance.files_of(name)]
    if list(recipe.weight_hashes) != audited:
        raise InputError(f"The weights of {name} have changed since this run. Run the audit again.")
    checkpoints = OwnedFolder(space.folder / FINETUNED, space.inputs)
    safe_name = make_file_stems([name])[name]
    stem = f"{run.folder.name}-{safe_name}-{trial.grouping.name}".replace("/", "-")
    for loss in losses:
        place = checkpoints.path / f"{stem}-{loss}"
        inside = [f"{place.name}/{path.name}" for path in place.glob("*")]
        checkpoints.require_replaceable([f"{place.name}.pt", *inside])
    detector = None if get_service(recipe) else recipe.build(choose_device(space.config.device))
    if not isinstance(detector, CropDetector) or detector.trainable() is None:
        raise InputError(
            f"{name} cannot be fine-tuned. These can: timm and Hugging Face classifiers, mesonet, "
            "tinynet, and one checkpoint of selimsef."
        )
    paths = [space.video_set.path(video) for video in videos["video"].iloc[trial.fitted.rows]]
    crops = list(track(parallel_map(detector.training_crops, paths), len(paths), "Cutting faces"))
    fake = trial.fitted.fake
    if len(set(fake[[len(each) > 0 for each in crops]])) < 2:
        raise InputError(
            "Fine-tuning needs faces from both real and fake videos. Check the set's path."
        )
    examples = training.Examples(
        crops, fake, 2 * trial.grouping.codes["face"][trial.fitted.rows] + fake
    )
    judged = replace(
        space.video_set, videos=videos.iloc[trial.judged.rows].reset_index(drop=True), notices=()
    )
    for loss in losses:
        log.info("Fine-tuning with the %s loss, for %d steps.", loss, steps)
        trainable = detector.trainable()
        assert trainable is not None
        training.fit(
            trainable,
            examples,
            steps=steps,
            learning_rate=learning_rate,
            worst_cell=loss == "worst-group",
            seed=trial.study.policy.seed,
        )
        checkpoint = _save_checkpoint(trainable, checkpoints, f"{stem}-{loss}")
        recipes = stated.with_weights(checkpoint).recipes(name, space.folder)
        scores = Scoring(recipes, space.config, space.folder).score_set(judged).table["score"]
        remedy = Remedy(name=f"fine-tuned, {loss}", checkpoint=checkpoint.as_posix())
        yield trial.judge(remedy, scores.to_numpy(np.float64))


def _save_checkpoint(trainable: Trainable, folder: OwnedFolder, stem: str) -> Path:
    """Save a checkpoint, and return its path within the workspace."""
    if trainable.save_folder is None:
        folder.write({f"{stem}.pt": partial(training.save, trainable.model)})
        return Path(FINETUNED, f"{stem}.pt")
    with hold_lock(folder.path, "writing"), folder.scratch() as scratch:
        trainable.save_folder(scratch)
        folder.write({f"{stem}/{path.name}": path.replace for path in scratch.iterdir()})
    return Path(FINETUNED, stem)
