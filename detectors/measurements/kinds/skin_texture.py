"""The fine detail on the cheeks."""

from __future__ import annotations

from typing import TYPE_CHECKING

from detectors.measurements.measurement import Measurement

if TYPE_CHECKING:
    from detectors.measurements.clip import Clip


def skin_texture(clip: Clip) -> float:
    return clip.median_of_faces(lambda portrait: portrait.texture(portrait.cheeks))


MEASUREMENT = Measurement(
    of=skin_texture,
    title="skin texture",
    unit="L*",
    less="less skin texture",
    more="more skin texture",
    is_skewed=True,
    of_skin=True,
    altered_by_forgery=True,
    edited_by="smooth",
)
