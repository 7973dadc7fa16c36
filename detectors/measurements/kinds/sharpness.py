"""The face's fine detail over its coarse detail, so that contrast cancels."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from detectors.measurements.measurement import Measurement

if TYPE_CHECKING:
    from detectors.measurements.clip import Clip, Portrait


def sharpness(clip: Clip) -> float:
    return clip.median_of_faces(_fine_over_coarse)


def _fine_over_coarse(portrait: Portrait) -> float:
    softened = portrait.blurred(1.5)
    fine = float((portrait.lightness - softened)[portrait.features].std())
    coarse = float((softened - portrait.blurred(5.0))[portrait.features].std())
    return fine / coarse if coarse else math.nan


MEASUREMENT = Measurement(
    of=sharpness,
    title="sharpness",
    unit="a ratio",
    less="blurrier faces",
    more="sharper faces",
    is_skewed=True,
    of_skin=True,  # Smooth skin lowers it, as poor focus does.
    altered_by_forgery=True,
    edited_by="blur",
)
