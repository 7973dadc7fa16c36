"""Score one video. Whatever happens to it, it ends with an outcome."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import torch

from detectors.base import Detector, Scan
from detectors.errors import UnreadableVideo
from detectors.faces.face import Frame
from detectors.outcome import Outcome, Status
from detectors.video.conditions import Condition
from detectors.video.decode import probe, read_frames
from detectors.video.degrade import degrade


def score_video(
    path: Path, detectors: Mapping[str, Detector], condition: Condition | None = None
) -> dict[str, Outcome]:
    """Decode once for all detectors. One that fails does not take the others with it."""
    try:
        if condition is None:
            return _scan(path, detectors)
        # A file, so that detectors which read the video themselves see the same.
        with tempfile.TemporaryDirectory() as scratch:
            degrade(path, condition, copy := Path(scratch, "degraded.mp4"))
            return _scan(copy, detectors)
    except UnreadableVideo as error:
        return dict.fromkeys(detectors, Outcome(Status.UNREADABLE, detail=str(error)))
    except Exception as error:
        return dict.fromkeys(detectors, _failure(error))


def _scan(path: Path, detectors: Mapping[str, Detector]) -> dict[str, Outcome]:
    video = probe(path)
    scans: dict[str, Scan] = {}
    outcomes: dict[str, Outcome] = {}

    @contextmanager
    def guarded(name: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            outcomes[name] = _failure(error)
            scans.pop(name, None)

    def wanting(number: int) -> list[str]:
        return [name for name, scan in scans.items() if number in scan.frames]

    for name, detector in detectors.items():
        with guarded(name):
            scans[name] = detector.scan(video)
    # Detectors that read the file themselves want no frames, and then nothing is decoded.
    if any(scan.frames != () for scan in scans.values()):
        for number, pixels in read_frames(video, lambda number: bool(wanting(number))):
            frame = Frame(number, pixels)
            for name in wanting(number):
                with guarded(name):
                    scans[name].see(frame)
    for name in list(scans):
        with guarded(name):
            outcomes[name] = scans[name].finish()
    return outcomes


def _failure(error: Exception) -> Outcome:
    """Turn an exception into an outcome.

    A GPU's fault is not the video's, and may last: it ends the worker, which is replaced.
    """
    if isinstance(error, torch.OutOfMemoryError) or "CUDA error" in str(error):
        raise error
    return Outcome.failed(error)
