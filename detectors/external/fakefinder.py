"""The detectors of a running FakeFinder (IQT Labs), through its HTTP API."""

from __future__ import annotations

import json
import threading
from collections import defaultdict
from pathlib import Path

import torch

from detectors.base import FileDetector, evenly_spaced
from detectors.errors import DetectorError
from detectors.external.fakefinder_api import call, list_models
from detectors.faces.mtcnn import STRICT_THRESHOLDS, Mtcnn
from detectors.recipe import Recipe
from detectors.system.files import hash_file, scratch_folder
from detectors.video.decode import probe, read_frames
from detectors.video.encode import remux_to_mp4

_FAIL_AS_HALF = ("selimsef", "eighteen")
"""These models return 0.5 when they find no face, and also after any exception."""
_RAISE_WITHOUT_FACE = ("wm",)
FRAMES_SEARCHED = 8

_server_locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
"""A lock for each server, whose models share a GPU and run out of memory if asked at once."""
_uploads: defaultdict[str, set[str]] = defaultdict(set)
"""The videos that each server has, so that its six models share one upload of each."""


class FakeFinderModel(FileDetector):
    takes_sound = False

    def __init__(self, recipe: Recipe, device: torch.device) -> None:
        super().__init__()
        self._url = recipe.settings["url"]
        (self._model,) = recipe.settings["models"]
        self._timeout = recipe.place["timeout"]
        if self._model not in (offered := list_models(self._url)):
            raise DetectorError(f"FakeFinder has no {self._model!r}. It has {', '.join(offered)}.")
        _uploads.pop(self._url, None)
        self._lock = _server_locks[self._url]
        self._finder = Mtcnn(device, STRICT_THRESHOLDS)

    def score(self, path: Path) -> float | None:
        with self._lock:
            score = self._ask(self._upload(path))
        if score is None:
            if self._model in _RAISE_WITHOUT_FACE and not self._shows_a_face(path):
                return None
            raise RuntimeError(f"FakeFinder's {self._model} gave no result. See its log.")
        if score != 0.5:
            return score
        if self._model in _FAIL_AS_HALF and self._shows_a_face(path):
            raise RuntimeError(
                f"FakeFinder's {self._model} answered 0.5, as it does after any failure, for a "
                "video that shows a face. See its log."
            )
        return None

    def _ask(self, name: str) -> float | None:
        """Ask for one score. A detector's error comes back as 200, with its item left out."""
        question = [{"modelName": self._model, "location": [name]}]
        answer = call("POST", self._url, "fakefinder", self._timeout, json=question)
        tables = json.loads(answer) if isinstance(answer, str) else answer
        for table in tables:
            for row, found in table["filename"].items():
                if found == name and (score := table[self._model][row]) is not None:
                    return float(score)
        return None

    def _shows_a_face(self, path: Path) -> bool:
        """Tell a failure from a video without a face, which the server's answer does not."""
        video = probe(path)
        wanted = evenly_spaced(FRAMES_SEARCHED, video.frames)
        frames = read_frames(video, wanted.__contains__)
        return any(self._finder.find(pixels) for _, pixels in frames)

    def _upload(self, path: Path) -> str:
        # Uploads of one name overwrite each other, and one detector skips names that are not .mp4.
        name = f"{hash_file(path)[:32]}.mp4"
        if name not in _uploads[self._url]:
            with scratch_folder() as scratch, remux_to_mp4(path, scratch).open("rb") as file:
                call("POST", self._url, "upload", self._timeout, files={"file": (name, file)})
            _uploads[self._url].add(name)
        return name
