"""What Evenface knows of a built-in detector without loading it, and how weights are found."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from detectors.errors import DetectorError
from detectors.system.downloads import PublishedFile, fetch
from detectors.system.files import cache_folder


@dataclass(frozen=True, kw_only=True)
class Spec:
    about: str
    """A few words for `evenface detectors`."""
    identity: str
    """In its scores' keys, so it never changes. The first ones look like paths to code."""
    factory: str
    """`module:callable`, which takes a recipe and a device and returns the detector."""
    version: int
    """Raise it when a change to the detector's own code moves its scores."""
    files: tuple[str, ...] = ()
    """The names of its published weights."""
    locate: Callable[[str, Path | None], list[Path]]
    """Finds its weights from a variant, which may be empty, and the path that the user named."""
    supports_float16: bool = False
    """Its classifier works in half precision."""
    is_small: bool = False
    """Its networks take a few megabytes, so several processes may each load them."""

    # For its model card.
    authors: str
    licence: str
    source: str = ""
    method: str
    training_data: str
    trained_on: tuple[str, ...] = ()
    """Data sets, by the names under which Evenface recognises them."""


def files_under(folder: Path, names: tuple[str, ...]) -> dict[str, Path]:
    """Find those of `names` that are there, at any depth, since archives unpack into subfolders."""
    found = {name: sorted(folder.rglob(name), key=lambda p: (len(p.parts), p)) for name in names}
    return {name: paths[0] for name, paths in found.items() if paths}


def published_weights(
    kind: str, files: Mapping[str, PublishedFile], variant: str, weights: Path | None, most: int
) -> list[Path]:
    """Find the file that was named, or else the first `most` of the published ones."""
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
