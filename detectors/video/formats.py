"""Which files count as videos."""

from pathlib import Path

STILL_SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp"})
MOVING_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".gif", ".mpg", ".mpeg", ".ts", ".mts"}
    | {".m2ts", ".wmv", ".flv", ".3gp", ".ogv", ".mxf", ".h264", ".hevc", ".y4m"}
)

STILL_FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "GIF")
CONTAINERS = "mov,matroska,avi,gif,mpeg,mpegts,mpegvideo,asf,flv,ogg,mxf,h264,hevc,yuv4mpegpipe"
"""The FFmpeg demuxers in use. Playlists are left out: they name other files and addresses."""


def is_still(path: Path) -> bool:
    return path.suffix.lower() in STILL_SUFFIXES


def is_video(path: Path) -> bool:
    """Whether a file is named like a video.

    A still image counts: it is a video of one frame.
    """
    return is_still(path) or path.suffix.lower() in MOVING_SUFFIXES
