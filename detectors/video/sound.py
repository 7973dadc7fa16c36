"""Reading sound: whether a file has any, its format, and its samples."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain, groupby
from pathlib import Path

import av
import numpy as np
from av.audio.stream import AudioStream
from av.container import InputContainer
from numpy.typing import NDArray

from detectors.errors import UnreadableVideo
from detectors.video.decode import open_container
from detectors.video.encode import list_sound_tracks
from detectors.video.formats import CONTAINERS, SOUND_CONTAINERS, is_git_lfs_pointer
from detectors.video.packets import ROUNDING_SECONDS
from detectors.video.pictures import raise_if_disk_error

Samples = NDArray[np.float32]
"""One channel, whose full scale is from -1 to 1."""

_ESTIMATE_THEIR_LENGTH = ("mp3", "aac")
_PREVIEW_RATE = 48_000


def check_sound(path: Path) -> str:
    """Raise unless a file has sound. Say how much is there if some is lost, and else nothing."""
    with _open_sound(path) as (container, stream):
        seconds = sum(frame.samples / frame.rate for frame in _decode(container, stream))
        stated = float((stream.duration or 0) * (stream.time_base or 0))
        if container.format.name in _ESTIMATE_THEIR_LENGTH or stated - seconds <= ROUNDING_SECONDS:
            return ""
    return f"cut off: {seconds:,.1f} s decoded of the {stated:,.1f} that the header states"


def read_samples(path: Path, rate: int) -> Samples:
    """Decode the first sound track at this rate, as the mean of its channels."""
    with _open_sound(path) as (container, stream):
        pieces = list(_resample(_decode(container, stream), rate))
    if not pieces:
        raise UnreadableVideo(f"its sound is too short to be converted to {rate:,} Hz")
    return np.concatenate(pieces)


def describe_sound(path: Path) -> str | None:
    """Describe a file's codec, rate and channels from its header. None if it cannot be read."""
    with suppress(UnreadableVideo, OSError), _open_sound(path) as (_, stream):
        codec = stream.codec_context
        channels = {1: "mono", 2: "stereo"}.get(codec.channels, f"{codec.channels} channels")
        return f"{codec.codec.canonical_name}, {codec.sample_rate / 1000:g} kHz, {channels}"
    return None


def write_opening(path: Path, target: Path, seconds: int) -> None:
    """Write a file's first seconds as AAC in an MP4, which browsers play."""
    samples = read_samples(path, _PREVIEW_RATE)[: seconds * _PREVIEW_RATE]
    frame = av.AudioFrame.from_ndarray(np.nan_to_num(samples)[None], format="fltp", layout="mono")
    frame.rate = _PREVIEW_RATE
    with av.open(str(target), "w", format="mp4") as container:
        stream = container.add_stream("aac", _PREVIEW_RATE, layout="mono")
        container.mux([*stream.encode(frame), *stream.encode(None)])


@contextmanager
def _open_sound(path: Path) -> Iterator[tuple[InputContainer, AudioStream]]:
    if not path.is_file():
        raise UnreadableVideo("the file is missing")
    if path.stat().st_size == 0:
        raise UnreadableVideo("the file is empty")
    if is_git_lfs_pointer(path):
        raise UnreadableVideo("it is a Git LFS pointer; get the sound itself with `git lfs pull`")
    with open_container(path, f"{SOUND_CONTAINERS},{CONTAINERS}", "sound file") as container:
        if not (tracks := list_sound_tracks(container)):
            raise UnreadableVideo("the file has no sound that can be read")
        yield container, tracks[0]


def _decode(container: InputContainer, stream: AudioStream) -> Iterator[av.AudioFrame]:
    """Decode a track. Damage costs the packets that it touches, unless that is most of them."""
    whole = damaged = 0
    try:
        for packet in container.demux(stream):
            try:
                frames = stream.decode(packet)
            except av.FFmpegError:
                damaged += 1
            else:
                whole += bool(frames)
                yield from frames
    except av.FFmpegError as error:
        # A file that was cut off ends where it can no longer be read.
        raise_if_disk_error(Path(container.name.removeprefix("file:")), error)
    if damaged > whole:
        raise UnreadableVideo("most of its sound cannot be decoded")
    if not whole:
        raise UnreadableVideo("the file holds no samples")


def _resample(frames: Iterator[av.AudioFrame], rate: int) -> Iterator[Samples]:
    # Files that were joined can change their format on the way, and a resampler cannot.
    for _, alike in groupby(frames, lambda each: (each.format.name, each.layout.name, each.rate)):
        # FFmpeg's own mix to mono is 3 dB louder than the mean, which voice detectors learn from.
        resampler = av.AudioResampler("flt", rate=rate)
        for frame in chain.from_iterable(map(resampler.resample, chain(alike, [None]))):
            yield frame.to_ndarray().reshape(frame.samples, -1).mean(axis=1, dtype=np.float32)
