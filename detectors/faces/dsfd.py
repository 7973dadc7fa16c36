"""The search for faces that NTech's detector makes with DSFD."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torchvision.ops import nms

from detectors.faces.dsfd_network import LEVELS, DsfdNetwork
from detectors.faces.face import Face
from detectors.nn.fixed_batches import FixedBatches
from detectors.nn.fusion import for_inference
from detectors.nn.winograd import with_winograd
from detectors.video.decode import Pixels

LONGER_SIDE = 512
BGR_MEAN = (104, 117, 123)
MIN_SCORE = 0.3
MOST_CANDIDATES = 5000
OVERLAP = 0.3
FRAMES_AT_ONCE = 4
"""On a GPU."""


class Dsfd:
    """A search for faces, the most confident first. It gives no landmarks."""

    def __init__(self, network: DsfdNetwork, device: torch.device) -> None:
        self.device = device
        self.network = for_inference(network, device)
        self._batches: dict[torch.Size, FixedBatches] = {}
        if device.type == "cpu":
            with_winograd(self.network)

    @torch.inference_mode()
    def find(self, pixels: Pixels) -> list[Face]:
        scale = LONGER_SIDE / max(pixels.shape[:2])
        resized = cv2.resize(as_shifted_bgr(pixels), None, fx=scale, fy=scale)
        height, width = resized.shape[:2]
        padded = np.pad(resized, ((0, -height % 32), (0, -width % 32), (0, 0)))
        image = torch.from_numpy(padded)[None].permute(0, 3, 1, 2)
        boxes, scores = candidates(self._cells(image)[0], padded.shape[:2], MIN_SCORE)
        return self.faces(boxes, scores, np.array([width, height] * 2) / scale)

    def _cells(self, image: torch.Tensor) -> torch.Tensor:
        if self.device.type == "cpu":
            return self.network(image, MIN_SCORE)  # type: ignore[no-any-return]
        # The longer side is fixed and the other is padded, so there are few shapes.
        batches = FixedBatches(self.network, self.device, FRAMES_AT_ONCE)
        return self._batches.setdefault(image.shape, batches)(image)

    @staticmethod
    def faces(boxes: torch.Tensor, scores: torch.Tensor, size: NDArray[np.float64]) -> list[Face]:
        best = scores.argsort(descending=True, stable=True)[:MOST_CANDIDATES]
        kept = best[nms(boxes[best], scores[best], OVERLAP)]
        # The boxes are shares of the padded image, yet the original scales by the unpadded size.
        found = boxes[kept].cpu().double().numpy() * size
        return [
            Face(box, score, landmarks=np.empty((0, 2)))
            for box, score in zip(found, scores[kept].tolist(), strict=True)
        ]


def as_shifted_bgr(pixels: Pixels) -> NDArray[np.float32]:
    shifted = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR).astype(np.float32)
    rows = shifted.reshape(len(shifted), -1)  # NumPy is slow along an axis of three.
    rows -= np.tile(np.array(BGR_MEAN, dtype=np.float32), pixels.shape[1])
    return shifted


def candidates(
    cells: torch.Tensor, size: Sequence[int], min_score: float
) -> tuple[torch.Tensor, torch.Tensor]:
    """Give the boxes of one image's cells, in shares of its size, and their scores."""
    found = cells[:, 0] > min_score
    middles, shapes = _anchors(*size).to(cells.device)[found].chunk(2, dim=1)
    scores, offsets = cells[found, 0], cells[found, 1:]
    centres = middles + 0.1 * offsets[:, :2] * shapes
    sides = shapes * torch.exp(0.2 * offsets[:, 2:])
    return torch.cat([centres - sides / 2, centres + sides / 2], dim=1), scores


@cache
def _anchors(height: int, width: int) -> torch.Tensor:
    """List each cell's one anchor: its middle and its sides, in shares of the image."""
    aspect = math.sqrt(1.5)
    levels = []
    for level in range(LEVELS):
        stride = 4 << level
        size = 16 << level
        starts = torch.cartesian_prod(*(torch.arange(0, side, stride) for side in (height, width)))
        sides = torch.tensor([size / aspect, size * aspect]).expand(len(starts), 2)
        levels.append(torch.cat([starts.flip(1) + stride / 2, sides], dim=1))
    return (torch.cat(levels) / torch.tensor([width, height] * 2)).clamp(0, 1)
