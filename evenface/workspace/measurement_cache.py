"""Which videos have been measured. The values are stored apart from the scores."""

from __future__ import annotations

import logging
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from detectors.measurements.catalogue import MEASUREMENTS, METER
from detectors.measurements.measurement import Reading
from detectors.outcome import Outcome, Status
from detectors.video.conditions import Condition
from evenface.workspace.store import Store

log = logging.getLogger("evenface")


class MeasurementCache:
    """The measurements under one condition, by the hash of each video.

    The videos must have been hashed by this `store`.
    """

    def __init__(self, store: Store, condition: Condition | None) -> None:
        self._store = store
        self._condition = "" if condition is None else condition.key
        self._known = store.measurements(METER.key, self._condition)
        self._has_warned = False

    def lacks(self, video_sha256: str) -> bool:
        return video_sha256 not in self._known

    def add(self, path: Path, video_sha256: str, outcome: Outcome) -> None:
        """Keep a video's values, or that it has none. A failure can pass, so it is tried again."""
        if outcome.status is Status.ERROR:
            if not self._has_warned:
                log.warning("Some videos were not measured, such as %s: %s", path, outcome.detail)
            self._has_warned = True
        elif not self._store.touched_since_hashed(path):
            values = dict(outcome.values) if isinstance(outcome, Reading) else {}
            self._known[video_sha256] = values
            self._store.keep_measurements(video_sha256, METER.key, self._condition, values)

    def table(self, hashes: Iterable[str | None]) -> pd.DataFrame:
        """Give a row for each video, and a column for each measurement."""
        rows = [self._known.get(sha256 or "", {}) for sha256 in hashes]
        return pd.DataFrame(rows, range(len(rows)), list(MEASUREMENTS), dtype="float64")
