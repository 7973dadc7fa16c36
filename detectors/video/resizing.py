"""Scaling a picture."""

from __future__ import annotations

import cv2
import numpy as np

from detectors.video.decode import Pixels


def resize(pixels: Pixels, width: int, height: int) -> Pixels:
    """Scale a picture: by area when shrinking, cubic when enlarging."""
    shrinking = max(width, height) < max(pixels.shape[:2])
    method = cv2.INTER_AREA if shrinking else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(pixels, (width, height), interpolation=method), dtype=np.uint8)
