"""Writing a degraded copy of a video."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import numpy as np

from detectors.video.conditions import GENTLE_CRF, Condition
from detectors.video.decode import Pixels, probe, read_frames
from detectors.video.encode import write_clip
from detectors.video.resizing import resize


def degrade(source: Path, condition: Condition, target: Path) -> None:
    video = probe(source)
    own = Fraction(video.fps or 25).limit_denominator(1001)
    fps = min(own, Fraction(condition.fps or own).limit_denominator(1001))
    dimmed = (np.arange(256) * (condition.brightness or 1)).round().astype(np.uint8)

    def kept(number: int) -> bool:
        return number * fps // own != (number - 1) * fps // own

    def frames() -> Iterator[Pixels]:
        size = None
        for _, pixels in read_frames(video, kept):
            # H.264 needs even sides, and one size throughout.
            size = size or [
                max(int(side * (condition.scale or 1)) // 2 * 2, 2) for side in pixels.shape[1::-1]
            ]
            yield dimmed[resize(pixels, *size)]

    write_clip(
        target, frames(), fps=fps, crf=GENTLE_CRF if condition.crf is None else condition.crf
    )
