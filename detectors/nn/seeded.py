"""Seeded weights, for running a detector whose real ones are not at hand. They detect nothing."""

from __future__ import annotations

import math
from typing import TypeVar

import numpy as np
import torch
from torch import nn

ModuleT = TypeVar("ModuleT", bound=nn.Module)


@torch.no_grad()
def seeded(model: ModuleT, seed: int = 0, *, gain: float = 1.0, head_gain: float = 1.0) -> ModuleT:
    """Fill a model with weights that are the same on every machine and in every version.

    `gain` scales each convolution, and must be low enough that a deep model's signal does not
    explode. `head_gain` scales the linear layers, so that what is left of it shows in the score.
    """
    # Only this generator's stream is guaranteed never to change.
    rng = np.random.RandomState(seed)

    def fill(tensor: torch.Tensor | None, middle: float, reach: float) -> None:
        if tensor is not None:
            values = rng.uniform(middle - reach, middle + reach, tensor.shape)
            tensor.copy_(torch.from_numpy(values))

    for module in model.modules():
        if isinstance(module, nn.Conv2d | nn.Linear):
            scale = gain if isinstance(module, nn.Conv2d) else head_gain
            fill(module.weight, 0, scale * math.sqrt(3 / module.weight[0].numel()))
            fill(module.bias, 0, 0.01)
        elif isinstance(module, nn.BatchNorm2d):
            fill(module.weight, 1, 0.1)
            fill(module.bias, 0, 0.01)
            fill(module.running_mean, 0, 0.01)
            fill(module.running_var, 1, 0.1)
    return model.eval()
