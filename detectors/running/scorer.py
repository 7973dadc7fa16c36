"""The inside of a worker: detectors that are loaded once, and videos scored side by side."""

from __future__ import annotations

import logging
from collections.abc import Container, Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import replace
from logging.handlers import BufferingHandler
from pathlib import Path

import cv2
import torch

from detectors.base import Detector, FileDetector, Scan
from detectors.errors import DetectorError, GpuFault, NothingToEdit, UnreadableVideo
from detectors.faces.face import Frame
from detectors.faces.mtcnn import STRICT_THRESHOLDS, Mtcnn
from detectors.faces.retouching import Retoucher
from detectors.nn.device import choose_device, is_gpu_fault, make_gpu_fault
from detectors.outcome import Outcome, Status
from detectors.running.jobs import Job, Outcomes, Readiness, WorkerSpec
from detectors.system.files import remove_abandoned_scratch, scratch_folder
from detectors.system.threads import make_thread_pool, set_cores
from detectors.video.conditions import Condition
from detectors.video.decode import NEEDS_PICTURES, Video, decode, probe
from detectors.video.encode import degrade
from detectors.video.formats import is_sound
from detectors.video.packets import describe_truncation
from detectors.video.sound import check_sound


def score_video(
    path: Path, detectors: Mapping[str, Detector], condition: Condition | None = None
) -> dict[str, Outcome]:
    """Decode a video once for all detectors. The failure of one does not stop the others."""
    try:
        if condition is None:
            return _score_sound(path, detectors) if is_sound(path) else _scan(path, detectors)
        with write_edited_copy(path, condition) as copy:
            return _scan(copy, detectors)
    except NothingToEdit:
        return dict.fromkeys(detectors, Outcome(Status.NOT_EDITED))
    except Exception as error:
        return dict.fromkeys(detectors, _to_outcome(error))


@contextmanager
def write_edited_copy(path: Path, condition: Condition) -> Iterator[Path]:
    """Write a temporary copy of a video under a condition, which every detector then reads."""
    retoucher = None
    if condition.edits_faces:
        # On the CPU, so that the copy is the same whichever device scores it.
        retoucher = Retoucher(Mtcnn(torch.device("cpu"), STRICT_THRESHOLDS), condition)
    with scratch_folder() as scratch:
        degrade(path, condition, copy := scratch / "degraded.mp4", retoucher)
        if retoucher and not retoucher.found_a_face:
            raise NothingToEdit
        yield copy


def _scan(path: Path, detectors: Mapping[str, Detector]) -> dict[str, Outcome]:
    video = probe(path)
    scanning = _Scans()
    for name, detector in detectors.items():
        with scanning.catch_failure(name):
            scanning.scans[name] = detector.scan(video)
    # Detectors that read the file themselves want no frames, and may manage where we cannot.
    if watching := [name for name, scan in scanning.scans.items() if scan.frames != ()]:
        like_opencv = {name for name in watching if getattr(detectors[name], "like_opencv", False)}
        with scanning.catch_failure(*watching):
            scanning.show(video, like_opencv)
    for name, scan in list(scanning.scans.items()):
        with scanning.catch_failure(name):
            scanning.outcomes[name] = scan.finish()
    return _add_detail(scanning.outcomes, describe_truncation(video))


def _score_sound(path: Path, detectors: Mapping[str, Detector]) -> dict[str, Outcome]:
    missing = check_sound(path)  # Research code scores an empty file as padding, without a word.
    scanning = _Scans()
    for name, detector in detectors.items():
        with scanning.catch_failure(name):
            if not (isinstance(detector, FileDetector) and detector.takes_sound):
                raise UnreadableVideo(NEEDS_PICTURES)
            scanning.outcomes[name] = detector.judge(path.resolve())
    return _add_detail(scanning.outcomes, missing)


def _add_detail(outcomes: Mapping[str, Outcome], detail: str) -> dict[str, Outcome]:
    return {name: replace(each, detail=each.detail or detail) for name, each in outcomes.items()}


class _Scans:
    """The scans of one video that are still running, and the outcomes of those that have ended."""

    def __init__(self) -> None:
        self.scans: dict[str, Scan] = {}
        self.outcomes: dict[str, Outcome] = {}

    @contextmanager
    def catch_failure(self, *names: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            for name in names:
                self.outcomes.setdefault(name, _to_outcome(error))
                self.scans.pop(name, None)

    def show(self, video: Video, like_opencv: Container[str]) -> None:
        for number, decoded in decode(video, lambda number: bool(self._list_scans_for(number))):
            frames: dict[bool, Frame] = {}  # Scans that get the same pixels share their searches.
            for name in self._list_scans_for(number):
                apart = name in like_opencv and decoded.differs_in_opencv
                if apart not in frames:
                    frames[apart] = Frame(number, decoded.pixels(like_opencv=apart))
                with self.catch_failure(name):
                    self.scans[name].see(frames[apart])

    def _list_scans_for(self, number: int) -> list[str]:
        return [name for name, scan in self.scans.items() if number in scan.frames]


def _to_outcome(error: Exception) -> Outcome:
    """Turn an exception into an outcome.

    A GPU's fault is not the video's, and may last: it ends the worker, which is replaced.
    """
    if is_gpu_fault(error):
        raise make_gpu_fault(error) from error
    if isinstance(error, UnreadableVideo):
        return Outcome(Status.UNREADABLE, detail=str(error))
    return Outcome.failed(error)


class Scorer:
    """Scores videos in this process.

    By itself it is a worker that nothing watches: a hang or a crash in it is the caller's.
    """

    def __init__(self, spec: WorkerSpec) -> None:
        self.spec = spec

    def start(self) -> None:
        spec = self.spec
        remove_abandoned_scratch()
        set_cores(spec.cores)
        cv2.setNumThreads(1)  # The lanes fill the cores.
        device = choose_device(spec.device)
        try:
            self._detectors = {recipe.key: recipe.build(device) for recipe in spec.recipes}
        except Exception as error:
            # A loader may have taken the GPU's fault for one of the weights.
            if is_gpu_fault(cause := error.__cause__ or error):
                raise make_gpu_fault(cause) from error
            raise
        self._lanes = make_thread_pool(spec.lanes, cores_each=max(spec.cores // spec.lanes, 1))

    def start_for_caller(self) -> Readiness:
        """Start, and gather what the process that waits for this one must be told."""
        log = logging.getLogger("evenface")
        said = BufferingHandler(capacity=1000)
        log.addHandler(said)
        try:
            self.start()
        except DetectorError as error:
            return Readiness(str(error), is_gpu_fault=isinstance(error, GpuFault))
        finally:
            log.removeHandler(said)
        return Readiness(warnings=tuple(record.getMessage() for record in said.buffer))

    def submit(self, job: Job) -> Future[Outcomes]:
        return self._lanes.submit(self._score, job)

    def stop(self) -> None:
        self._detectors = {}

    def _score(self, job: Job) -> Outcomes:
        if not job.path.exists():
            # It was there a moment ago, so this must not be kept as the video's own fault.
            unseen = Outcome(Status.ERROR, detail="the worker cannot see the file; is it shared?")
            return dict.fromkeys(job.detectors, unseen)
        detectors = {key: self._detectors[key] for key in job.detectors}
        return score_video(job.path, detectors, job.condition)
