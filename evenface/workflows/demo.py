"""Make a small video set and a workspace for it, then run the audit as a user would."""

from __future__ import annotations

import logging
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from audit.inputs.policy import Policy
from detectors.builtin.catalogue import recipe_for
from detectors.builtin.tinynet import model as tinynet
from detectors.external.declarations import NamedDeclaration
from detectors.faces.mtcnn import Mtcnn
from detectors.nn import training
from detectors.nn.device import choose_device
from detectors.system.progress import track
from detectors.system.threads import parallel_map
from evenface.arguments import PathLike
from evenface.demo_set.portraits import draw_people, read_photographed_people
from evenface.demo_set.production import produce_clips
from evenface.errors import InputError, as_input_errors
from evenface.readers.sets.video_set import MANIFEST, describe_videos
from evenface.workflows.run import run
from evenface.workspace.config import Config, make_relative
from evenface.workspace.layout import CONFIG, DEMO_MARKER, DEMO_VIDEOS, DEMO_WEIGHTS, PEOPLE, SCORES
from evenface.workspace.locks import hold_lock
from evenface.workspace.owned import Content, OwnedFolder
from evenface.workspace.tables import as_csv
from evenface.workspace.templates import render_toml

log = logging.getLogger("evenface")

SEED = 0
TRAINING_STEPS = 60


@as_input_errors()
def demo(
    *,
    portraits: PathLike | None = None,
    detector: str | None = None,
    weights: PathLike | None = None,
    out: PathLike = "evenface-demo",
) -> pd.DataFrame:
    """Make a small video set and a workspace for it, and run the audit.

    Parameters
    ----------
    portraits : path, optional
        A table of photographs, with `image`, `person` and a column for each attribute. By default
        the faces are synthetic drawings.
    detector : str, optional
        A built-in detector to audit. By default a small one is trained on some of the people.
    weights : path, optional
        A weight file or folder. By default the published weights are downloaded.
    out : path
        A new or empty folder, or an earlier demo's.

    Returns
    -------
    DataFrame
        The rows of `results.csv`, one for each comparison.

    Examples
    --------
    >>> results = evenface.demo(out="evenface-demo")  # doctest: +SKIP
    """
    folder = Path(out)
    rng = np.random.default_rng(SEED)
    device = choose_device("auto")
    workspace = OwnedFolder(folder, [portraits, weights])
    videos = OwnedFolder(folder / DEMO_VIDEOS, [portraits, weights])
    _require_room(workspace, videos, trains=detector is None)
    audited = _declare_detector(detector, weights, folder, device)
    if portraits is None:
        demo_people = draw_people(rng)
    else:
        demo_people = read_photographed_people(Path(portraits), rng, for_training=detector is None)

    config = Config(
        title=demo_people.title,
        about=demo_people.about,
        videos=Path(DEMO_VIDEOS),
        people=Path(PEOPLE),
        detectors={detector or "tinynet": audited},
        probes=portraits is None,
        policy=Policy(
            attributes=demo_people.attributes, trained_on_train=() if detector else ("tinynet",)
        ),
    )
    with hold_lock(folder, "working"), videos.scratch() as scratch:
        (folder / DEMO_MARKER).touch()
        log.info("Making clips of %d people in %s.", len(demo_people.subjects), videos.path)
        manifest = produce_clips(demo_people, scratch, Mtcnn(device, min_face=40), rng)
        people = pd.DataFrame({"person": s.person, **s.labels} for s in demo_people.subjects)
        settings: dict[str, Content] = {
            PEOPLE: as_csv(people),
            CONFIG: render_toml(
                CONFIG, config=config, found=describe_videos(manifest), medium="video"
            ),
        }
        if detector is None:
            model = _train_detector(manifest[manifest["split"] == "train"], scratch, device)
            settings[DEMO_WEIGHTS] = partial(training.save, model)
        clips = {name: (scratch / name).replace for name in manifest["video"]}
        videos.write(
            {**clips, MANIFEST: as_csv(manifest)}, remove=videos.listed(), showing_faces=clips
        )
        workspace.write(settings)
    return run(folder)


def _require_room(workspace: OwnedFolder, videos: OwnedFolder, *, trains: bool) -> None:
    """Refuse a folder unless all that the demo would replace in it is an earlier demo's."""
    folder = workspace.path
    occupied = folder.is_file() or any(folder.glob("[!.]*"))
    if occupied and not (folder / DEMO_MARKER).exists():
        raise InputError(f"{folder} holds other files. Choose a new or empty folder with --out.")
    workspace.require_replaceable([CONFIG, PEOPLE, SCORES, *([DEMO_WEIGHTS] if trains else [])])
    videos.require_replaceable([MANIFEST, *videos.listed()])


def _declare_detector(
    name: str | None, weights: PathLike | None, folder: Path, device: torch.device
) -> NamedDeclaration:
    if name is None:
        if weights is not None:
            raise InputError("--weights needs --detector, to say whose weights they are.")
        return NamedDeclaration(weights=Path(DEMO_WEIGHTS))
    path = None if weights is None else Path(weights)
    recipe_for(name, path).build(device)  # Wrong weights must show before the clips are made.
    return NamedDeclaration(weights=path and make_relative(path, folder))


def _train_detector(videos: pd.DataFrame, folder: Path, device: torch.device) -> torch.nn.Module:
    log.info("Training a small detector on %d clips.", len(videos))
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(SEED)
        detector = tinynet.TinyNet(tinynet.untrained_model(), device)
    paths = [folder / video for video in videos["video"]]
    found = parallel_map(detector.training_crops, paths)
    crops = list(track(found, len(paths), "Cutting faces"))
    fake = videos["label"] == "fake"
    if fake[[len(each) > 0 for each in crops]].nunique() < 2:
        raise InputError("Training needs faces from both real and fake videos. Add more people.")
    # All in one cell: each video counts alike, so a small group counts for little.
    examples = training.Examples(crops, fake.to_numpy(), np.zeros(len(paths), dtype=np.int64))
    trainable = detector.trainable()
    trainable.model.train()
    training.fit(trainable, examples, steps=TRAINING_STEPS)
    return trainable.model
