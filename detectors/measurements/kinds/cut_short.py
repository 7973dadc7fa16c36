"""The share of a clip's stated length that is missing, as after a broken download."""

from __future__ import annotations

from typing import TYPE_CHECKING

from detectors.measurements.measurement import Measurement

if TYPE_CHECKING:
    from detectors.measurements.clip import Clip


def cut_short(clip: Clip) -> float:
    return clip.packets.share_missing


MEASUREMENT = Measurement(
    of=cut_short,
    title="the share cut off",
    unit="of the length",
    less="less of their length missing",
    more="more of their length missing",
    flags="were cut short, so only a part was scored",
)
