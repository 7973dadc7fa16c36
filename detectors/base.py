"""The detector interface."""

from __future__ import annotations

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
import torch

from detectors.faces.face import Frame
from detectors.nn.batching import Batcher
from detectors.nn.batching import Probabilities as Probabilities
from detectors.outcome import Outcome, Status
from detectors.video.decode import Pixels, Video

IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_STD = (0.229, 0.224, 0.225)


class Scan(Protocol):
    """One detector's pass over one video. Several scans share a single decode."""

    @property
    def frames(self) -> Container[int]: ...

    def see(self, frame: Frame) -> None:
        """Take the next of the wanted `frames`."""

    def finish(self) -> Outcome: ...


class Detector(Protocol):
    def scan(self, video: Video) -> Scan: ...


@dataclass(frozen=True)
class Trainable:
    """A copy of a detector's network, to be trained."""

    model: torch.nn.Module
    logits: Callable[[torch.Tensor], torch.Tensor]
    """From a batch of crops to each one's logit of fake."""
    learning_rate: float
    at_once: int = 32
    """How many crops' gradients fit in memory together."""
    save_folder: Callable[[Path], None] | None = None
    """For a model that is kept as a folder, and not as a checkpoint of its state."""


class CropDetector(ABC):
    """A detector that scores face crops one by one and pools them. It states four things."""

    batch_size = 32
    """On a GPU."""
    most_crops: int | None = None
    """Crops past this many are not scored."""

    def __init__(self, device: torch.device) -> None:
        self.device = device
        self.batcher = Batcher(self.predict, device, self.batch_size)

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

    def trainable(self) -> Trainable | None:
        """None unless its network can be trained and saved in a form that it loads."""
        return None

    def scan(self, video: Video) -> Scan:
        return _CropScan(self, video)

    def predict(self, crops: Sequence[Pixels]) -> Probabilities:
        with torch.inference_mode():
            return self.network(as_batch(crops, self.device)).cpu().double().numpy()


def evenly_spaced(count: int, frames: int) -> set[int]:
    """From the first frame to the last. A short video gives each of its frames once."""
    return set(np.linspace(0, frames - 1, count).astype(int).tolist())


def as_batch(crops: Sequence[Pixels], device: torch.device) -> torch.Tensor:
    """Channels-last in memory. The bytes travel to a GPU, and become floats there."""
    pinned = device.type == "cuda"
    pixels = torch.empty((len(crops), *crops[0].shape), dtype=torch.uint8, pin_memory=pinned)
    np.stack(crops, out=pixels.numpy())
    return pixels.to(device, non_blocking=pinned).permute(0, 3, 1, 2).float() / 255


def normalized(
    batch: torch.Tensor, mean: Sequence[float] = IMAGENET_MEAN, std: Sequence[float] = IMAGENET_STD
) -> torch.Tensor:
    return (batch - batch.new_tensor(mean)[:, None, None]) / batch.new_tensor(std)[:, None, None]


class _CropScan:
    def __init__(self, detector: CropDetector, video: Video) -> None:
        self.frames = detector.frames(video)
        self._detector = detector
        self._scored: list[Future[Probabilities]] = []

    def see(self, frame: Frame) -> None:
        detector = self._detector
        if room := (detector.most_crops or sys.maxsize) - len(self._scored):
            self._scored += [detector.batcher.submit([c]) for c in detector.crops(frame)[:room]]

    def finish(self) -> Outcome:
        if not self._scored:
            return Outcome(Status.NO_FACE)
        self._detector.batcher.flush()
        probabilities = np.concatenate([future.result() for future in self._scored])
        return Outcome(Status.OK, self._detector.pool(probabilities), faces=len(probabilities))
