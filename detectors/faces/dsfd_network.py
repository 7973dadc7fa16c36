"""The Dual Shot Face Detector (Li et al. 2019) on ResNet-152, as NTech's detector uses it.

The modules are named as in the released checkpoint.
"""

from __future__ import annotations

import numpy as np
import torch
from torch import nn
from torch.nn.functional import interpolate
from torchvision.models import resnet152

LEVELS = 6

_CONTEXT_NAMES = ("cpm3_3", "cpm4_3", "cpm5_3", "cpm7", "cpm6_2", "cpm7_2")
_CHANNELS = (256, 512, 1024, 2048, 512, 256)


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

    def forward(self, images: torch.Tensor, min_score: float | None = None) -> torch.Tensor:
        """Give each image's cells, the finest first: the chance of a face, and four offsets.

        A box under the final score cannot suppress one above it. So with a `min_score`, offsets
        are computed only around the cells that pass it, in a shape that changes with the faces.
        """
        levels = []
        for level, features in enumerate(self._pyramid(images)):
            context = self.get_submodule(_CONTEXT_NAMES[level])(features)
            chances = _face_chances(level, self.conf[level](context))
            head: _Head = self.loc[level]  # type: ignore[assignment]
            wanted = None if min_score is None else (chances > min_score).any(dim=0)
            offsets = head(context)[:, :4] if wanted is None else head.around(context, wanted)
            levels.append(torch.cat([chances[:, None], offsets], dim=1).flatten(2))
        return torch.cat(levels, dim=2).transpose(1, 2)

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
        wide = torch.relu_(self.cpm2(features))
        branches = self.cpm1(features), self.cpm3(wide), self.cpm5(torch.relu_(self.cpm4(wide)))
        return torch.relu_(torch.cat(branches, dim=1))


class _Head(nn.Module):
    def __init__(self, outputs: int) -> None:
        super().__init__()
        self.conv1, self.conv2, self.conv3 = (_keeping_size(n, 256) for n in (512, 256, 256))
        self.conv4 = nn.Conv2d(256, outputs, 1)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        for convolution in (self.conv1, self.conv2, self.conv3):
            features = torch.relu_(convolution(features))
        outputs: torch.Tensor = self.conv4(features)
        return outputs

    def around(self, features: torch.Tensor, wanted: torch.Tensor) -> torch.Tensor:
        """Compute the first four outputs at the wanted cells, from only the part that they see."""
        outputs = features.new_zeros(len(features), 4, *wanted.shape)
        if len(cells := wanted.nonzero()):
            top, left = (cells.amin(dim=0) - 3).clamp(min=0).tolist()
            bottom, right = (cells.amax(dim=0) + 4).tolist()
            part = np.s_[:, :, top:bottom, left:right]
            outputs[part] = self(features[part])[:, :4]
        return outputs


def _face_chances(level: int, logits: torch.Tensor) -> torch.Tensor:
    """Give each cell's chance of a face.

    Three channels compete for the background at the finest level, elsewhere for the face.
    """
    lead = logits[:, :3].amax(dim=1) - logits[:, 3]
    return torch.sigmoid(-lead if level == 0 else lead)
