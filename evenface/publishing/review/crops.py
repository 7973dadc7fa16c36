"""A clip's crops: those that a detector scores if that is known, and otherwise plain faces."""

from __future__ import annotations

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from audit.record.schema import Record
from detectors.base import CutsCrops, Detector, evenly_spaced
from detectors.builtin.catalogue import BUILT_IN
from detectors.errors import DetectorError
from detectors.external.classifier import build_cropper
from detectors.external.declarations import ClassifierDeclaration, NamedDeclaration
from detectors.faces.face import FaceFinder, square_crop
from detectors.nn.device import choose_device
from detectors.recipe import Recipe
from detectors.video.decode import Pixels, probe, read_frames
from detectors.video.resizing import resize
from evenface.workspace.config import Config
from labeling.media import make_face_finder

log = logging.getLogger("evenface")

CROPS = 4
CROP_SIDE = 192


@dataclass(frozen=True)
class CropSource:
    """Where a detector's crops come from."""

    cut: Callable[[Path], list[Pixels]]
    key: str
    is_its_own: bool

    def write_strip(self, path: Path, target: Path) -> None:
        """Write a few of a video's crops side by side. Without any, nothing is written."""
        if crops := self.cut(path):
            shown = crops[:: max(len(crops) // CROPS, 1)][:CROPS]
            tiles = [resize(c, round(c.shape[1] * CROP_SIDE / len(c)), CROP_SIDE) for c in shown]
            Image.fromarray(np.hstack(tiles)).save(target, quality=92)


def find_crop_sources(record: Record, config: Config | None, folder: Path) -> dict[str, CropSource]:
    """Find each detector's crops. `config` and `folder` are the workspace's, if there is one."""
    device = config.device if config else "auto"
    ours = CropSource(partial(_crop_faces, make_face_finder(device)), "faces", is_its_own=False)
    sources = dict.fromkeys(record.detector_names, ours)
    for name, stated in config.detectors.items() if config else ():
        # The other kinds read the file themselves, and loading one may start a program.
        if not isinstance(stated, NamedDeclaration | ClassifierDeclaration):
            continue
        try:
            for audited, recipe in stated.recipes(name, folder).items():
                hashes = tuple(file.sha256 for file in record.provenance.files_of(audited))
                if audited in sources and hashes == recipe.weight_hashes:
                    detector = _load_cropper(recipe, choose_device(device))
                    if isinstance(detector, CutsCrops):
                        cut = partial(detector.sample_crops, count=CROPS)
                        sources[audited] = CropSource(cut, recipe.key, is_its_own=True)
        except DetectorError as error:
            log.warning("The crops of %s cannot be shown, so its faces are. %s", name, error)
    return sources


def _load_cropper(recipe: Recipe, device: torch.device) -> Detector | None:
    """Load what cuts a detector's crops. None of the workspace's own code runs."""
    if recipe.identity == ClassifierDeclaration.identity:
        return build_cropper(recipe, device)
    is_built_in = any(recipe.identity == spec.identity for spec in BUILT_IN.values())
    return recipe.build(device) if is_built_in else None


def _crop_faces(finder: FaceFinder, path: Path) -> list[Pixels]:
    video = probe(path)
    return [
        square_crop(pixels, face, scale=1.3, size=CROP_SIDE)
        for _, pixels in read_frames(video, evenly_spaced(CROPS, video.frames).__contains__)
        for face in finder.find(pixels)[:1]
    ]
