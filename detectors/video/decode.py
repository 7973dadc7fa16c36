"""Decode a file as a stream of upright RGB frames, holding one at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import chain, count, islice
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from av.sidedata.sidedata import Type as SideDataType
from av.video.stream import VideoStream
from numpy.typing import NDArray

from detectors.errors import UnreadableVideo
from detectors.video.formats import (
    ANAMORPHIC,
    CONTAINERS,
    HDR,
    is_git_lfs_pointer,
    is_heif,
    is_of_pictures,
    is_sound,
)
from detectors.video.pictures import (
    MOST_PIXELS,
    TOO_LARGE,
    count_pictures,
    open_picture,
    raise_if_disk_error,
    read_pictures,
)
from detectors.video.pictures import Pixels as Pixels

# Matrix coefficients, numbered as in ITU-T H.273.
_UNTAGGED = 2
_BT601 = (5, 6)
OTHER_MATRICES = (1, 4, 7, 9)
"""BT.709, FCC, SMPTE 240M and BT.2020. FFmpeg cannot undo YCgCo and the rarer ones."""
_RGB = 0
_FULL_RANGE = 2
_PLAIN_FORMATS = ("420p", "422p", "444p", "a420p")


def convert_by_tags(frame: av.VideoFrame) -> Pixels:
    """Convert a frame by its own tags, as FFmpeg and a player do."""
    if frame.colorspace not in (_RGB, _UNTAGGED, *_BT601, *OTHER_MATRICES):
        frame.colorspace = _UNTAGGED  # FFmpeg would refuse it.
    return np.asarray(frame.to_ndarray(format="rgb24", threads=1), dtype=np.uint8)


def convert_like_opencv(frame: av.VideoFrame) -> Pixels:
    """Convert a frame as OpenCV 4 does: it hands FFmpeg the planes without any tag."""
    bare = av.VideoFrame(frame.width, frame.height, frame.format.name)
    for planes in zip(frame.planes, bare.planes, strict=True):
        source, target = (np.asarray(memoryview(each)).reshape(each.height, -1) for each in planes)
        width = min(source.shape[1], target.shape[1])  # Each pads its rows as it likes.
        target[:, :width] = source[:, :width]
    bgr = bare.to_ndarray(format="bgr24", interpolation="BICUBIC", threads=1)
    return np.ascontiguousarray(bgr[..., ::-1], dtype=np.uint8)


def opencv_differs(pixel_format: str, matrix: int, colour_range: int) -> bool:
    """Whether the two conversions give different pixels, for a frame or a stream."""
    if not pixel_format.startswith("yuv"):
        return False
    names_its_range = pixel_format.startswith("yuvj")
    return (
        matrix in OTHER_MATRICES
        or (colour_range == _FULL_RANGE and not names_its_range)
        or pixel_format.removeprefix("yuv").removeprefix("j") not in _PLAIN_FORMATS
    )


NEEDS_PICTURES = "it is a sound file, and the detector needs pictures"
MOST_FRAMES = 1_000_000
# Before version 19, PyAV must be told not to fail on tags that are not UTF-8.
_ANY_METADATA: dict[str, Any] = {"metadata_errors": "ignore"} if av.__version__ < "19" else {}
PQ, HLG = 16, 18
"""The transfer characteristics of HDR, numbered as in ITU-T H.273."""
_NEARLY_SQUARE = 0.02
"""Scaling to an even width leaves pixels a little off square."""


@dataclass(frozen=True)
class Video:
    path: Path
    frames: int
    """The number of frames, counted in the stream, since headers are often wrong or silent."""
    stated_frames: int
    """The count that the header or the duration gives, as OpenCV reports it; 0 if neither does."""
    fps: float | None
    times: NDArray[np.int64] | None = field(default=None, compare=False, repr=False)
    """Each frame's time stamp, if those tell the frames apart so that some can be skipped."""


