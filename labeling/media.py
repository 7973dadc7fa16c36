"""What a task shows of one person: a strip of face crops, and a short clip."""

from __future__ import annotations

import io
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, zip_longest
from pathlib import Path

from PIL import Image, ImageOps

from detectors.base import evenly_spaced
from detectors.errors import UnreadableVideo
from detectors.faces.face import FaceFinder, square_crop
from detectors.faces.mtcnn import STRICT_THRESHOLDS, Mtcnn
from detectors.nn.device import choose_device
from detectors.video.decode import Pixels, Video, probe
from detectors.video.encode import write_clip
from detectors.video.resizing import resize
from labeling.display import read_displayed_frames, read_opening_frames, shrink
from labeling.files import CLIP, FPS, STRIP, write_atomically
from labeling.subjects import make_code
from labeling.upgrades import can_keep_old_strip

TILES = 5
TILE = 256
MOST_VIDEOS = 12
"""How many of a person's videos are searched for a face."""
FRAMES_SEARCHED = 4
CLIP_SECONDS = 3

# Neutral, since a coloured surround shifts how skin is seen.
_GREY = (128, 128, 128)
_AS_DISPLAYED = b"as displayed"


@dataclass(frozen=True, eq=False)
class _Shot:
    video: Video
    pixels: Pixels
    clarity: float | None
    """How clear the face is, or None for a whole frame in which no face was found."""


def make_media(videos: Sequence[Path], finder: FaceFinder, folder: Path) -> bool:
    """Write the strip and the clip into `folder`. False if none of the videos can be read."""
    faces: list[list[_Shot]] = []
    whole_frames: list[list[_Shot]] = []
    for shots in islice(filter(None, (_take_shots(path, finder) for path in videos)), MOST_VIDEOS):
        clear = sorted((s for s in shots if s.clarity), key=lambda shot: -(shot.clarity or 0))
        (faces if clear else whole_frames).append(clear or shots)
        if len(faces) == TILES:
            break
    # Each video's best comes before any video's second best.
    chosen = [shot for turn in zip_longest(*faces or whole_frames) for shot in turn if shot][:TILES]
    if not chosen:
        return False
    if moving := next((shot.video for shot in chosen if shot.video.frames > 1), None):
        with write_atomically(folder / CLIP) as partial:
            write_clip(partial, read_opening_frames(moving, CLIP_SECONDS), fps=FPS, crf=26)
    with write_atomically(folder / STRIP) as partial:
        strip = _compose_strip(chosen if faces else chosen[:3])
        strip.save(partial, "JPEG", quality=92, comment=_make_comment(videos))
    return True


def make_pair(videos: Sequence[Path], finder: FaceFinder, folder: Path) -> bool:
    """Write a strip with two faces from each of two videos. False if either shows none."""
    strip = Image.new("RGB", (TILES * TILE, TILE), _GREY)
    for left, path in zip((0, 3 * TILE), videos, strict=True):
        faces = [shot for shot in _take_shots(path, finder) if shot.clarity]
        if not faces:
            return False
        for place, shot in enumerate((faces[0], faces[-1])):
            strip.paste(Image.fromarray(shot.pixels), (left + place * TILE, 0))
    with write_atomically(folder / STRIP) as partial:
        strip.save(partial, "JPEG", quality=92)
    return True


def is_current(videos: Sequence[Path], folder: Path) -> bool:
    """Whether the folder has a strip that need not be made again."""
    if (comment := _read_comment(folder)) is None:
        return False
    return comment.startswith(_AS_DISPLAYED) or can_keep_old_strip(videos[:MOST_VIDEOS])


def is_made_of(videos: Sequence[Path], folder: Path) -> bool:
    return _read_comment(folder) == _make_comment(videos)


def make_thumbnail(videos: Sequence[Path]) -> bytes | None:
    """Make a small JPEG of the first face that is found."""
    shots = (
        shot for path in videos[:MOST_VIDEOS] for shot in _take_shots(path, make_face_finder())
    )
    if (shot := next((shot for shot in shots if shot.clarity), None)) is None:
        return None
    jpeg = io.BytesIO()
    Image.fromarray(resize(shot.pixels, 112, 112)).save(jpeg, "JPEG")
    return jpeg.getvalue()


def make_face_finder(device: str = "auto") -> FaceFinder:
    return Mtcnn(choose_device(device), STRICT_THRESHOLDS, min_face=30)


def _make_comment(videos: Sequence[Path]) -> bytes:
    names = "/".join(video.name for video in videos[:MOST_VIDEOS])
    return _AS_DISPLAYED + f" {make_code(names)}".encode()


def _read_comment(folder: Path) -> bytes | None:
    try:
        with Image.open(folder / STRIP) as strip:
            return bytes(strip.info.get("comment", b""))
    except OSError:
        return None


def _take_shots(path: Path, finder: FaceFinder) -> list[_Shot]:
    shots = []
    with suppress(UnreadableVideo):
        video = probe(path)
        wanted = evenly_spaced(FRAMES_SEARCHED, video.frames)
        for _, pixels in read_displayed_frames(video, wanted.__contains__):
            if found := finder.find(pixels):
                face = found[0]
                clarity = face.confidence**8 * min(face.box[2] - face.box[0], TILE)
                shots.append(_Shot(video, square_crop(pixels, face, scale=1.5, size=TILE), clarity))
            else:
                shots.append(_Shot(video, shrink(pixels), None))
    return shots


def _compose_strip(shots: list[_Shot]) -> Image.Image:
    """Put crops side by side, in a strip of fixed size so that the form does not jump about."""
    strip = Image.new("RGB", (TILES * TILE, TILE), _GREY)
    width = TILE if shots[0].clarity else strip.width // 3
    for place, shot in enumerate(shots):
        tile = ImageOps.pad(Image.fromarray(shot.pixels), (width, TILE), color=_GREY)
        strip.paste(tile, ((strip.width - width * len(shots)) // 2 + place * width, 0))
    return strip
