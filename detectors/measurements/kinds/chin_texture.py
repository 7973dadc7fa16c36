"""The fine detail on the chin, which goes with beards and stubble."""

from __future__ import annotations

from typing import TYPE_CHECKING

from detectors.measurements.measurement import Measurement

if TYPE_CHECKING:
    from detectors.measurements.clip import Clip


def chin_texture(clip: Clip) -> float:
    return clip.median_of_faces(lambda portrait: portrait.texture([portrait.chin]))


MEASUREMENT = Measurement(
    of=chin_texture,
    title="chin texture",
    unit="L*",
    less="less texture on the chin",
    more="more texture on the chin",
    is_skewed=True,
    of_skin=True,
    altered_by_forgery=True,
    # No edit tests it: smoothing shaves no beard, and it fades out over the chin.
)
