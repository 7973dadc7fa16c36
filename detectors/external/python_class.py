"""A user's own class, with a method `score(path)`."""

from __future__ import annotations

import importlib.util
import inspect
import pkgutil
import sys
from operator import attrgetter
from pathlib import Path
from typing import Any

import torch

from detectors.errors import DetectorError
from detectors.external.whole_file import FileDetector
from detectors.recipe import Recipe


class _Adapter(FileDetector):
    def __init__(self, instance: Any) -> None:
        super().__init__()
        self._score = instance.score

    def score(self, path: Path) -> float | None:
        try:
            score: float | None = self._score(path)
        except SystemExit as stop:  # Research code often ends the program on a bad file.
            raise RuntimeError(f"the detector called exit({stop.code!r})") from stop
        return score


def build(recipe: Recipe, device: torch.device) -> FileDetector:
    """Make the user's class into a detector.

    The class gets its `options`, and `weights` and `device` if it has such parameters.
    """
    name = recipe.settings["object"]
    try:
        kind = _resolve(name, recipe.place["folder"])
        offered = {"weights": recipe.place.get("weights"), "device": device}
        asked = inspect.signature(kind).parameters
        arguments = {key: value for key, value in offered.items() if key in asked and value}
        if offered["weights"] and "weights" not in asked:
            raise TypeError("weights are given, and it has no parameter called weights")
        return _Adapter(kind(**arguments, **recipe.settings["options"]))
    except Exception as error:  # It is the user's code that runs here.
        raise DetectorError(
            f"Cannot set up {name}: {type(error).__name__}: {error}. "
            "It must be a class with a method score(path)."
        ) from error


def _resolve(name: str, folder: Path) -> Any:
    module, _, attribute = name.rpartition(":")
    if not module.endswith(".py"):
        return pkgutil.resolve_name(name)
    path = folder / module
    spec = importlib.util.spec_from_file_location(f"evenface_detector_{path.stem}", path)
    assert spec is not None
    sys.modules[spec.name] = loaded = importlib.util.module_from_spec(spec)
    # As for a script, the modules beside it can be imported.
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    # Compiled afresh: cached bytecode goes by the second, and could outlive a quick edit.
    exec(compile(path.read_bytes(), path, "exec"), vars(loaded))
    return attrgetter(attribute)(loaded)
