"""The detectors of a running FakeFinder (IQT Labs), through its HTTP API."""

from __future__ import annotations

import json
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import requests

from detectors.errors import DetectorError
from detectors.outside.whole_file import FileDetector
from detectors.recipe import Recipe
from detectors.weights import TIMEOUT_SECONDS, sha256_of

if TYPE_CHECKING:
    import torch

MODELS = ("selimsef", "eighteen", "medics", "ntech", "wm", "boken")

_uploads: defaultdict[str, set[str]] = defaultdict(set)
"""By server, so that its six models share one upload of each video."""


def list_models(url: str) -> list[str]:
    try:
        models: list[str] = _call("GET", url, "fakefinder", TIMEOUT_SECONDS)["models"]
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise DetectorError(
            f"No FakeFinder API answers at {url}. Start it, and name its API (port 5000 as "
            "shipped) and not its web page."
        ) from error
    return models


class FakeFinderModel(FileDetector):
    def __init__(self, recipe: Recipe, device: torch.device) -> None:
        super().__init__()
        self._url, (self._model,) = recipe.settings["url"], recipe.settings["models"]
        self._timeout = recipe.place["timeout"]
        if self._model not in (offered := list_models(self._url)):
            raise DetectorError(f"FakeFinder has no {self._model!r}. It has {', '.join(offered)}.")
        _uploads.pop(self._url, None)

    def score(self, path: Path) -> float | None:
        name = self._upload(path)
        # A detector's error comes back as 200 with the item left out, so ask one thing at a time.
        question = [{"modelName": self._model, "location": [name]}]
        answer = _call("POST", self._url, "fakefinder", self._timeout, json=question)
        for table in json.loads(answer) if isinstance(answer, str) else answer:
            for row, found in table["filename"].items():
                if found == name and (score := table[self._model][row]) is not None:
                    # Exactly one half is what its detectors return when they find no face.
                    return None if score == 0.5 else float(score)
        raise RuntimeError(f"FakeFinder's {self._model} gave no result. See its log.")

    def _upload(self, path: Path) -> str:
        # Uploads of one name overwrite each other, and one detector skips names that are not .mp4.
        name = f"{sha256_of(path)[:32]}.mp4"
        if name not in _uploads[self._url]:
            from detectors.video.encode import as_mp4  # Loads FFmpeg.

            with (
                tempfile.TemporaryDirectory() as scratch,
                as_mp4(path, Path(scratch)).open("rb") as file,
            ):
                _call("POST", self._url, "upload", self._timeout, files={"file": (name, file)})
            _uploads[self._url].add(name)
        return name


def _call(method: str, url: str, route: str, timeout: float, **body: Any) -> Any:
    address = f"{url.rstrip('/')}/{route}/"
    response = requests.request(method, address, timeout=timeout, allow_redirects=False, **body)
    if response.status_code != 200:
        raise OSError(f"FakeFinder answered {response.status_code}: {response.text[:200]}")
    return response.json()