def probe(path: Path) -> Video:
    """Count a file's frames without decoding them."""
    if not (path.is_file() or path.is_dir()):
        raise UnreadableVideo("the file is missing")
    if is_git_lfs_pointer(path):
        raise UnreadableVideo("it is a Git LFS pointer; get the video itself with `git lfs pull`")
    if is_of_pictures(path):
        frames, fps = count_pictures(path)
        return Video(path, frames, frames, fps)
    if is_sound(path):
        raise UnreadableVideo(NEEDS_PICTURES)
    if is_heif(path):  # FFmpeg would give one tile of it.
        raise UnreadableVideo("it is a HEIC or AVIF picture; give it that suffix")
    with open_video(path) as (container, stream):
        if stream.codec_context.width * stream.codec_context.height > MOST_PIXELS:
            raise UnreadableVideo(TOO_LARGE)
        packets = islice(_read_packets(container, stream), MOST_FRAMES + 1)
        stamps = [(packet.pts, packet.is_discard) for packet in packets]
        if len(stamps) > MOST_FRAMES:
            raise UnreadableVideo(f"it has over {MOST_FRAMES:,} frames; cut it into parts")
        if (frames := sum(not discarded for _, discarded in stamps)) == 0:
            raise UnreadableVideo("the video stream has no frames")
        rate = stream.average_rate or stream.guessed_rate
        fps = float(rate) if rate else None
        seconds = (container.duration or 0) / av.time_base
        stated = stream.frames or int(seconds * (fps or 0) + 0.5)
        return Video(path, frames, stated, fps, _list_timestamps(container, stream, stamps))


def describe_format(path: Path) -> str | None:
    """Describe a file's codec, size and rate from the header alone. None if it cannot be read."""
    with suppress(UnreadableVideo, OSError, ValueError):
        if is_of_pictures(path):
            kind = "still" if count_pictures(path)[0] == 1 else "frames"
            with open_picture(path) as image:
                return f"{image.format} {kind}, {image.width} by {image.height}"
        with open_video(path) as (_, stream):
            codec = stream.codec_context
            aspect = float(stream.sample_aspect_ratio or 1)
            parts = [
                f"{codec.name}, {codec.width} by {codec.height}",
                f"{float(stream.average_rate):.0f} fps" if stream.average_rate else "",
                HDR if codec.color_trc in (PQ, HLG) else "",
                ANAMORPHIC if abs(aspect - 1) > _NEARLY_SQUARE else "",
            ]
            return ", ".join(filter(None, parts))
    return None


def read_frames(
    video: Video, wanted: Callable[[int], bool], *, like_opencv: bool = False
) -> Iterator[tuple[int, Pixels]]:
    """Yield the wanted frames with their numbers. Damage costs the frames that it touches."""
    for number, frame in decode(video, wanted):
        yield number, frame.pixels(like_opencv=like_opencv)


@dataclass(frozen=True, eq=False)
class DecodedFrame:
    """A picture, or a video's frame that has yet to be converted to RGB."""

    _content: av.VideoFrame | Pixels

    @property
    def differs_in_opencv(self) -> bool:
        frame = self._content
        return isinstance(frame, av.VideoFrame) and opencv_differs(
            frame.format.name, frame.colorspace, frame.color_range
        )

    def pixels(self, *, like_opencv: bool = False) -> Pixels:
        ignores_tags = like_opencv and self.differs_in_opencv
        return self.to_rgb(convert_like_opencv if ignores_tags else convert_by_tags)

    def to_rgb(self, convert: Callable[[av.VideoFrame], Pixels]) -> Pixels:
        frame = self._content
        if isinstance(frame, av.VideoFrame):
            return _apply_display_matrix(frame, convert(frame))
        return frame


def decode(video: Video, wanted: Callable[[int], bool]) -> Iterator[tuple[int, DecodedFrame]]:
    if is_of_pictures(video.path):
        for number, pixels in read_pictures(video.path, video.frames, wanted):
            yield number, DecodedFrame(pixels)
        return
    last = next((number for number in reversed(range(video.frames)) if wanted(number)), 0)
    decoded = False
    with open_video(video.path) as (container, stream):
        for number, frame in _decode_numbered_frames(container, stream, video, wanted):
            decoded = True
            if wanted(number):
                yield number, DecodedFrame(frame)
            if last <= number < video.frames - 1:
                break
    if not decoded:
        raise UnreadableVideo("no frame could be decoded")


