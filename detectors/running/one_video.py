"""Score one video. Whatever happens to it, it ends with an outcome."""

from __future__ import annotations

from collections.abc import Container, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import torch

from detectors.base import Detector, Scan, reads_like_opencv
from detectors.errors import NothingToEdit, UnreadableVideo
from detectors.faces.face import Frame
from detectors.faces.mtcnn import STRICT_THRESHOLDS, Mtcnn
from detectors.faces.retouching import Retoucher
from detectors.nn.device import as_gpu_fault, is_gpu_fault
from detectors.outcome import Outcome, Status
from detectors.system.scratch import scratch_folder
from detectors.video.conditions import Condition
from detectors.video.decode import Video, decode, probe
from detectors.video.degrade import degrade
from detectors.video.packets import shortfall


def score_video(
    path: Path, detectors: Mapping[str, Detector], condition: Condition | None = None
) -> dict[str, Outcome]:
    """Decode once for all detectors. One that fails does not take the others with it."""
    try:
        if condition is None:
            return _scan(path, detectors)
        with edited_copy(path, condition) as copy:
            return _scan(copy, detectors)
    except NothingToEdit:
        return dict.fromkeys(detectors, Outcome(Status.NOT_EDITED))
    except Exception as error:
        return dict.fromkeys(detectors, _failure(error))


@contextmanager
def edited_copy(path: Path, condition: Condition) -> Iterator[Path]:
    """Write a video under a condition, so that detectors which read files see the same."""
    with scratch_folder() as scratch:
        retoucher = _retoucher(condition)
        degrade(path, condition, copy := scratch / "degraded.mp4", retoucher)
        if retoucher and not retoucher.found_a_face:
            raise NothingToEdit
        yield copy


def _retoucher(condition: Condition) -> Retoucher | None:
    if not condition.edits_faces:
        return None
    # On the CPU, so that the copy is the same whichever device scores it.
    finder = Mtcnn(torch.device("cpu"), STRICT_THRESHOLDS)
    return Retoucher(
        finder, lighter_by=condition.skin_lightness or 0, smoothing=condition.smooth or 0
    )


def _scan(path: Path, detectors: Mapping[str, Detector]) -> dict[str, Outcome]:
    video = probe(path)
    passes = _Passes()
    for name, detector in detectors.items():
        with passes.guarded(name):
            passes.scans[name] = detector.scan(video)
    # Detectors that read the file themselves want no frames, and may manage where we cannot.
    if watching := [name for name, scan in passes.scans.items() if scan.frames != ()]:
        with passes.guarded(*watching):
            passes.show(video, {name for name in watching if reads_like_opencv(detectors[name])})
    for name, scan in list(passes.scans.items()):
        with passes.guarded(name):
            passes.outcomes[name] = scan.finish()
    if not (missing := shortfall(video)):
        return passes.outcomes
    return {
        name: outcome if outcome.detail else replace(outcome, detail=missing)
        for name, outcome in passes.outcomes.items()
    }


class _Passes:
    """The scans of one video that are still going, and the outcomes of the others."""

    def __init__(self) -> None:
        self.scans: dict[str, Scan] = {}
        self.outcomes: dict[str, Outcome] = {}

    @contextmanager
    def guarded(self, *names: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            for name in names:
                self.outcomes.setdefault(name, _failure(error))
                self.scans.pop(name, None)

    def show(self, video: Video, like_opencv: Container[str]) -> None:
        for number, decoded in decode(video, lambda number: bool(self._wanting(number))):
            frames: dict[bool, Frame] = {}  # Scans that get the same pixels share their searches.
            for name in self._wanting(number):
                apart = name in like_opencv and decoded.differs_in_opencv
                if apart not in frames:
                    frames[apart] = Frame(number, decoded.pixels(like_opencv=apart))
                with self.guarded(name):
                    self.scans[name].see(frames[apart])

    def _wanting(self, number: int) -> list[str]:
        return [name for name, scan in self.scans.items() if number in scan.frames]


def _failure(error: Exception) -> Outcome:
    """Turn an exception into an outcome.

    A GPU's fault is not the video's, and may last: it ends the worker, which is replaced.
    """
    if is_gpu_fault(error):
        raise as_gpu_fault(error) from error
    if isinstance(error, UnreadableVideo):
        return Outcome(Status.UNREADABLE, detail=str(error))
    return Outcome.failed(error)
