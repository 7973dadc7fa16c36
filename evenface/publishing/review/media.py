"""What the review page shows of a video: a clip that browsers play, a poster, and crops.

The crops are those that a detector scores if that is known, and otherwise plain faces. A sound
file has only a clip.
"""

from __future__ import annotations

import hashlib
import logging
import shutil
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import av
import numpy as np
import torch
from PIL import Image

from audit.record.schema import Record
from detectors.base import CutsCrops, Detector, evenly_spaced
from detectors.builtin.catalogue import BUILT_IN
from detectors.errors import DetectorError, UnreadableVideo
from detectors.external.classifier import build_cropper
from detectors.external.declarations import ClassifierDeclaration, NamedDeclaration
from detectors.faces.face import FaceFinder, square_crop
from detectors.nn.device import choose_device
from detectors.recipe import Recipe
from detectors.video.decode import Pixels, open_video, probe, read_frames
from detectors.video.encode import write_clip
from detectors.video.formats import is_sound, is_still
from detectors.video.resizing import resize
from detectors.video.sound import write_opening
from evenface.workspace.config import Config
from labeling.display import read_displayed_frames
from labeling.form import FPS
from labeling.media import make_face_finder, read_opening_frames

CROPS = 4
CROP_SIDE = 192
POSTER_SIDE = 480
PREVIEW_SECONDS = 10
LARGEST_COPIED = 2_000_000
"""A file up to this size is shown as it is, if browsers play it. Any other is encoded again."""


@dataclass(frozen=True)
class CropSource:
    """Where a detector's crops come from."""

    cut: Callable[[Path], list[Pixels]]
    key: str
    is_its_own: bool


@dataclass(frozen=True)
class Media:
    """The file names of one video's pictures. Each is None where the video did not give one."""

    poster: str | None
    clip: str | None
    is_original: bool
    crops: Mapping[str, str | None]
    """By detector."""

    @property
    def files(self) -> set[str]:
        return {name for name in (self.poster, self.clip, *self.crops.values()) if name}


@dataclass(frozen=True)
class MediaMaker:
    """Makes files in `scratch`, unless `kept` has them from an earlier page."""

    scratch: Path
    kept: set[str]
    sources: Mapping[str, CropSource]
    """By detector."""

    def make(self, path: Path, detectors: Sequence[str]) -> Media:
        stat = path.stat()
        code = _make_code(path.resolve(), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
        if is_sound(path):
            opening = partial(write_opening, path, seconds=PREVIEW_SECONDS)
            return Media(None, self._make_file(f"{code}.mp4", opening), False, {})
        poster = self._make_file(f"{code}.jpg", lambda target: _write_poster(path, target))
        if poster is None:
            return Media(None, None, False, {})
        is_original = stat.st_size <= LARGEST_COPIED and _is_playable(path)
        write = shutil.copyfile if is_original else _write_preview
        is_single = is_still(path) and probe(path).frames == 1
        clip = None if is_single else self._make_file(f"{code}.mp4", lambda to: write(path, to))
        crops = {name: self._make_crops(path, code, self.sources[name]) for name in detectors}
        return Media(poster, clip, is_original, crops)

    def _make_crops(self, path: Path, code: str, source: CropSource) -> str | None:
        name = f"{_make_code(code, source.key)}.jpg"
        return self._make_file(name, lambda target: _write_strip(source.cut(path), target))

    def _make_file(self, name: str, write: Callable[[Path], object]) -> str | None:
        target = self.scratch / name
        if name not in self.kept and not target.exists():
            try:
                write(target)
            except (UnreadableVideo, StopIteration):  # The frames that were wanted are damaged.
                target.unlink(missing_ok=True)
        return name if name in self.kept or target.exists() else None


def _make_code(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:20]


def _is_playable(path: Path) -> bool:
    with suppress(UnreadableVideo, av.FFmpegError), open_video(path) as (container, stream):
        codec = stream.codec_context
        is_mp4 = container.format.name.startswith("mov") and path.suffix.lower() == ".mp4"
        return is_mp4 and codec.name == "h264" and codec.pix_fmt in ("yuv420p", "yuvj420p")
    return False


def _write_preview(path: Path, target: Path) -> None:
    write_clip(target, read_opening_frames(probe(path), PREVIEW_SECONDS), fps=FPS, crf=24)


def _write_poster(path: Path, target: Path) -> None:
    _, pixels = next(read_displayed_frames(probe(path), lambda number: True, POSTER_SIDE))
    poster = Image.fromarray(pixels)
    poster.thumbnail((POSTER_SIDE, POSTER_SIDE))
    poster.save(target, quality=80)


def _write_strip(crops: Sequence[Pixels], target: Path) -> None:
    if crops:
        shown = crops[:: max(len(crops) // CROPS, 1)][:CROPS]
        tiles = [resize(c, round(c.shape[1] * CROP_SIDE / len(c)), CROP_SIDE) for c in shown]
        Image.fromarray(np.hstack(tiles)).save(target, quality=92)


log = logging.getLogger("evenface")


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
