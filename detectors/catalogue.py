"""The built-in detectors by name, and where their weights come from."""

from __future__ import annotations

import difflib
import logging
from collections.abc import Callable
from pathlib import Path

from detectors.errors import DetectorError
from detectors.recipe import Recipe
from detectors.weights import PublishedFile, cache_folder, fetch

log = logging.getLogger("evenface")

_MESONET_URL = (
    "https://raw.githubusercontent.com/DariusAf/MesoNet/"
    "2144d56a30e48cdcac1976ff13a1c5cdc86376c6/weights"
)
MESONET_FILES = {
    variant: PublishedFile(f"{variant}.h5", f"{_MESONET_URL}/{variant}.h5", sha256)
    for variant, sha256 in {
        "Meso4_DF": "036ed30d04ffd9c7506f825b97c86aa64915f5818931da96817b169aad790af5",
        "Meso4_F2F": "bcfda015d217b9f8d6557693edbdf9f4e79cfd22672541968dd0e2954462b5d7",
        "MesoInception_DF": "234586d40058e76ef8b6f27ca4b63c06e31c2a5a69c0d8ba6f30b1468ab7bafa",
        "MesoInception_F2F": "d4533ac8a3197dc35c47405d23d99e888c1d0135e267e03540c7451feaccff3f",
    }.items()
}


def recipe_for(name: str, weights: Path | None = None) -> Recipe:
    """`name` is a detector, or `detector:variant` for one of its published weight files."""
    kind, _, variant = name.partition(":")
    make = _RECIPES.get(kind.lower())
    if make is None:
        close = difflib.get_close_matches(kind.lower(), _RECIPES, n=1)
        hint = f" Did you mean {close[0]}?" if close else ""
        raise DetectorError(f"Unknown detector {kind!r}.{hint} Known: {', '.join(_RECIPES)}.")
    if weights is not None and not weights.exists():
        raise DetectorError(f"The weights {weights} do not exist. Name a file or a folder.")
    return make(variant, weights)


def _mesonet(variant: str, weights: Path | None) -> Recipe:
    """The authors publish four separate detectors, so a folder is never averaged."""
    if variant and variant not in MESONET_FILES:
        raise DetectorError(f"mesonet has no {variant!r}. It has {', '.join(MESONET_FILES)}.")
    wanted = [MESONET_FILES[variant]] if variant else list(MESONET_FILES.values())
    if weights is None:
        path = fetch(wanted[0], cache_folder("mesonet"))
    elif weights.is_dir():
        present = [weights / file.name for file in wanted if (weights / file.name).is_file()]
        if not present:
            names = " or ".join(file.name for file in wanted)
            raise DetectorError(f"{weights} holds no {names}. Name the weight file itself.")
        path = present[0]
    elif variant and weights.stem != variant and weights.stem in MESONET_FILES:
        raise DetectorError(f"mesonet:{variant} was given {weights.name}. Name the folder instead.")
    else:
        path = weights
    if not variant and path != weights:
        log.info("mesonet uses %s. Ask for another by name, as in mesonet:Meso4_F2F.", path.name)
    return Recipe("detectors.mesonet:MesoNet", version=1, weights=(path,))


def _tinynet(variant: str, weights: Path | None) -> Recipe:
    if variant or weights is None or not weights.is_file():
        raise DetectorError(
            "tinynet has no published weights. Give it the file tinynet.pt that "
            "`evenface demo` trains and leaves in its workspace."
        )
    return Recipe("detectors.tinynet:load", version=1, weights=(weights,))


_RECIPES: dict[str, Callable[[str, Path | None], Recipe]] = {
    "mesonet": _mesonet,
    "tinynet": _tinynet,
}
