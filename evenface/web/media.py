"""Posters, previews and crops, made on demand and kept only in memory.

They are made in other processes, since a damaged file can hang or crash a decoder.
"""

from __future__ import annotations

import threading
from collections.abc import Callable
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

from detectors.external.declarations import ClassifierDeclaration
from evenface.scoring.timing import is_ready_to_run
from evenface.web.media_previews import capture, give_way, make_poster, make_preview
from evenface.workspace import layout
from evenface.workspace.config import Config, read_config
from evenface.workspace.stored_run import Run

if TYPE_CHECKING:
    from evenface.publishing.review.crops import CropSource

T = TypeVar("T")

SECONDS_FOR_ONE = 120
SECONDS_IDLE = 120
"""A worker ends after so long without work, which also ends those of a server that was killed."""

# No module is imported from the current folder, which may be a stranger's workspace.
_ENVIRONMENT = {"PYTHONSAFEPATH": "1", "HF_HUB_OFFLINE": "1"}


class _Worker:
    """One process, which is replaced after it has hung or crashed."""

    def __init__(self, prepare: Callable[[], None] | None = None) -> None:
        self._prepare = prepare
        self._pool: Any = None
        self._turn = threading.Lock()

    def call(self, function: Callable[..., T | None], *arguments: object) -> T | None:
        with self._turn:
            self._pool = self._pool or ProcessPoolExecutor(
                1, timeout=SECONDS_IDLE, env=_ENVIRONMENT, initializer=self._prepare
            )
            try:
                content: T | None = self._pool.submit(function, *arguments).result(SECONDS_FOR_ONE)
            except (BrokenProcessPool, TimeoutError):
                self.close()
                return None
            return content

    def close(self) -> None:
        pool, self._pool = self._pool, None
        if pool:
            pool.shutdown(kill_workers=True)


class MediaWorkers:
    """Crops have a worker of their own, since it takes seconds to load torch."""

    def __init__(self) -> None:
        self._previews, self._crops = _Worker(), _Worker(give_way)
        # A player asks for one clip in several ranges.
        self._remembered = lru_cache(16)(self._make_preview)

    def make_poster(self, path: Path) -> bytes | None:
        return self._previews.call(make_poster, path)

    def make_preview(self, path: Path) -> bytes | None:
        """Make a copy that browsers play, or give `PLAYS_AS_IT_IS`."""
        return self._remembered(path, path.stat().st_mtime_ns)

    def make_crops(self, path: Path, run: Path, detector: str) -> bytes | None:
        return self._crops.call(_make_crops, path, run, detector)

    def list_own_crops(self, run: Path) -> set[str]:
        return self._crops.call(_list_own_crops, run) or set()

    def close(self) -> None:
        self._previews.close()
        self._crops.close()

    def _make_preview(self, path: Path, _changed: int) -> bytes | None:
        return self._previews.call(make_preview, path)


def _make_crops(path: Path, run: Path, detector: str) -> bytes | None:
    return capture(partial(_load_crop_sources(run)[detector].write_strip, path), ".jpg")


def _list_own_crops(run: Path) -> set[str]:
    return {name for name, source in _load_crop_sources(run).items() if source.is_its_own}


@cache
def _load_crop_sources(run: Path) -> dict[str, CropSource]:
    from evenface.publishing.review.crops import find_crop_sources

    home = layout.find_workspace(run) or run
    return find_crop_sources(Run.open(run).record, _keep_detectors_at_hand(home), home)


def _keep_detectors_at_hand(home: Path) -> Config:
    """Looking at clips downloads nothing, and takes no GPU from a run."""
    config = read_config(home)[0]
    at_hand = {
        name: stated
        for name, stated in config.detectors.items()
        if isinstance(stated, ClassifierDeclaration) or is_ready_to_run(name, stated)
    }
    return config.model_copy(update={"detectors": at_hand, "device": "cpu"})
