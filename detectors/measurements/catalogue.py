"""The measurements by name. Each file in `kinds` is one, and its name is the column's."""

from __future__ import annotations

import pkgutil
from importlib import import_module

from detectors.measurements import kinds
from detectors.measurements.measurement import Measurement
from detectors.recipe import Recipe

VERSION = 1
"""Raise it when a change to choosing frames or cutting the face moves a value."""

MEASUREMENTS: dict[str, Measurement] = {
    file.name: import_module(f"{kinds.__name__}.{file.name}").MEASUREMENT
    for file in pkgutil.iter_modules(kinds.__path__)
}

MEASURING_RECIPE = Recipe(
    "meter",
    "detectors.measurements.measurer:QualityMeasurer",
    VERSION,
    settings={name: each.version for name, each in MEASUREMENTS.items()},
    is_small=True,
)
