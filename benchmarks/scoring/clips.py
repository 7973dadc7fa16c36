"""Clips like the DFDC's: 1080p, 30 frames a second, H.264 High with B-frames."""

from __future__ import annotations

import math
from collections.abc import Iterator
from pathlib import Path

import av
import cv2
import numpy as np

from detectors.video.decode import Pixels
from detectors.video.pictures import read_still
from detectors.video.resizing import resize

WIDTH = 1920
HEIGHT = 1080
FPS = 30
FRAMES = 300


def dfdc_like(portrait: Path, folder: Path, frames: int = FRAMES) -> Path:
    """Made once, and then found in `folder`."""
    path = folder / f"{portrait.stem}-{frames}.mp4"
    if path.exists():
        return path
    folder.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    with av.open(str(partial), "w", format="mp4") as container:
        options = {"profile": "high", "preset": "veryfast", "bf": "3"}
        stream = container.add_stream("libx264", rate=FPS, options=options)
        codec = stream.codec_context
        codec.width = WIDTH
        codec.height = HEIGHT
        codec.pix_fmt = "yuv420p"
        codec.bit_rate, codec.thread_type = 3_500_000, "AUTO"  # 4.4 MB, the DFDC's mean.
        for pixels in _filmed(read_still(portrait), frames):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, format="rgb24")))
        container.mux(stream.encode())
    return partial.rename(path)


def _filmed(portrait: Pixels, frames: int) -> Iterator[Pixels]:
    """The person sways before a mottled wall, and the sensor adds noise."""
    rng = np.random.default_rng(0)
    wall = resize(rng.integers(90, 170, (54, 96, 3), dtype=np.uint8), WIDTH, HEIGHT)
    person = resize(portrait, 640, 640)
    noise = rng.integers(0, 7, (HEIGHT + 64, WIDTH, 3), dtype=np.uint8)
    for number in range(frames):
        scene = wall.copy()
        shift = rng.integers(64)
        left = 640 + round(60 * math.sin(number / 25))
        top = 240 + round(20 * math.cos(number / 17))
        scene[top : top + 640, left : left + 640] = person
        yield np.asarray(cv2.add(scene, noise[shift : shift + HEIGHT]), dtype=np.uint8)