def count_decodable(video: Video) -> int:
    with open_video(video.path) as (container, stream):
        frames = _decode_numbered_frames(container, stream, video, lambda number: True)
        return sum(1 for _ in frames)


def open_container(path: Path, demuxers: str, kind: str) -> InputContainer:
    options = {"protocol_whitelist": "file", "format_whitelist": demuxers}
    try:
        container: InputContainer = av.open(f"file:{path}", options=options, **_ANY_METADATA)
    except av.FFmpegError as error:
        raise_if_disk_error(path, error)
        raise UnreadableVideo(f"not a {kind} that can be read ({error.strerror})") from error
    return container


@contextmanager
def open_video(path: Path) -> Iterator[tuple[InputContainer, VideoStream]]:
    with open_container(path, CONTAINERS, "video") as container:
        cover_art = av.stream.Disposition.attached_pic
        streams = [each for each in container.streams.video if not each.disposition & cover_art]
        if not streams:
            advice = "; to score its sound, give it a suffix such as .m4a or .weba"
            raise UnreadableVideo(
                "the file has no video stream" + (advice if container.streams.audio else "")
            )
        if streams[0].codec_context is None:
            raise UnreadableVideo("the video's codec is not known")
        yield container, streams[0]


def _read_packets(
    container: InputContainer, stream: VideoStream
) -> Iterator[av.Packet[VideoStream]]:
    try:
        yield from (packet for packet in container.demux(stream) if packet.size)
    except av.FFmpegError as error:
        # A file that was cut off ends where it can no longer be read.
        raise_if_disk_error(Path(container.name.removeprefix("file:")), error)


def _list_timestamps(
    container: InputContainer, stream: VideoStream, stamps: list[tuple[int | None, bool]]
) -> NDArray[np.int64] | None:
    """List the frames' time stamps, where frames can be skipped by them.

    Only for H.264 in which every packet is one frame that is shown, the first packet first.
    """
    times = [time for time, discarded in stamps if time is not None and not discarded]
    is_h264 = stream.codec_context.name == "h264"
    plain = is_h264 and container.format.name.startswith(("mov", "matroska"))
    if plain and len(set(times)) == len(stamps) and times[0] == min(times):
        return np.sort(np.array(times, dtype=np.int64))
    return None


def _decode_numbered_frames(
    container: InputContainer, stream: VideoStream, video: Video, wanted: Callable[[int], bool]
) -> Iterator[tuple[int, av.VideoFrame]]:
    """Decode frames, each with its number.

    A frame that is not wanted, and that no other is predicted from, need not be decoded.
    """
    times = video.times
    counter = count()
    stream.codec_context.thread_count = 1  # Videos are decoded side by side instead.
    stream.codec_context.options = {"max_pixels": str(MOST_PIXELS)}
    for packet in chain(_read_packets(container, stream), [None]):
        if times is not None and packet is not None:
            needed = wanted(int(times.searchsorted(packet.pts or 0)))
            stream.codec_context.skip_frame = "DEFAULT" if needed else "NONREF"
        try:
            frames = stream.codec_context.decode(packet)
        except av.FFmpegError:
            continue
        for frame in frames:
            yield next(counter) if times is None else int(times.searchsorted(frame.pts or 0)), frame


def _apply_display_matrix(frame: av.VideoFrame, pixels: Pixels) -> Pixels:
    """Apply the display matrix, which can mirror as well as turn."""
    stored = frame.side_data.get(SideDataType.DISPLAYMATRIX)
    if stored is None:
        return pixels
    # The stored point (x, y) is shown at (a x + c y, b x + d y).
    a, b, _, c, d = np.frombuffer(bytes(stored), dtype=np.int32)[:5].astype(float)
    if abs(b) > abs(a):
        pixels = pixels.transpose(1, 0, 2)
        a = c
        d = b
    return np.ascontiguousarray(pixels[:: -1 if d < 0 else 1, :: -1 if a < 0 else 1])
