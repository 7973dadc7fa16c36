"""facenet-pytorch's MTCNN, on whichever device it is given."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import numpy as np
import torch
from facenet_pytorch import MTCNN
from PIL import Image

from detectors.faces.face import Face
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
            return []  # The library fails on an image too small to hold a face.
        image = Image.fromarray(pixels).resize(size)
        network = _network(self.device, self.thresholds, self.min_face)
        boxes, confidences, landmarks = network.detect(image, landmarks=True)
        if boxes is None:
            return []
        return [
            Face(box.astype(np.float64) * shrink, float(p), points.astype(np.float64) * shrink)
            for box, p, points in zip(boxes, confidences, landmarks, strict=True)
        ]


@cache
def _network(device: torch.device, thresholds: tuple[float, ...], min_face: int) -> MTCNN:
    return MTCNN(min_face_size=min_face, thresholds=list(thresholds), device=device).eval()
