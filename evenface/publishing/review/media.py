"""The files of the page of errors: for each video a clip, a poster and crops."""

from __future__ import annotations

import hashlib
import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from detectors.errors import UnreadableVideo
from detectors.video.decode import probe
from detectors.video.formats import is_sound, is_still
from evenface.publishing.review.clips import MediaLinks, caption_crops
from evenface.publishing.review.crops import CropSource
from evenface.publishing.review.previews import (
    PREVIEW_SECONDS,
    is_playable,
    write_poster,
    write_preview,
)

LARGEST_COPIED = 2_000_000
"""A file up to this size is shown as it is, if browsers play it. Any other is encoded again."""


@dataclass(frozen=True)
class Media:
    """The file names of one video's pictures. Each is None where the video did not give one."""

    poster: str | None
    clip: str | None
    is_original: bool
    crops: Mapping[str, str | None]
    """By detector."""

    @property
    def files(self) -> set[str]:
        return {name for name in (self.poster, self.clip, *self.crops.values()) if name}

    def link(self, detector: str, *, has_own_crops: bool) -> MediaLinks:
        def locate(name: str | None) -> str | None:
            return name and f"media/{name}"

        is_copy = self.clip and not self.is_original
        note = f"This is a copy of at most its first {PREVIEW_SECONDS} seconds."
        return MediaLinks(
            poster=locate(self.poster),
            video=locate(self.poster and self.clip),
            sound=None if self.poster else locate(self.clip),
            crops=locate(self.crops.get(detector)),
            crops_caption=caption_crops(detector, are_its_own=has_own_crops),
            note=note if is_copy else "",
            missing="Its file could not be read.",
        )


@dataclass(frozen=True)
class MediaMaker:
    """Makes files in `scratch`, unless `kept` has them from an earlier page."""

    scratch: Path
    kept: set[str]
    sources: Mapping[str, CropSource]
    """By detector."""

    def make(self, path: Path, detectors: Sequence[str]) -> Media:
        stat = path.stat()
        code = _make_code(path.resolve(), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
        if is_sound(path):
            opening = partial(write_preview, path)
            return Media(None, self._make_file(f"{code}.mp4", opening), False, {})
        poster = self._make_file(f"{code}.jpg", partial(write_poster, path))
        if poster is None:
            return Media(None, None, False, {})
        is_original = stat.st_size <= LARGEST_COPIED and is_playable(path)
        write = shutil.copyfile if is_original else write_preview
        is_single = is_still(path) and probe(path).frames == 1
        clip = None if is_single else self._make_file(f"{code}.mp4", lambda to: write(path, to))
        crops = {name: self._make_crops(path, code, self.sources[name]) for name in detectors}
        return Media(poster, clip, is_original, crops)

    def _make_crops(self, path: Path, code: str, source: CropSource) -> str | None:
        name = f"{_make_code(code, source.key)}.jpg"
        return self._make_file(name, partial(source.write_strip, path))

    def _make_file(self, name: str, write: Callable[[Path], object]) -> str | None:
        target = self.scratch / name
        if name not in self.kept and not target.exists():
            try:
                write(target)
            except (UnreadableVideo, StopIteration):  # The frames that were wanted are damaged.
                target.unlink(missing_ok=True)
        return name if name in self.kept or target.exists() else None


def _make_code(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:20]
