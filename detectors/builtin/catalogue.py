"""The built-in detectors by name. Each folder here is one, and its `spec.py` describes it."""

from __future__ import annotations

import difflib
import pkgutil
from importlib import import_module
from pathlib import Path

from detectors import builtin
from detectors.builtin.spec import Spec
from detectors.errors import DetectorError
from detectors.recipe import Recipe

BUILT_IN: dict[str, Spec] = {
    folder.name: import_module(f"{builtin.__name__}.{folder.name}.spec").SPEC
    for folder in pkgutil.iter_modules(builtin.__path__)
    if folder.ispkg
}


def spec_of(name: str) -> Spec | None:
    """Find a detector by its name, which may have a variant, as in `mesonet:Meso4_DF`."""
    return BUILT_IN.get(name.partition(":")[0].lower())


def recipe_for(name: str, weights: Path | None = None) -> Recipe:
    """Make the recipe of a detector, or of `detector:variant` for one of its published files."""
    kind, _, variant = name.partition(":")
    spec = spec_of(kind)
    if spec is None:
        close = difflib.get_close_matches(kind.lower(), BUILT_IN, n=1)
        hint = f" Did you mean {close[0]}?" if close else ""
        raise DetectorError(
            f"Unknown detector {kind!r}.{hint} Built in: {', '.join(BUILT_IN)}. "
            "Declare any other in audit.toml."
        )
    if weights is not None and not weights.exists():
        raise DetectorError(f"The weights {weights} do not exist. Name a file or a folder.")
    paths = tuple(path.absolute() for path in spec.locate(variant, weights))
    return Recipe(
        spec.identity,
        spec.factory,
        spec.version,
        paths,
        supports_float16=spec.supports_float16,
        is_small=spec.is_small,
    )
