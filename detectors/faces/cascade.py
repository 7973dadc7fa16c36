"""MTCNN's three stages, on facenet-pytorch's networks and with its results.

The library spends two thirds of its time in resampling and pooling, and on a GPU it starts a kernel
for each candidate. Here every resampling is read off one integral image. On a CPU the figures are
the library's to the last bit, which matters: rival boxes can tie.
"""

from __future__ import annotations

from functools import lru_cache

import cv2
import numpy as np
import torch
from facenet_pytorch import ONet, PNet, RNet
from facenet_pytorch.models.utils.detect_face import batched_nms_numpy, bbreg, pad, rerec
from torch import Tensor, nn
from torchvision.ops import batched_nms, nms

from detectors.faces.face import Face
from detectors.video.decode import Pixels

CELL = 12
STRIDE = 2
SHRINK = 0.709
MOST_AT_ONCE = 512
_OUTPUT_WIDTHS = {1: (4, 2), 2: (4, 10, 2)}
"""By stage: of the box's offsets, in the last the landmarks, and the two chances."""


class Cascade:
    def __init__(self, device: torch.device) -> None:
        self._device = device
        self._networks = [network().eval().to(device) for network in (PNet, RNet, ONet)]
        if device.type == "cpu":
            for network in self._networks[1:]:
                for name, part in network.named_children():
                    if isinstance(part, nn.MaxPool2d):
                        setattr(network, name, _ChannelsLastPool(part))

    @torch.inference_mode()
    def find(self, pixels: Pixels, thresholds: tuple[float, ...], min_face: int) -> list[Face]:
        """Find faces, the largest first."""
        integral = torch.from_numpy(cv2.integral(pixels)).to(self._device)
        boxes = self._propose(integral, thresholds[0], min_face)
        boxes, (offsets, _) = self._judge(1, integral, boxes, thresholds[1])
        kept = nms(boxes[:, :4], boxes[:, 4], 0.7)
        boxes = rerec(bbreg(boxes[kept], offsets[kept]))
        boxes, (offsets, points, _) = self._judge(2, integral, boxes, thresholds[2])
        sides = boxes[:, None, 2:4] - boxes[:, None, :2] + 1
        points = sides * points.reshape(-1, 2, 5).transpose(1, 2) + boxes[:, None, :2] - 1
        boxes = bbreg(boxes, offsets)
        kept = batched_nms_numpy(boxes[:, :4], boxes[:, 4], torch.zeros(len(boxes)), 0.7, "Min")
        found = boxes[kept].double().numpy()
        landmarks = points[kept].double().numpy()
        areas = (found[:, 2:4] - found[:, :2]).prod(axis=1)
        return [Face(found[i, :4], found[i, 4], landmarks[i]) for i in np.argsort(areas)[::-1]]

    def _propose(self, integral: Tensor, threshold: float, min_face: int) -> Tensor:
        """Propose squares and their scores, on the CPU."""
        height, width = (side - 1 for side in integral.shape[:2])
        levels = []
        grids = []
        for scale, rows, columns in _pyramid(height, width, min_face, self._device):
            strips = integral.index_select(0, rows[1]) - integral.index_select(0, rows[0])
            sums = strips.index_select(1, columns[1]) - strips.index_select(1, columns[0])
            image = _as_input(sums[None], rows[2][:, None, None], columns[2][:, None])
            offsets, chances = self._networks[0](image)
            levels.append(torch.cat([chances[0, 1:], offsets[0]]).flatten(1))
            grids.append((scale, offsets.shape[3], levels[-1].shape[1]))
        outputs = torch.cat(levels, dim=1)
        # All levels come back in one go, since each return makes the CPU wait for the GPU.
        places = (outputs[0] >= threshold).nonzero()[:, 0]
        found = outputs[:, places].T.cpu()
        places = places.cpu()
        scales, widths, sizes = (torch.tensor(each) for each in zip(*grids, strict=True))
        level = torch.searchsorted(sizes.cumsum(0), places, right=True)
        within = places - (sizes.cumsum(0) - sizes)[level]
        cells = STRIDE * torch.stack([within % widths[level], within // widths[level]], dim=1)
        corners = (torch.cat([cells + 1, cells + CELL], dim=1) / scales[level, None]).floor()
        kept = batched_nms(corners, found[:, 0], level, 0.5)
        kept = kept[nms(corners[kept], found[kept, 0], 0.7)]
        corners = corners[kept]
        found = found[kept]
        moved = corners + found[:, 1:] * (corners[:, 2:] - corners[:, :2]).repeat(1, 2)
        squares: Tensor = rerec(torch.cat([moved, found[:, :1]], dim=1))
        return squares

    def _judge(
        self, stage: int, integral: Tensor, boxes: Tensor, threshold: float
    ) -> tuple[Tensor, list[Tensor]]:
        """Return the boxes that pass, with their new scores, and the network's outputs for them."""
        top, bottom, left, right = map(
            torch.from_numpy, pad(boxes, integral.shape[1] - 1, integral.shape[0] - 1)
        )
        inside = (bottom >= top) & (right >= left)
        rows, columns = (
            _bins(first[inside] - 1, last[inside], 24 * stage).to(self._device)
            for first, last in ((top, bottom), (left, right))
        )
        parts = []
        for start in range(0, rows.shape[1], MOST_AT_ONCE):
            some = slice(start, start + MOST_AT_ONCE)
            parts.append(self._networks[stage](_patches(integral, rows[:, some], columns[:, some])))
        if not parts:
            parts.append([torch.empty(0, width) for width in _OUTPUT_WIDTHS[stage]])
        outputs = [torch.cat(each).cpu() for each in zip(*parts, strict=True)]
        scores = outputs[-1][:, 1:]
        passed = scores[:, 0] > threshold
        scored = torch.cat([boxes[inside, :4], scores], dim=1)
        return scored[passed], [output[passed] for output in outputs]


@lru_cache(maxsize=16)
def _pyramid(
    height: int, width: int, min_face: int, device: torch.device
) -> list[tuple[float, Tensor, Tensor]]:
    """List each level's scale, and the bins of its rows and of its columns."""
    levels = []
    scale = CELL / min_face
    shorter = min(height, width) * scale
    while shorter >= CELL:
        rows, columns = (
            _bins(torch.tensor([0]), torch.tensor([side]), int(side * scale + 1))[:, 0].to(device)
            for side in (height, width)
        )
        levels.append((scale, rows, columns))
        scale = scale * SHRINK
        shorter = shorter * SHRINK
    return levels


def _bins(starts: Tensor, ends: Tensor, count: int) -> Tensor:
    """Cut each span into `count` bins as adaptive pooling does: their starts, ends and lengths."""
    edges = (ends - starts)[:, None] * torch.arange(count + 1)
    first = edges[:, :-1] // count
    last = -(-edges[:, 1:] // count)
    return torch.stack([starts[:, None] + first, starts[:, None] + last, last - first])


def _patches(integral: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
    places = rows[:2, None, :, :, None] * integral.shape[1] + columns[None, :2, :, None, :]
    corners = integral.reshape(-1, 3).index_select(0, places.flatten()).reshape(*places.shape, 3)
    sums = corners[1, 1] - corners[0, 1] - corners[1, 0] + corners[0, 0]
    return _as_input(sums, rows[2, :, :, None, None], columns[2, :, None, :, None]).contiguous()


def _as_input(sums: Tensor, heights: Tensor, widths: Tensor) -> Tensor:
    """Turn sums into a network's input. It divides twice, since torch's own mean rounds so."""
    return ((sums / heights / widths - 127.5) / 128).permute(0, 3, 1, 2)


class _ChannelsLastPool(nn.Module):
    """On a CPU, torch pools many times faster in this layout, the copies included."""

    def __init__(self, pool: nn.Module) -> None:
        super().__init__()
        self.pool = pool

    def forward(self, features: Tensor) -> Tensor:
        pooled: Tensor = self.pool(features.contiguous(memory_format=torch.channels_last))
        return pooled.contiguous()
