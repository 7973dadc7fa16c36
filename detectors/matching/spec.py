"""Which embedder matches faces, and where its weights are. It imports no torch."""

from __future__ import annotations

import bz2
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from detectors.declaration import UserPath
from detectors.errors import DetectorError
from detectors.external.model_files import list_external_files, require_output
from detectors.recipe import Recipe
from detectors.system.downloads import PublishedFile, fetch
from detectors.system.files import cache_folder, hash_file

DLIB_NAME = "dlib_face_recognition_resnet_model_v1.dat"
DLIB_SHA256 = "55533b28a95800a551ba546ba62fe69625c7e95a7061c338adffead08719da30"
DLIB_ARCHIVE = PublishedFile(
    f"{DLIB_NAME}.bz2",
    "https://raw.githubusercontent.com/davisking/dlib-models/"
    f"fd81b6308a6a73d4ce08859eb2f4b628a21e27a2/{DLIB_NAME}.bz2",
    "abb1f61041e434465855ce81c2bd546e830d28bcbed8d27ffbe5bb408b11553a",
)
DLIB_DISTANCE = 0.45
"""At dlib's own 0.6, it takes 28% of pairs of Black people for one person, and 0.3% of White."""
ONNX_DISTANCE = 0.9
"""Between unit vectors. It is a cosine of 0.6, which is strict for models of the ArcFace kind."""

VERSION = 1
"""Raise it when a change to choosing, aligning or pooling faces moves an embedding."""

Channels = tuple[float, float, float]


class Matcher(BaseModel):
    """What `[matching]` in `audit.toml` can say."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    weights: UserPath | None = None
    """dlib's file, or an ONNX embedder. By default dlib's is downloaded."""
    distance: Annotated[float, Field(gt=0)] | None = None
    """Clips within it are merged."""
    size: Annotated[int, Field(ge=16, le=1024)] = 112
    mean: Channels = (0.5, 0.5, 0.5)
    std: Channels = (0.5, 0.5, 0.5)
    output: str | None = None
    """These four are for an ONNX embedder. The last names the embedding among several outputs."""

    @property
    def is_onnx(self) -> bool:
        return self.weights is not None and self.weights.suffix.lower() == ".onnx"

    @property
    def merging_distance(self) -> float:
        return self.distance or (ONNX_DISTANCE if self.is_onnx else DLIB_DISTANCE)

    def recipe(self, folder: Path) -> Recipe:
        """Find the weights, by a download if none are named. `folder` is the workspace."""
        path = _download_dlib_weights() if self.weights is None else folder / self.weights
        if path.is_dir():
            path /= DLIB_NAME
        if not path.is_file():
            raise DetectorError(
                f"The weights {path} do not exist. Name {DLIB_NAME}, or an ONNX file."
            )
        settings, files = {}, [path]
        if self.is_onnx:
            keys = {"size", "mean", "std", "output"}
            settings = self.model_dump(mode="json", include=keys, exclude_none=True)
            files += list_external_files(path)
            require_output(path, self.output)
        weights = tuple(file.absolute() for file in files)
        factory = "detectors.matching.embedder:FaceEmbedder"
        return Recipe("matcher", factory, VERSION, weights, settings, is_small=not self.is_onnx)


def _download_dlib_weights() -> Path:
    folder = cache_folder("matcher")
    path = folder / DLIB_NAME
    if not path.is_file() or hash_file(path) != DLIB_SHA256:
        content = bz2.decompress(fetch(DLIB_ARCHIVE, folder).read_bytes())
        partial = path.with_suffix(".partial")
        partial.write_bytes(content)
        partial.replace(path)
    return path
