"""Crops as the tensors that networks take."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np
import torch

from detectors.nn.batching import Probabilities as Probabilities
from detectors.video.decode import Pixels

Network = Callable[[torch.Tensor], torch.Tensor]

IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_STD = (0.229, 0.224, 0.225)


def as_batch(crops: Sequence[Pixels], device: torch.device) -> torch.Tensor:
    """Stack crops into a batch scaled from 0 to 1.

    Channels-last in memory. The bytes travel to a GPU, and become floats there.
    """
    pinned = device.type == "cuda"
    pixels = torch.empty((len(crops), *crops[0].shape), dtype=torch.uint8, pin_memory=pinned)
    np.stack(crops, out=pixels.numpy())
    return pixels.to(device, non_blocking=pinned).permute(0, 3, 1, 2).float() / 255


def normalized(
    batch: torch.Tensor, mean: Sequence[float] = IMAGENET_MEAN, std: Sequence[float] = IMAGENET_STD
) -> torch.Tensor:
    return (batch - batch.new_tensor(mean)[:, None, None]) / batch.new_tensor(std)[:, None, None]
