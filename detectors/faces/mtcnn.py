"""facenet-pytorch's MTCNN, on whichever device it is given."""

from __future__ import annotations

import threading
from dataclasses import dataclass
from functools import cache

import torch

from detectors.faces.cascade import Cascade
from detectors.faces.cascade_networks import AsTheLibrary, InFixedShapes
from detectors.faces.face import Face
from detectors.faces.halving import as_pillow_resizes
from detectors.video.decode import Pixels

_LOADING = threading.Lock()

STRICT_THRESHOLDS = (0.6, 0.7, 0.9)
"""At the library's last threshold of 0.7, the back of a neck can pass for a face."""


@dataclass(frozen=True)
class Mtcnn:
    """A search for faces, largest first. The defaults are the library's."""

    device: torch.device
    thresholds: tuple[float, float, float] = (0.6, 0.7, 0.7)
    min_face: int = 20
    """In pixels of the image that is searched."""
    longest_side: int = 960
    """A larger frame is searched at this size."""
    shrink: int | None = None
    """Instead, every frame is searched at this fraction of its size."""

    def find(self, pixels: Pixels) -> list[Face]:
        height, width = pixels.shape[:2]
        shrink = self.shrink or max(1.0, max(height, width) / self.longest_side)
        size = int(width / shrink), int(height / shrink)
        if min(size) < self.min_face:
            return []
        if size != (width, height):
            pixels = as_pillow_resizes(pixels, *size)
        found = self._cascade.find(pixels, self.thresholds, self.min_face)
        return [Face(face.box * shrink, face.confidence, face.landmarks * shrink) for face in found]

    @property
    def _cascade(self) -> Cascade:
        with _LOADING:  # Threads that each made their own would not share batches.
            return _cascade_on(self.device)


@cache
def _cascade_on(device: torch.device) -> Cascade:
    return Cascade(AsTheLibrary() if device.type == "cpu" else InFixedShapes(device))
