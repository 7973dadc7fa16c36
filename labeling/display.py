"""Frames as a screen shows them. Detectors get the stored pixels, but people must not.

Read as stored, HDR footage is pale and grey, and anamorphic footage is squeezed. Both change how a
person is perceived.
"""

from __future__ import annotations

import io
from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cache, partial
from itertools import chain, islice
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageCms

from detectors.errors import UnreadableVideo
from detectors.video.decode import (
    HLG,
    PQ,
    Pixels,
    Video,
    convert_by_tags,
    decode,
    open_video,
    read_frames,
)
from detectors.video.formats import is_of_pictures
from detectors.video.pictures import open_picture
from detectors.video.resizing import resize
from labeling.files import FPS

Light = NDArray[np.float32]
"""An image as height by width by linear RGB, where 1 is the white of paper."""

LONGEST_CONVERTED_SIDE = 1920
CLIP_SIDE = 640

# Primaries, numbered as in ITU-T H.273.
_BT709, _UNTAGGED, _BT2020, _DISPLAY_P3 = 1, 2, 9, 12
_TO_BT709 = {
    _BT2020: ((1.6605, -0.5876, -0.0728), (-0.1246, 1.1329, -0.0083), (-0.0182, -0.1006, 1.1187)),
    _DISPLAY_P3: ((1.2249, -0.2249, 0.0), (-0.0421, 1.0421, 0.0), (-0.0196, -0.0786, 1.0983)),
}
_BT2020_LUMINANCE = np.array((0.2627, 0.6780, 0.0593), np.float32)

_WHITE_NITS = 203  # HDR's reference white, by ITU-R BT.2408.
_HLG_PEAK_NITS = 1000
_GAMMA = 2.4
_KNEE = 0.8
"""Skin in ordinary light lies under this share of white, and keeps its brightness exactly."""
_WIDEST_PIXEL = 4
"""A ratio beyond this is a damaged header."""


def read_displayed_frames(
    video: Video, wanted: Callable[[int], bool], side: int = LONGEST_CONVERTED_SIDE
) -> Iterator[tuple[int, Pixels]]:
    """Yield the wanted frames in ordinary colours and with square pixels.

    Frames whose colours have to be converted are first shrunk to `side`, to save time.
    """
    if is_of_pictures(video.path):
        return (
            (n, _convert_to_srgb(pixels, video.path)) for n, pixels in read_frames(video, wanted)
        )
    with open_video(video.path) as (_, stream):
        aspect = _pixel_aspect(stream.sample_aspect_ratio)
    convert = partial(_convert_for_display, aspect=aspect, side=side)
    return ((number, frame.to_rgb(convert)) for number, frame in decode(video, wanted))


def is_stored_as_displayed(path: Path) -> bool:
    """Whether a file needs no conversion, going by its header."""
    with suppress(UnreadableVideo, OSError):
        if is_of_pictures(path):
            return _read_colour_profile(path) is None
        with open_video(path) as (_, stream):
            codec = stream.codec_context
            square = _pixel_aspect(stream.sample_aspect_ratio) == 1
            return square and _is_sdr_bt709(codec.color_trc, codec.color_primaries)
    return True


def _pixel_aspect(stated: Fraction | None) -> float:
    return float(stated) if stated and 1 / _WIDEST_PIXEL <= stated <= _WIDEST_PIXEL else 1.0


def _is_sdr_bt709(transfer: int, primaries: int) -> bool:
    return transfer not in (PQ, HLG) and primaries not in _TO_BT709


def _convert_for_display(frame: av.VideoFrame, aspect: float, side: int) -> Pixels:
    ordinary = _is_sdr_bt709(frame.color_trc, frame.color_primaries)
    pixels = convert_by_tags(frame) if ordinary else _tone_map(frame, side)
    if aspect == 1:
        return pixels
    height, width = pixels.shape[:2]
    return resize(pixels, max(1, round(width * aspect)), height)


def _tone_map(frame: av.VideoFrame, side: int) -> Pixels:
    """Convert a frame to BT.709. FFmpeg takes seconds to set that up, and dims or clips."""
    transfer, primaries = frame.color_trc, frame.color_primaries
    scale = min(1.0, side / max(frame.width, frame.height))
    width, height = (max(1, round(length * scale)) for length in (frame.width, frame.height))
    try:
        signal = frame.to_ndarray(width=width, height=height, format="rgb48le", threads=1)
    except av.FFmpegError:  # A matrix that FFmpeg cannot undo, such as ICtCp.
        return convert_by_tags(frame)
    light = _tabulate_linear_light(transfer)[signal.astype(np.uint16)]
    if transfer == HLG:  # Its signal is the scene's light, which a display raises to 1.2.
        light *= (light @ _BT2020_LUMINANCE)[..., None] ** 0.2 * (_HLG_PEAK_NITS / _WHITE_NITS)
    if matrix := _TO_BT709.get(_BT2020 if primaries == _UNTAGGED else primaries):
        light = np.maximum(light @ np.array(matrix, np.float32).T, 0)
    if transfer in (PQ, HLG):
        light = _roll_off_highlights(light)
    return np.asarray(np.minimum(light, 1) ** (1 / _GAMMA) * 255 + 0.5, dtype=np.uint8)


@cache
def _tabulate_linear_light(transfer: int) -> Light:
    """Tabulate the light that each 16-bit signal stands for, by ITU-R BT.2100."""
    signal = np.linspace(0, 1, 2**16)
    if transfer == PQ:
        power = signal ** (1 / 78.84375)
        share = np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)
        light = share ** (1 / 0.1593017578125) * 10_000 / _WHITE_NITS
    elif transfer == HLG:
        bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        light = np.where(signal <= 0.5, signal**2 / 3, bright)
    else:
        light = signal**_GAMMA
    return np.asarray(light, np.float32)


def _roll_off_highlights(light: Light) -> Light:
    """Bend all above the knee towards white. The channels are scaled alike, which keeps the hue."""
    brightest = np.maximum(light.max(axis=-1, keepdims=True), _KNEE)
    excess, room = brightest - _KNEE, 1 - _KNEE
    return np.asarray(light * (_KNEE + room * excess / (excess + room)) / brightest, np.float32)


def _read_colour_profile(path: Path) -> bytes | None:
    with open_picture(path) as image:
        profile: bytes | None = image.info.get("icc_profile")
    return profile


def _convert_to_srgb(pixels: Pixels, path: Path) -> Pixels:
    """Apply a still's colour profile. Phones write Display P3, which is dull when read as sRGB."""
    if profile := _read_colour_profile(path):
        with suppress(ImageCms.PyCMSError, OSError):  # It is damaged, or is for grey or CMYK.
            stated = ImageCms.ImageCmsProfile(io.BytesIO(profile))
            srgb = ImageCms.createProfile("sRGB")
            return np.array(ImageCms.profileToProfile(Image.fromarray(pixels), stated, srgb))
    return pixels


def read_opening_frames(video: Video, seconds: int) -> Iterator[Pixels]:
    """Read a video's first seconds, at the player's frame rate."""
    shown = (np.arange(seconds * FPS) * (video.fps or FPS) / FPS).astype(int).tolist()
    frames = islice(read_displayed_frames(video, shown.__contains__, CLIP_SIDE), len(set(shown)))
    return chain.from_iterable([shrink(pixels)] * shown.count(n) for n, pixels in frames)


def shrink(pixels: Pixels) -> Pixels:
    scale = min(1.0, CLIP_SIDE / max(pixels.shape[:2]))
    height, width = (max(2, int(side * scale) // 2 * 2) for side in pixels.shape[:2])
    return resize(pixels, width, height)
