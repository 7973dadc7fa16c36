"""Recognising videos, stills, folders of frames and sound files by their names and first bytes."""

import re
from contextlib import suppress
from pathlib import Path

STILL_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".apng", ".bmp", ".tif", ".tiff", ".webp"}
    | {".heic", ".heif", ".hif", ".avif"}
)
MOVING_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".gif", ".mpg", ".mpeg", ".ts", ".mts"}
    | {".m2ts", ".wmv", ".flv", ".3gp", ".ogv", ".mxf", ".h264", ".hevc", ".y4m"}
)
SOUND_TYPES = {
    **dict.fromkeys((".wav", ".wave"), "audio/wav"),
    **dict.fromkeys((".ogg", ".oga", ".opus"), "audio/ogg"),
    **dict.fromkeys((".aif", ".aiff"), "audio/aiff"),
    ".flac": "audio/flac",
    ".mp3": "audio/mpeg",
    ".m4a": "audio/mp4",
    ".aac": "audio/aac",
    ".weba": "audio/webm",
    ".amr": "audio/amr",
    ".wma": "audio/x-ms-wma",
}
"""Each suffix of sound with its content type, which `mimetypes` knows only on some machines."""

SOUND_CONTAINERS = "wav,w64,flac,mp3,aac,aiff,amr,nistsphere"
CONTAINERS = "mov,matroska,avi,gif,mpeg,mpegts,mpegvideo,asf,flv,ogg,mxf,h264,hevc,yuv4mpegpipe"
"""The FFmpeg demuxers in use. Playlists are left out: they name other files and addresses."""

HDR, ANAMORPHIC = "HDR", "anamorphic"
"""How a format is marked whose stored pixels are not what a screen shows."""

_HEIF = rb"^....ftyp(hei[cxms]|hev[cxms]|m[is]f1|avi[fs])"
_ANIMATION = rb"^RIFF....WEBPVP8X.*ANIM|^\x89PNG.*acTL|^GIF8"


def is_still(path: Path) -> bool:
    return path.suffix.lower() in STILL_SUFFIXES


def is_of_pictures(path: Path) -> bool:
    """Whether a path is a still, an animated picture or a folder of frames, and no video file."""
    return is_still(path) or path.is_dir()


def is_video(path: Path) -> bool:
    """Whether a file is named like a video.

    A still image counts: it is a video of one frame.
    """
    return is_still(path) or path.suffix.lower() in MOVING_SUFFIXES


def is_sound(path: Path) -> bool:
    """Whether a file is named like a sound file. Cover art does not make it a video."""
    suffix = path.suffix.lower()
    if suffix == ".ogg":  # Old videos have this suffix too.
        with suppress(OSError):
            return b"\x80theora" not in _read_header(path)
    return suffix in SOUND_TYPES


def is_heif(path: Path) -> bool:
    """Whether a file is HEIC or AVIF by its content."""
    return bool(re.match(_HEIF, _read_header(path), re.DOTALL))


def is_git_lfs_pointer(path: Path) -> bool:
    return path.is_file() and _read_header(path).startswith(b"version https://git-lfs.")


def reader_version(path: Path) -> int:
    """Give the version of the code that reads this kind of file, which is part of its scores' keys.

    Raising it for one kind of file leaves the stored scores of all others valid.
    """
    if not is_still(path) or path.is_dir():
        return 1
    return 2 if re.match(_HEIF + b"|" + _ANIMATION, _read_header(path), re.DOTALL) else 1


def list_frames(folder: Path) -> list[Path]:
    """List a folder's pictures in the order of their numbers, so that 10 follows 9."""
    frames = (path for path in folder.iterdir() if is_still(path) and path.name[0] != ".")
    return sorted(frames, key=lambda path: ([*map(int, re.findall("[0-9]+", path.stem))], path))


def count_bytes(path: Path) -> int:
    return sum(file.stat().st_size for file in (list_frames(path) if path.is_dir() else [path]))


def _read_header(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(8192)
