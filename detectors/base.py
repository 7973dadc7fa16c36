"""The detector interface, and the bases of detectors that score crops or whole files."""

from __future__ import annotations

import math
import sys
from abc import ABC, abstractmethod
from collections.abc import Container, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, runtime_checkable

import numpy as np
import torch

from detectors.errors import UnreadableVideo
from detectors.faces.face import Frame
from detectors.nn.batching import Batcher
from detectors.nn.batching import Probabilities as Probabilities
from detectors.nn.tensors import run_on_crops
from detectors.nn.training import Trainable
from detectors.outcome import Outcome, Status
from detectors.system.threads import make_thread_pool, usable_cores
from detectors.video.decode import Pixels, Video, probe, read_frames

MOST_TRAINING_CROPS = 8
"""The most crops of one video to train on. They are held in memory, and more add little."""


class Scan(Protocol):
    """One detector's pass over one video. Several scans share a single decode."""

    @property
    def frames(self) -> Container[int]: ...

    def see(self, frame: Frame) -> None:
        """Take the next of the wanted `frames`."""

    def finish(self) -> Outcome: ...


class Detector(Protocol):
    """It may set `like_opencv`, if its authors' code decodes with OpenCV 4."""

    def scan(self, video: Video) -> Scan: ...


@runtime_checkable
class CutsCrops(Protocol):
    def sample_crops(self, path: Path, count: int) -> list[Pixels]:
        """Cut about so many of the very crops that it scores, to show to a person."""


class CropDetector(ABC):
    """A detector that scores face crops one by one and pools them.

    A subclass says which `frames` to look at, which `crops` to cut and what its `network` is.
    """

    batch_size = 32
    """The size of a GPU's batches."""
    most_crops: int | None = None
    """Crops past this many are not scored."""
    like_opencv = False

    def __init__(self, device: torch.device) -> None:
        self.device = device
        self.batcher = Batcher(self.predict, device, self.batch_size)

    @abstractmethod
    def frames(self, video: Video) -> Container[int]:
        """Give the numbers of the frames to look at."""

    @abstractmethod
    def crops(self, frame: Frame) -> list[Pixels]:
        """Cut the RGB crops of one frame, all of one size. None if it shows no face."""

    @abstractmethod
    def network(self, crops: torch.Tensor) -> torch.Tensor:
        """Give P(fake) for a batch of shape (crops, 3, height, width), scaled from 0 to 1."""

    def pool(self, probabilities: Probabilities) -> float:
        """Give the video's score, from what `network` gave for its crops in frame order."""
        return float(probabilities.mean())

    def pool_frames(self, frames: Sequence[Probabilities]) -> float:
        """Give the video's score from each frame's crops, if it matters which share a frame."""
        return self.pool(np.concatenate(frames))

    def trainable(self) -> Trainable | None:
        """Copy its network for training, if it can be trained and saved in a form that it loads."""
        return None

    def scan(self, video: Video) -> Scan:
        return _CropScan(self, video)

    def sample_crops(self, path: Path, count: int) -> list[Pixels]:
        video = probe(path)
        scored = list(filter(self.frames(video).__contains__, range(video.frames)))
        few = {scored[place] for place in evenly_spaced(count, len(scored))}
        # A face that shows only now and then may be in none of the few.
        for numbers in (few, set(scored) - few):
            if numbers and (crops := self._crops_of(video, numbers)):
                return crops
        return []

    def training_crops(self, path: Path) -> list[Pixels]:
        """Cut some of the very crops that it would score, evenly spread over the video."""
        try:
            video = probe(path)
            crops = self._crops_of(video, self.frames(video))
        except UnreadableVideo:
            return []
        step = max(math.ceil(len(crops) / MOST_TRAINING_CROPS), 1)
        return crops[::step]

    def _crops_of(self, video: Video, numbers: Container[int]) -> list[Pixels]:
        frames = read_frames(video, numbers.__contains__, like_opencv=self.like_opencv)
        return [crop for frame in frames for crop in self.crops(Frame(*frame))]

    def predict(self, crops: Sequence[Pixels]) -> Probabilities:
        return run_on_crops(self.network, self.device, crops)


def evenly_spaced(count: int, frames: int) -> set[int]:
    """Pick frames from the first frame to the last. A short video gives each of its frames once."""
    return set(np.linspace(0, frames - 1, count).astype(int).tolist())


class _CropScan:
    def __init__(self, detector: CropDetector, video: Video) -> None:
        self.frames = detector.frames(video)
        self._detector = detector
        self._scored: list[Future[Probabilities]] = []
        self._ends: list[int] = []
        """For each frame that has crops, how many there are up to its last."""

    def see(self, frame: Frame) -> None:
        detector = self._detector
        if room := (detector.most_crops or sys.maxsize) - len(self._scored):
            crops = detector.crops(frame)[:room]
            self._scored += [detector.batcher.submit([crop]) for crop in crops]
            self._ends += [len(self._scored)] if crops else []

    def finish(self) -> Outcome:
        if not self._scored:
            return Outcome(Status.NO_FACE)
        self._detector.batcher.flush()
        probabilities = np.concatenate([future.result() for future in self._scored])
        score = self._detector.pool_frames(np.split(probabilities, self._ends[:-1]))
        return Outcome(Status.OK, score, faces=len(probabilities))


class FileDetector(ABC):
    """A detector that reads the file itself."""

    takes_sound = True
    declined = Status.NO_FACE
    """The status of a file for which `score` gives None."""

    def __init__(self) -> None:
        # It gets one video at a time and all the cores, as it would when run by itself.
        self.thread = make_thread_pool(1, cores_each=usable_cores())

    @abstractmethod
    def score(self, path: Path) -> float | None:
        """Give p(fake), or None if there is no face or no speech to judge."""

    def judge(self, path: Path) -> Outcome:
        score = self.thread.submit(self.score, path).result()
        if score is None:
            return Outcome(self.declined)
        return Outcome(Status.OK, float(score), faces=None)

    def scan(self, video: Video) -> _FileScan:
        return _FileScan(self, video.path.resolve())


@dataclass(frozen=True)
class _FileScan:
    detector: FileDetector
    path: Path
    frames: tuple[int, ...] = ()

    def see(self, frame: Frame) -> None:
        """Do nothing, since it asks for no frames."""

    def finish(self) -> Outcome:
        return self.detector.judge(self.path)
