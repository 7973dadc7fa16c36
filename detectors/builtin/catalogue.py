"""The built-in detectors by name, and how each one finds its weights."""

from __future__ import annotations

import difflib
import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from detectors import published
from detectors.errors import DetectorError
from detectors.recipe import Recipe
from detectors.system.downloads import PublishedFile, cache_folder, fetch, fetch_archive

log = logging.getLogger("evenface")


@dataclass(frozen=True)
class BuiltIn:
    about: str
    identity: str
    """In its scores' keys. It looks like a path to code, but stays as it is when the code moves."""
    factory: str
    version: int
    files: tuple[str, ...]
    """The names of its published weights."""
    locate: Callable[[str, Path | None], list[Path]]
    """From a variant, which may be empty, and the weights that the user named."""
    can_halve: bool = False


def recipe_for(name: str, weights: Path | None = None) -> Recipe:
    """`name` is a detector, or `detector:variant` for one of its published weight files."""
    kind, _, variant = name.partition(":")
    found = BUILT_IN.get(kind.lower())
    if found is None:
        close = difflib.get_close_matches(kind.lower(), BUILT_IN, n=1)
        hint = f" Did you mean {close[0]}?" if close else ""
        raise DetectorError(
            f"Unknown detector {kind!r}.{hint} Built in: {', '.join(BUILT_IN)}. "
            "Declare any other in audit.toml."
        )
    if weights is not None and not weights.exists():
        raise DetectorError(f"The weights {weights} do not exist. Name a file or a folder.")
    paths = tuple(path.absolute() for path in found.locate(variant, weights))
    return Recipe(found.identity, found.factory, found.version, paths, can_halve=found.can_halve)


def files_under(folder: Path, names: tuple[str, ...]) -> dict[str, Path]:
    """Those of `names` that are there, at any depth, since archives unpack into subfolders."""
    found = {name: sorted(folder.rglob(name), key=lambda p: (len(p.parts), p)) for name in names}
    return {name: paths[0] for name, paths in found.items() if paths}


def _variants(
    kind: str, files: Mapping[str, PublishedFile], variant: str, weights: Path | None, most: int
) -> list[Path]:
    """The file that was named, or else the first `most` of the published ones."""
    if variant and variant not in files:
        raise DetectorError(f"{kind} has no {variant!r}. It has {', '.join(files)}.")
    wanted = [files[variant]] if variant else list(files.values())
    names = tuple(file.name for file in wanted)
    if weights is None:
        return [fetch(file, cache_folder(kind)) for file in wanted[:most]]
    if weights.is_file():
        if weights.name not in names and any(weights.name == f.name for f in files.values()):
            raise DetectorError(f"{kind}:{variant} was given {weights.name}. Name the folder.")
        return [weights]
    if present := list(files_under(weights, names).values()):
        return present[:most]
    raise DetectorError(f"{weights} holds no weights of {kind}, such as {names[0]}.")


def _mesonet(variant: str, weights: Path | None) -> list[Path]:
    """The authors publish four separate detectors, so a folder is never averaged."""
    paths = _variants("mesonet", published.MESONET, variant, weights, most=1)
    if not variant and paths != [weights]:
        log.info("mesonet uses %s. Name another as in mesonet:Meso4_F2F.", paths[0].name)
    return paths


def _selimsef(variant: str, weights: Path | None) -> list[Path]:
    whole = len(published.SELIMSEF)
    paths = _variants("selimsef", published.SELIMSEF, variant, weights, most=whole)
    if not variant and len(paths) < whole:
        log.warning("selimsef uses %d of the %d checkpoints of its ensemble.", len(paths), whole)
    return paths


def _ntech(variant: str, weights: Path | None) -> list[Path]:
    if variant:
        raise DetectorError("ntech has no variants: its score needs all four of its networks.")
    folder = weights or cache_folder("ntech")
    if weights is None and len(files_under(folder, published.NTECH)) < len(published.NTECH):
        fetch_archive(published.NTECH_ARCHIVE, folder, published.NTECH)
    present = files_under(folder, published.NTECH)
    if missing := [name for name in published.NTECH if name not in present]:
        raise DetectorError(
            f"ntech needs a folder with its four released files, and {folder} lacks {missing[0]}."
        )
    return list(present.values())


def _tinynet(variant: str, weights: Path | None) -> list[Path]:
    if variant or weights is None or not weights.is_file():
        raise DetectorError(
            "tinynet has no published weights. Give it the file tinynet.pt that "
            "`evenface demo` trains and leaves in its workspace."
        )
    return [weights]


def _names(files: Mapping[str, PublishedFile]) -> tuple[str, ...]:
    return tuple(file.name for file in files.values())


BUILT_IN = {
    "mesonet": BuiltIn(
        about="MesoNet (Afchar et al. 2018)",
        identity="detectors.mesonet:MesoNet",
        factory="detectors.builtin.mesonet.model:MesoNet",
        version=1,
        files=_names(published.MESONET),
        locate=_mesonet,
    ),
    "selimsef": BuiltIn(
        about="first in the DFDC",
        identity="detectors.selimsef:Selimsef",
        factory="detectors.builtin.selimsef.model:Selimsef",
        version=1,
        files=_names(published.SELIMSEF),
        locate=_selimsef,
        can_halve=True,
    ),
    "ntech": BuiltIn(
        about="third in the DFDC",
        identity="detectors.ntech.detector:NTech",
        factory="detectors.builtin.ntech.model:NTech",
        version=1,
        files=published.NTECH,
        locate=_ntech,
        can_halve=True,
    ),
    "tinynet": BuiltIn(
        about="the demo's own",
        identity="detectors.tinynet:load",
        factory="detectors.builtin.tinynet.model:load",
        version=1,
        files=(),
        locate=_tinynet,
    ),
}
