"""Checking a machine, its detectors' checkpoints, and its GPU's scores against its CPU's."""

from __future__ import annotations

import importlib.util
import logging
import platform
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from detectors.services.declaration import get_service
from detectors.system.extras import write_install_command
from detectors.system.gpus import Gpus, find_gpus
from detectors.system.threads import usable_cores
from detectors.video.encode import write_clip
from evenface.arguments import PathLike, as_list
from evenface.demo_set.portraits import SKIN, draw_portrait
from evenface.demo_set.production import film
from evenface.errors import InputError, as_input_errors
from evenface.readers.sets.video_set import read_video_set, sample_videos
from evenface.scoring.timing import compare_devices
from evenface.workspace.config import find_recipes, read_config, read_declarations, require_fit
from evenface.workspace.layout import is_workspace

log = logging.getLogger("evenface")

EXTRAS = {
    "labeling": "label_studio_sdk",
    "ray": "ray",
    "spark": "pyspark",
    "huggingface": "transformers",
}
TOLERANCES = {"float32": 1e-4, "float16": 1e-2}
"""How far a GPU's score may lie from the CPU's."""


@dataclass(frozen=True, eq=False)
class Checkup:
    """What `doctor` found out about this machine and the detectors."""

    machine: dict[str, str]
    """The versions, cores, GPUs and extras, each under the name that the command prints."""
    trials: pd.DataFrame
    """A row for each detector, device and precision. It has the clips `scored`, the `seconds` for
    a clip, the largest `difference` from the CPU's scores, and whether every clip got the
    `same_status` as on the CPU."""


@as_input_errors()
def doctor(
    workspace: PathLike = ".",
    *,
    detector: str | Iterable[str] = (),
    weights: PathLike | None = None,
    videos: PathLike | None = None,
    clips: int = 3,
) -> Checkup:
    """Check this machine, and score a few clips on its CPU and on its GPU. Nothing is stored.

    Parameters
    ----------
    workspace : path
        The folder that holds `audit.toml`.
    detector : str or list of str
        The detectors to load. By default they are the workspace's.
    weights : path, optional
        A weight file or folder. By default the published weights are downloaded.
    videos : path, optional
        Where to take clips from. By default it is the workspace's set, or else clips of synthetic
        faces.
    clips : int
        How many clips to score.

    Returns
    -------
    Checkup
        The state of the `machine`, and the `trials` of each detector.

    Examples
    --------
    >>> evenface.doctor("workspace", clips=1).trials["scored"].tolist()[0]
    1
    """
    if clips < 1:
        raise InputError(f"{clips} clips are none. Ask for at least 1.")
    folder = Path(workspace)
    declared = read_declarations(folder)[0]
    names = as_list(detector) or list(declared)
    video_set = None if videos is None else read_video_set(videos)
    if video_set is None and is_workspace(folder) and names:
        video_set = read_config(folder)[0].read_video_set(folder)
    if video_set:
        require_fit(video_set, names, declared)
    recipes = find_recipes(names, weights, folder)
    for name in [name for name, recipe in recipes.items() if get_service(recipe)]:
        del recipes[name]
        log.info("%s is a service, and is not called. To try it: evenface run --sample 2", name)
    gpus = find_gpus()
    with tempfile.TemporaryDirectory() as scratch:
        if video_set is None:
            paths = _draw_clips(Path(scratch), clips)
        else:
            some = sample_videos(video_set, clips)
            paths = [some.path(video).absolute() for video in some.videos["video"]]
        rows = [
            {"detector": name, **row}
            for name, recipe in recipes.items()
            for row in compare_devices(recipe, paths, gpus)
        ]
    columns = ["device", "precision", "scored", "seconds", "difference", "same_status", "problem"]
    trials = pd.DataFrame(rows, columns=["detector", *columns])
    _warn_of_disagreement(trials)
    return Checkup(_describe_machine(gpus), trials)


def _warn_of_disagreement(trials: pd.DataFrame) -> None:
    for trial in trials.to_dict("records"):
        precision = trial["precision"]
        if trial["difference"] > TOLERANCES[precision] or not trial["same_status"]:
            log.warning(
                "%s scores differently on the GPU in %s than on the CPU. Set %s in audit.toml.",
                trial["detector"],
                precision,
                'precision = "float32"' if precision == "float16" else 'device = "cpu"',
            )


def _describe_machine(gpus: Gpus) -> dict[str, str]:
    cuda = f"for CUDA {torch.version.cuda}" if torch.version.cuda else "without CUDA"
    found = {
        "python": platform.python_version(),
        "torch": f"{torch.__version__}, built {cuda}",
        "cores": str(usable_cores()),
        "GPUs": ", ".join(gpus.usable.values()) or "none that torch can use",
        **({"unusable GPUs": " ".join(gpus.problems)} if gpus.problems else {}),
    }
    for extra, module in EXTRAS.items():
        present = importlib.util.find_spec(module) is not None
        found[f"extra {extra}"] = "installed" if present else write_install_command(extra)
    return found


def _draw_clips(folder: Path, count: int) -> list[Path]:
    rng = np.random.default_rng(0)
    paths = [folder / f"{number}.mp4" for number in range(count)]
    for number, path in enumerate(paths):
        write_clip(path, film(draw_portrait(list(SKIN)[number % len(SKIN)], rng), rng))
    return paths
