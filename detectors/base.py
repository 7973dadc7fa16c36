"""The detector interface."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Container, Sequence
from typing import Protocol

import numpy as np
import torch
from numpy.typing import NDArray

from detectors.faces.face import Frame
from detectors.outcome import Outcome, Status
from detectors.video.decode import Pixels, Video

Probabilities = NDArray[np.float64]


class Scan(Protocol):
    """One detector's pass over one video. Several scans share a single decode."""

    frames: Container[int]

    def see(self, frame: Frame) -> None:
        """Take the next of the wanted `frames`."""

    def finish(self) -> Outcome: ...


class Detector(Protocol):
    def scan(self, video: Video) -> Scan: ...


class CropDetector(ABC):
    """A detector that scores face crops one by one and pools them. It states four things."""

    batch_size = 16

    def __init__(self, device: torch.device) -> None:
        self.device = device

    @abstractmethod
    def frames(self, video: Video) -> Container[int]:
        """The numbers of the frames to look at."""

    @abstractmethod
    def crops(self, frame: Frame) -> list[Pixels]:
        """The RGB crops of one frame, all of one size. None if it shows no face."""

    @abstractmethod
    def network(self, crops: torch.Tensor) -> torch.Tensor:
        """P(fake) for each crop, from a batch of shape (crops, 3, height, width) scaled 0 to 1."""

    def pool(self, probabilities: Probabilities) -> float:
        """The video's score, from what `network` gave for its crops in frame order."""
        return float(probabilities.mean())

    def scan(self, video: Video) -> Scan:
        return _CropScan(self, video)

    def predict(self, crops: Sequence[Pixels]) -> Probabilities:
        with torch.inference_mode():
            return self.network(as_batch(crops, self.device)).cpu().double().numpy()


def as_batch(crops: Sequence[Pixels], device: torch.device) -> torch.Tensor:
    return torch.from_numpy(np.stack(crops)).to(device).permute(0, 3, 1, 2).float() / 255


class _CropScan:
    def __init__(self, detector: CropDetector, video: Video) -> None:
        self.frames = detector.frames(video)
        self._detector = detector
        self._waiting: list[Pixels] = []
        self._scored: list[Probabilities] = []

    def see(self, frame: Frame) -> None:
        for crop in self._detector.crops(frame):
            self._waiting.append(crop)
            if len(self._waiting) == self._detector.batch_size:
                self._score_waiting()

    def finish(self) -> Outcome:
        if self._waiting:
            self._score_waiting()
        if not self._scored:
            return Outcome(Status.NO_FACE)
        probabilities = np.concatenate(self._scored)
        return Outcome(Status.OK, self._detector.pool(probabilities), faces=len(probabilities))

    def _score_waiting(self) -> None:
        self._scored.append(self._detector.predict(self._waiting))
        self._waiting = []
