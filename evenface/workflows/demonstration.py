"""Make a small video set and a workspace for it, then run the audit as a user would."""

from __future__ import annotations

import logging
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from audit.files import replacing, write_csv
from audit.policy import Policy
from detectors import tinynet, training
from detectors.catalogue import recipe_for
from detectors.device import choose_device
from detectors.faces.mtcnn import Mtcnn
from detectors.outside.declarations import Named
from detectors.threads import side_by_side
from evenface.demo_set.drawn import drawn_troupe
from evenface.demo_set.photographs import photographed_troupe
from evenface.demo_set.production import people_table, produce
from evenface.errors import InputError, as_input_errors
from evenface.progress import tracked
from evenface.readers.video_set import MANIFEST
from evenface.workflows.purging import DEMO_MARKER
from evenface.workflows.scoring import PathLike
from evenface.workflows.workspace import PEOPLE, describe, relative_path, run
from evenface.workspace.config import Config
from evenface.workspace.templates import write_config

log = logging.getLogger("evenface")

SEED = 0
TRAINING_STEPS = 60
VIDEOS, WEIGHTS = Path("videos"), Path("tinynet.pt")


@as_input_errors()
def demo(
    *,
    portraits: PathLike | None = None,
    detector: str | None = None,
    weights: PathLike | None = None,
    out: PathLike = "evenface-demo",
) -> pd.DataFrame:
    """Make a workspace in `out` and run it. Return the rows of `results.csv`.

    The people are drawn, unless `portraits` names a table of photographs. A small detector is
    trained on some of them, unless `detector` names another.
    """
    folder, rng, device = Path(out), np.random.default_rng(SEED), choose_device("auto")
    _check_folder(folder)
    audited = _detector_config(detector, weights, folder, device)
    if portraits is None:
        troupe = drawn_troupe(rng)
    else:
        troupe = photographed_troupe(Path(portraits), rng, for_training=detector is None)

    folder.mkdir(parents=True, exist_ok=True)
    (folder / DEMO_MARKER).touch()
    shutil.rmtree(folder / VIDEOS, ignore_errors=True)
    (folder / VIDEOS).mkdir()
    (folder / VIDEOS / DEMO_MARKER).touch()
    log.info("Making clips of %d people in %s.", len(troupe.subjects), folder / VIDEOS)
    manifest = produce(troupe, folder / VIDEOS, Mtcnn(device, min_face=40), rng)
    write_csv(folder / VIDEOS / MANIFEST, manifest)
    write_csv(folder / PEOPLE, people_table(troupe))
    if detector is None:
        _train(manifest[manifest["split"] == "train"], folder, device)

    config = Config(
        title=troupe.title,
        about=troupe.about,
        videos=VIDEOS,
        people=Path(PEOPLE),
        detectors={detector or "tinynet": audited},
        policy=Policy(
            attributes=troupe.attributes, trained_on_train=() if detector else ("tinynet",)
        ),
    )
    write_config(folder, config, describe(manifest))
    return run(folder)


def _check_folder(folder: Path) -> None:
    """The demo replaces its own clips and settings, and nobody else's."""
    if (
        folder.exists()
        and not (folder / DEMO_MARKER).exists()
        and (folder.is_file() or any(folder.iterdir()))
    ):
        raise InputError(f"{folder} holds other files. Choose a new or empty folder with --out.")


def _detector_config(
    name: str | None, weights: PathLike | None, folder: Path, device: torch.device
) -> Named:
    if name is None:
        if weights is not None:
            raise InputError("--weights needs --detector, to say whose weights they are.")
        return Named(weights=WEIGHTS)
    path = None if weights is None else Path(weights)
    recipe_for(name, path).build(device)  # Wrong weights must show before the clips are made.
    return Named(weights=path and relative_path(path, folder))


def _train(videos: pd.DataFrame, folder: Path, device: torch.device) -> None:
    log.info("Training a small detector on %d clips.", len(videos))
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(SEED)
        detector = tinynet.TinyNet(tinynet.untrained_model(), device)
    paths = [folder / VIDEOS / video for video in videos["video"]]
    found = side_by_side(partial(training.crops_of, detector), paths)
    crops, fake = list(tracked(found, len(paths), "Cutting faces")), videos["label"] == "fake"
    if fake[[len(each) > 0 for each in crops]].nunique() < 2:
        raise InputError("Training needs faces from both real and fake videos. Add more people.")
    # All in one cell: each video counts alike, so a small group counts for little.
    examples = training.Examples(crops, fake.to_numpy(), np.zeros(len(paths), dtype=np.int64))
    trainable = detector.trainable()
    trainable.model.train()
    training.fit(trainable, examples, steps=TRAINING_STEPS)
    with replacing(folder / WEIGHTS) as unfinished:
        training.save(trainable.model, unfinished)
