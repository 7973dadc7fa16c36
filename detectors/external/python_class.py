"""A user's own class, with a method `score(path)`, or `score(samples)` for sound."""

from __future__ import annotations

import json
import pkgutil
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np
import torch

from detectors.base import FileDetector
from detectors.errors import DetectorError
from detectors.external import class_server
from detectors.external.command import CommandDetector
from detectors.external.declarations import PACKAGES
from detectors.outcome import Status
from detectors.recipe import Recipe
from detectors.system.files import scratch_folder
from detectors.video.sound import Samples, read_samples

HOME = Path(__file__).resolve().parents[2]
_NO_LIMIT = 7 * 24 * 3600
"""A time limit in seconds that is never reached, since the worker's own limit applies."""


class _Adapter(FileDetector):
    """Calls `score` with a file's path, or given a rate with its samples."""

    def __init__(self, score: Callable[[Any], float | None], rate: int | None) -> None:
        super().__init__()
        self._score = score
        self._rate = rate
        self.declined = Status.NO_SPEECH if rate else Status.NO_FACE

    def score(self, path: Path) -> float | None:
        try:
            return self._score(read_samples(path, self._rate) if self._rate else path)
        except SystemExit as stop:  # Research code often ends the program on a bad file.
            raise RuntimeError(f"the detector called exit({stop.code!r})") from stop


def build(recipe: Recipe, device: torch.device) -> FileDetector:
    """Make the user's class into a detector.

    The class gets its `options`, and `weights` and `device` if it has such parameters.
    """
    name, folder = recipe.settings["object"], recipe.place["folder"]
    try:
        if "python" in recipe.settings or _clashes_with_our_packages(name, folder):
            return _start_in_subprocess(recipe, device)
        try:
            kind = _resolve(name, folder)
            arguments = class_server.select_arguments(kind, recipe.place.get("weights"), device)
            instance = kind(**arguments, **recipe.settings["options"])
            return _Adapter(instance.score, recipe.settings.get("sample_rate"))
        except ImportError as error:
            # It has put its own package of that name on the path, and was given ours.
            if (error.name or "").partition(".")[0] not in PACKAGES:
                raise
            return _start_in_subprocess(recipe, device)
    except DetectorError:
        raise
    except Exception as error:  # It is the user's code that runs here.
        raise DetectorError(
            f"Cannot set up {name}: {type(error).__name__}: {error}. "
            "It must be a class with a method score(path)."
        ) from error


def _clashes_with_our_packages(name: str, folder: Path) -> bool:
    module = name.rpartition(":")[0]
    if not module.endswith(".py"):
        return module.partition(".")[0] in PACKAGES
    # A workspace has folders with these names too, which hold no code.
    beside = [(folder / module).parent / package for package in PACKAGES]
    return any(any(each.glob("*.py")) and each.resolve().parent != HOME for each in beside)


def _start_in_subprocess(recipe: Recipe, device: torch.device) -> FileDetector:
    rate = recipe.settings.get("sample_rate")
    stated = {
        "object": recipe.settings["object"],
        "options": recipe.settings["options"],
        "weights": str(recipe.place.get("weights", "")),
        "device": str(device),
        "takes_samples": bool(rate),
        "home": str(HOME),
        "packages": PACKAGES,
    }
    python = recipe.settings.get("python", sys.executable)
    command = [python, class_server.__file__, json.dumps(stated)]
    served = replace(recipe, settings={"command": command}).with_place(timeout=_NO_LIMIT)
    detector = CommandDetector(served, device)
    detector.ask("")
    return _Adapter(partial(_hand_over_samples, detector), rate) if rate else detector


def _hand_over_samples(server: CommandDetector, samples: Samples) -> float | None:
    with scratch_folder() as scratch:
        np.save(file := scratch / "samples.npy", samples)
        return server.score(file)


def _resolve(name: str, folder: Path) -> Any:
    module, _, attribute = name.rpartition(":")
    if not module.endswith(".py"):
        return pkgutil.resolve_name(name)
    path = folder / module
    # As for a script, the modules beside it can be imported.
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    return attrgetter(attribute)(class_server.load_file(path))
