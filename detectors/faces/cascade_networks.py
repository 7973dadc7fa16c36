"""MTCNN's three networks, run in the way that suits a device.

Each gives, for every cell or patch, the chance of a face, the four offsets of its box and, in the
last stage, ten numbers for the landmarks.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import product, takewhile
from typing import Any, Protocol

import torch
from facenet_pytorch import ONet, PNet, RNet
from torch import Tensor, nn
from torch.nn.functional import prelu

from detectors.nn.fixed_batches import FixedBatches

CELL = 12
STRIDE = 2


class Networks(Protocol):
    def propose(self, levels: Iterable[Tensor]) -> list[Tensor]:
        """Give P-Net's outputs for each level of a pyramid, as (5, rows, columns)."""

    def judge(self, stage: int, patches: Tensor) -> Tensor:
        """Give the outputs of R-Net (stage 1) or of O-Net (2), with a row for each patch."""


class AsTheLibrary:
    """For a CPU. The figures are the library's to the last bit, which matters: rival boxes can tie.

    So the convolutions are those that torch picks for the library, and only what lies between them
    is done in a quicker way.
    """

    MOST_AT_ONCE = 512
    """The library's batches."""
    IN_CACHE = 32

    def __init__(self) -> None:
        self._proposer, *self._judges = _loaded(torch.device("cpu"))
        self._proposer.prelu1 = _ActivatedAndPooled(self._proposer.prelu1)
        self._proposer.pool1 = nn.Identity()
        self._trunks = [_take_trunk(judge) for judge in self._judges]

    def propose(self, levels: Iterable[Tensor]) -> list[Tensor]:
        return [_joined(self._proposer(level))[0] for level in levels]

    def judge(self, stage: int, patches: Tensor) -> Tensor:
        trunk, head = self._trunks[stage - 1], self._judges[stage - 1]
        batches = torch.split(patches, self.MOST_AT_ONCE)
        return torch.cat([_joined(head(self._features(trunk, batch))) for batch in batches])

    def _features(self, trunk: nn.Module, patches: Tensor) -> Tensor:
        # Torch gives these convolutions to oneDNN, unless there is only one patch. Kept in
        # oneDNN's own layout, the features are not converted before and after each.
        if len(patches) == 1 or not torch.backends.mkldnn.is_available():  # type: ignore[no-untyped-call]
            return trunk(patches)  # type: ignore[no-any-return]
        parts = patches.tensor_split(math.ceil(len(patches) / self.IN_CACHE))
        return torch.cat([trunk(part.to_mkldnn()).to_dense() for part in parts])


class InFixedShapes:
    """For a GPU. Whatever the frames' sizes and candidates, each network sees one shape.

    The levels of a pyramid are cut into tiles, and the frames of all videos share batches.
    """

    TILE_CELLS = 64
    TILE = STRIDE * (TILE_CELLS - 1) + CELL
    TILES_AT_ONCE = 128
    PATCHES_AT_ONCE = (1024, 128)

    def __init__(self, device: torch.device) -> None:
        self._proposer, *judges = _loaded(device)
        self._tile_batches = FixedBatches(self._on_tiles, device, self.TILES_AT_ONCE)
        self._judges = [
            FixedBatches(partial(_judged, judge), device, size)
            for judge, size in zip(judges, self.PATCHES_AT_ONCE, strict=True)
        ]

    def propose(self, levels: Iterable[Tensor]) -> list[Tensor]:
        levels = list(levels)
        grids = [
            [math.ceil((side - CELL) / STRIDE) + 1 for side in level.shape[2:]] for level in levels
        ]
        windows = [
            window
            for level, grid in zip(levels, grids, strict=True)
            for window in self._windows(level[0], grid)
        ]
        # A fourth channel marks what belongs to the picture.
        tiles = torch.zeros(len(windows), 4, self.TILE, self.TILE)
        for tile, window in zip(tiles, windows, strict=True):
            inside = tile[:, : window.shape[1], : window.shape[2]]
            inside[:3], inside[3] = window, 1
        outputs = iter(self._tile_batches(tiles))
        return [self._assembled(outputs, grid) for grid in grids]

    def judge(self, stage: int, patches: Tensor) -> Tensor:
        return self._judges[stage - 1](patches)

    def _corners(self, grid: Sequence[int]) -> Iterator[tuple[int, ...]]:
        """List the first cell of each tile."""
        return product(*(range(0, cells, self.TILE_CELLS) for cells in grid))

    def _windows(self, level: Tensor, grid: Sequence[int]) -> Iterator[Tensor]:
        for row, column in self._corners(grid):
            yield level[:, STRIDE * row :, STRIDE * column :][:, : self.TILE, : self.TILE]

    def _assembled(self, outputs: Iterator[Tensor], grid: Sequence[int]) -> Tensor:
        whole = torch.empty(5, *grid)
        for row, column in self._corners(grid):
            part = whole[:, row : row + self.TILE_CELLS, column : column + self.TILE_CELLS]
            part.copy_(next(outputs)[:, : part.shape[1], : part.shape[2]])
        return whole

    def _on_tiles(self, tiles: Tensor) -> Tensor:
        network = self._proposer
        features = network.prelu1(network.conv1(tiles[:, :3]))
        # At an odd edge the library pools what there is, so what lies beyond it must not win.
        features = network.pool1(features.masked_fill(tiles[:, 3:, 2:, 2:] == 0, -math.inf))
        features = features.nan_to_num(neginf=0)
        features = network.prelu3(network.conv3(network.prelu2(network.conv2(features))))
        return _joined((network.conv4_2(features), network.softmax4_1(network.conv4_1(features))))


def _loaded(device: torch.device) -> list[Any]:
    return [kind().eval().requires_grad_(False).to(device) for kind in (PNet, RNet, ONet)]


def _judged(network: nn.Module, patches: Tensor) -> Tensor:
    return _joined(network(patches))


def _joined(outputs: Sequence[Tensor]) -> Tensor:
    *others, chances = outputs
    return torch.cat([chances[:, 1:], *others], dim=1)


def _take_trunk(network: nn.Module) -> nn.Module:
    """Take out the layers before the first dense one. The network is then the head that follows."""
    layers = list(takewhile(lambda each: "dense" not in each[0], network.named_children()))
    for name, _ in layers:
        setattr(network, name, nn.Identity())
    return nn.Sequential(*(layer for _, layer in layers))


class _ActivatedAndPooled(nn.Module):
    """P-Net's first PReLU and pooling, along whole rows: torch is slow along ten channels."""

    ROWS_IN_CACHE = 64

    def __init__(self, activation: nn.PReLU) -> None:
        super().__init__()
        self._slopes = activation.weight

    def forward(self, features: Tensor) -> Tensor:
        slopes = self._slopes.repeat(features.shape[3])
        strips = torch.split(features[0].permute(1, 2, 0), self.ROWS_IN_CACHE)
        return torch.cat([self._strip(strip, slopes) for strip in strips])[None].permute(0, 3, 1, 2)

    def _strip(self, features: Tensor, slopes: Tensor) -> Tensor:
        height, width, channels = features.shape
        rows = prelu(features.reshape(height, -1), slopes)
        tall = rows[::2]
        # An odd row or column at the end stays as it is.
        tall[: height // 2].clamp_(min=rows[1::2])
        tall[:, :-channels] = torch.maximum(tall[:, :-channels], tall[:, channels:])
        return tall.view(-1, width, channels)[:, ::2]
