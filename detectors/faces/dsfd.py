"""The Dual Shot Face Detector (Li et al. 2019) on ResNet-152, as NTech's detector uses it.

The modules are named as in the released checkpoint.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn
from torch.nn.functional import interpolate, relu
from torchvision.models import resnet152
from torchvision.ops import nms

from detectors.faces.face import Face
from detectors.system.threads import on_device
from detectors.video.decode import Pixels

LONGER_SIDE = 512
BGR_MEAN = (104, 117, 123)
MIN_SCORE = 0.3
MOST_CANDIDATES = 5000
OVERLAP = 0.3

_CONTEXT_NAMES = ("cpm3_3", "cpm4_3", "cpm5_3", "cpm7", "cpm6_2", "cpm7_2")
_CHANNELS = (256, 512, 1024, 2048, 512, 256)


@dataclass(frozen=True)
class Dsfd:
    """A search for faces, the most confident first. It gives no landmarks."""

    network: DsfdNetwork
    device: torch.device

    def find(self, pixels: Pixels) -> list[Face]:
        scale = LONGER_SIDE / max(pixels.shape[:2])
        shifted = pixels[..., ::-1].astype(np.float32) - np.array(BGR_MEAN, dtype=np.float32)
        resized = cv2.resize(shifted, None, fx=scale, fy=scale, interpolation=cv2.INTER_LINEAR)
        height, width = resized.shape[:2]
        padded = np.pad(resized, ((0, -height % 32), (0, -width % 32), (0, 0)))

        @torch.inference_mode()
        def search() -> list[Face]:
            image = torch.from_numpy(padded).to(self.device)[None].permute(0, 3, 1, 2)
            boxes, scores = self.network(image, MIN_SCORE)
            return self.faces(boxes, scores, np.array([width, height] * 2) / scale)

        return on_device(self.device.type, search)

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


class DsfdNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        trunk = resnet152()
        self.layer1 = nn.Sequential(trunk.conv1, trunk.bn1, trunk.relu, trunk.maxpool, trunk.layer1)
        self.layer2, self.layer3, self.layer4 = map(
            nn.Sequential, (trunk.layer2, trunk.layer3, trunk.layer4)
        )
        self.layer5 = _extra_stage(2048, 512, 512)
        self.layer6 = _extra_stage(512, 128, 256)
        for level in (1, 2, 3):
            finer, coarser = _CHANNELS[level - 1 : level + 1]
            self.add_module(f"latlayer{level}", nn.Conv2d(coarser, finer, 1))
            self.add_module(f"smooth{level}", nn.Conv2d(finer, finer, 1))
        for name, channels in zip(_CONTEXT_NAMES, _CHANNELS, strict=True):
            self.add_module(name, _Context(channels))
        self.loc = nn.ModuleList(map(_Head, (4, 8, 12, 12, 12, 12)))
        self.conf = nn.ModuleList(map(_Head, (4, 6, 8, 8, 8, 8)))

    def forward(self, image: torch.Tensor, min_score: float) -> tuple[torch.Tensor, torch.Tensor]:
        """Find one image's boxes, in shares of its size, and their scores above `min_score`.

        A box under the final score cannot suppress one above it, so those need not be computed.
        """
        boxes = [image.new_empty((0, 4))]
        scores = [image.new_empty(0)]
        for level, context in enumerate(self.contexts(image)):
            chances = face_chances(level, self.conf[level](context)[0])
            if len(cells := (chances > min_score).nonzero()):
                offsets = self.loc[level].at(context, cells)  # type: ignore[operator]
                boxes.append(decode_boxes(level, cells, offsets, image))
                scores.append(chances[*cells.T])
        return torch.cat(boxes), torch.cat(scores)

    def contexts(self, images: torch.Tensor) -> list[torch.Tensor]:
        """Compute what the heads see, from the finest level to the coarsest."""
        levels = zip(_CONTEXT_NAMES, self._pyramid(images), strict=True)
        return [self.get_submodule(name)(features) for name, features in levels]

    def _pyramid(self, image: torch.Tensor) -> list[torch.Tensor]:
        maps = [image]
        for stage in range(1, 7):
            maps.append(self.get_submodule(f"layer{stage}")(maps[-1]))
        for level in (3, 2, 1):
            coarser = self.get_submodule(f"latlayer{level}")(maps[level + 1])
            enlarged = interpolate(coarser, maps[level].shape[2:], mode="bilinear")
            maps[level] = enlarged * self.get_submodule(f"smooth{level}")(maps[level])
        return maps[1:]


def _extra_stage(inputs: int, middle: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        *(nn.Conv2d(inputs, middle, 1), nn.BatchNorm2d(middle), nn.ReLU()),
        *(nn.Conv2d(middle, outputs, 3, stride=2, padding=1), nn.BatchNorm2d(outputs), nn.ReLU()),
    )


def _keeping_size(inputs: int, outputs: int, dilation: int = 1) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, 3, padding=dilation, dilation=dilation)


class _Context(nn.Module):
    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.cpm1 = _keeping_size(inputs, 256)
        self.cpm2 = _keeping_size(inputs, 256, dilation=2)
        self.cpm3 = _keeping_size(256, 128)
        self.cpm4 = _keeping_size(256, 128, dilation=2)
        self.cpm5 = _keeping_size(128, 128)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        wide = relu(self.cpm2(features))
        branches = self.cpm1(features), self.cpm3(wide), self.cpm5(relu(self.cpm4(wide)))
        return relu(torch.cat(branches, dim=1))


class _Head(nn.Module):
    def __init__(self, outputs: int) -> None:
        super().__init__()
        self.conv1, self.conv2, self.conv3 = (_keeping_size(n, 256) for n in (512, 256, 256))
        self.conv4 = nn.Conv2d(256, outputs, 1)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        for convolution in (self.conv1, self.conv2, self.conv3):
            features = relu(convolution(features))
        outputs: torch.Tensor = self.conv4(features)
        return outputs

    def at(self, features: torch.Tensor, cells: torch.Tensor) -> torch.Tensor:
        """Compute the first four outputs at these cells, from only the part that they see."""
        top, left = (cells.amin(dim=0) - 3).clamp(min=0).tolist()
        bottom, right = (cells.amax(dim=0) + 4).tolist()
        outputs: torch.Tensor = self(features[:, :, top:bottom, left:right])
        return outputs[0, :4, cells[:, 0] - top, cells[:, 1] - left].T


def face_chances(level: int, logits: torch.Tensor) -> torch.Tensor:
    """Give each cell's chance of a face.

    Three channels compete for the background at the finest level, elsewhere for the face.
    """
    lead = logits[:3].amax(dim=0) - logits[3]
    return torch.sigmoid(-lead if level == 0 else lead)


def decode_boxes(
    level: int, cells: torch.Tensor, offsets: torch.Tensor, image: torch.Tensor
) -> torch.Tensor:
    """Make boxes from each cell's one anchor, and its offsets from that."""
    stride = 4 << level
    size = 16 << level
    aspect = math.sqrt(1.5)
    extent = image.new_tensor([image.shape[3], image.shape[2]])
    middles = ((cells.flip(1) + 0.5) * stride / extent).clamp(0, 1)
    shape = (image.new_tensor([size / aspect, size * aspect]) / extent).clamp(0, 1)
    centres = middles + 0.1 * offsets[:, :2] * shape
    sides = shape * torch.exp(0.2 * offsets[:, 2:])
    return torch.cat([centres - sides / 2, centres + sides / 2], dim=1)
