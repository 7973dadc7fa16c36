"""What every kind of detector in `audit.toml` shares, and the scales that scores can have."""

from __future__ import annotations

import re
from abc import abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field
from scipy.special import expit

from detectors.errors import DetectorError
from detectors.recipe import Recipe


def _normalise_path(value: Any) -> Any:
    return Path(value.replace("\\", "/")).expanduser() if isinstance(value, str) else value


UserPath = Annotated[Path, BeforeValidator(_normalise_path)]
"""A path relative to the workspace, so that the workspace can be moved or copied."""

Seconds = Annotated[float, Field(gt=0)]


class Declaration(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    identity: ClassVar[str]
    """Part of each score's key. It looks like a path to code, but stays when the code moves."""
    factory: ClassVar[str]
    first_keys: ClassVar[tuple[str, ...]] = ()
    """The first release's settings, which are always in a score's key. A later setting is there
    only if it differs from its default, so adding one discards no score."""

    kind: str | None = None
    weights: UserPath | None = None
    threshold: Annotated[float, Field(ge=0, le=1)] | None = None

    @abstractmethod
    def recipes(self, name: str, folder: Path) -> dict[str, Recipe]:
        """Make the detector's recipes, by their names in results. `folder` is the workspace."""

    def needs_pictures(self, name: str) -> bool:
        """Say whether it cannot score sound. Unlike `recipes`, this downloads nothing."""
        return False

    def with_weights(self, weights: Path) -> Self:
        """Declare the same detector with other weights."""
        return self.changed(weights=weights)

    def changed(self, **changes: object) -> Self:
        stated = {name: getattr(self, name) for name in self.model_fields_set}
        return self.model_validate(stated | changes)

    def _make_recipe(self, folder: Path, files: list[Path], **changes: Any) -> Recipe:
        """Make a recipe whose key holds the settings and the content of weights and `files`."""
        settings = self.model_dump(
            mode="json", exclude={"weights", "threshold"}, exclude_defaults=True
        )
        settings |= self.model_dump(mode="json", include={"kind", *self.first_keys}) | changes
        place = {"folder": folder.resolve()}
        if self.weights:
            place["weights"] = (folder / self.weights).resolve()
            files = [*list_weight_files(folder / self.weights), *files]
        revision = str(settings.get("version", ""))
        weights = tuple(file.absolute() for file in files)  # A node of a cluster works elsewhere.
        return Recipe(self.identity, self.factory, 1, weights, settings, place, revision=revision)


def list_weight_files(path: Path) -> list[Path]:
    if not path.exists():
        raise DetectorError(f"The weights {path} do not exist. Name a file or a folder.")
    inside = (file for file in sorted(path.rglob("*")) if file.is_file())
    visible = [f for f in inside if not any(p.startswith(".") for p in f.relative_to(path).parts)]
    return visible if path.is_dir() else [path]


PROBABILITY_SCALES = ("probability", "logit", "logit-of-real")
"""The scales whose scores are probabilities, and not only in the same order."""
POOLS: dict[str, Callable[[NDArray[Any]], float]] = {
    "mean": np.mean,
    "median": np.median,
    "max": np.max,
}


def rescale_scores(scores: NDArray[np.float64], scale: str) -> NDArray[np.float64]:
    """Convert from one of `PROBABILITY_SCALES`, or two ends from real to fake, as in `0:100`."""
    if scale == "probability":
        return scores
    if scale in PROBABILITY_SCALES:
        return expit(scores if scale == "logit" else -scores)
    real, fake = map(float, scale.split(":"))
    # Adding 0 turns the -0.0 of a reversed scale into 0.
    return (scores - real) / (fake - real) + 0.0


def validate_scale(scale: str) -> str:
    ends = re.fullmatch(r"(-?\d+\.?\d*):(-?\d+\.?\d*)", scale)
    if scale not in PROBABILITY_SCALES and (ends is None or float(ends[1]) == float(ends[2])):
        raise ValueError(
            f"The scale {scale!r} should be probability, logit, logit-of-real, or like 0:100."
        )
    return scale
