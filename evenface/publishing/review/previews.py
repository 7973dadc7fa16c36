"""A clip as a browser can show it: a poster, and a copy of its opening. Neither needs torch."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

import av
from PIL import Image

from detectors.errors import UnreadableVideo
from detectors.video.decode import open_video, probe
from detectors.video.encode import write_clip
from detectors.video.formats import is_sound
from detectors.video.sound import write_opening
from labeling.display import read_displayed_frames, read_opening_frames
from labeling.files import FPS

POSTER_SIDE = 480
PREVIEW_SECONDS = 10


def is_playable(path: Path) -> bool:
    with suppress(UnreadableVideo, av.FFmpegError), open_video(path) as (container, stream):
        codec = stream.codec_context
        is_mp4 = container.format.name.startswith("mov") and path.suffix.lower() == ".mp4"
        return is_mp4 and codec.name == "h264" and codec.pix_fmt in ("yuv420p", "yuvj420p")
    return False


def write_preview(path: Path, target: Path) -> None:
    """Write the opening of a video or a sound file, as every browser plays it."""
    if is_sound(path):
        write_opening(path, target, seconds=PREVIEW_SECONDS)
    else:
        write_clip(target, read_opening_frames(probe(path), PREVIEW_SECONDS), fps=FPS, crf=24)


def write_poster(path: Path, target: Path) -> None:
    _, pixels = next(read_displayed_frames(probe(path), lambda number: True, POSTER_SIDE))
    poster = Image.fromarray(pixels)
    poster.thumbnail((POSTER_SIDE, POSTER_SIDE))
    poster.save(target, quality=80)
