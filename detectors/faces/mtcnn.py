"""facenet-pytorch's MTCNN, on whichever device it is given."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import torch
from PIL import Image

from detectors.faces.cascade import Cascade
from detectors.faces.face import Face
from detectors.system.threads import on_device
from detectors.video.decode import Pixels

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
            pixels = np.asarray(Image.fromarray(pixels).resize(size))
        search = partial(_cascade(self.device).find, pixels, self.thresholds, self.min_face)
        return [
            Face(face.box * shrink, face.confidence, face.landmarks * shrink)
            for face in on_device(self.device.type, search)
        ]


_cascade = cache(Cascade)
