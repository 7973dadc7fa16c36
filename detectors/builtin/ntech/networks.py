"""NTech's three EfficientNet-B7 classifiers, on timm's implementation.

They were trained with efficientnet_pytorch 0.6.3, which timm's `tf_` variant matches. Later
versions of that package load the same weights but pad one block differently.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from pathlib import Path

import numpy as np
import timm
import torch
from torch import nn

from detectors.nn.checkpoints import State, load_into

CLIP_LENGTH = 7

_STAGE_STARTS = (0, 4, 11, 18, 28, 38, 51)
_OUTSIDE_BLOCKS = {
    "_conv_stem": "conv_stem",
    "_bn0": "bn1",
    "_conv_head": "conv_head",
    "_bn1": "bn2",
    "_fc": "classifier",
}
_IN_EVERY_BLOCK = {
    "_depthwise_conv": "conv_dw",
    "_se_reduce": "se.conv_reduce",
    "_se_expand": "se.conv_expand",
}
_FIRST_STAGE = _IN_EVERY_BLOCK | {"_bn1": "bn1", "_project_conv": "conv_pw", "_bn2": "bn2"}
_LATER_STAGES = _IN_EVERY_BLOCK | {
    "_expand_conv": "conv_pw",
    "_bn0": "bn1",
    "_bn1": "bn2",
    "_project_conv": "conv_pwl",
    "_bn2": "bn3",
}


def load_frame_model(path: Path) -> nn.Module:
    return load_into(untrained_frame_model, path, "one of NTech's frame models", _with_timm_names)


def load_sequence_model(path: Path) -> nn.Module:
    """Load the sequence model. It takes clips as runs of `CLIP_LENGTH` images in a batch."""
    return load_into(untrained_sequence_model, path, "NTech's sequence model", _with_timm_names)


def untrained_frame_model() -> nn.Module:
    return timm.create_model("tf_efficientnet_b7", num_classes=1)


def untrained_sequence_model() -> nn.Module:
    model = untrained_frame_model()
    for block in list(model.modules()):
        if isinstance(block, timm.models._efficientnet_blocks.InvertedResidual):
            block.conv_pw = _AlongTime(block.conv_pw.in_channels, block.conv_pw.out_channels)
    return model


class _AlongTime(nn.Module):
    """An expansion that also sees the frames before and after."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, (3, 1), padding=(1, 0), bias=False)

    def forward(self, frames: torch.Tensor) -> torch.Tensor:
        # Each clip as one image, with a row for each frame. Channels-last, this copies nothing.
        count, channels, height, width = frames.shape
        clips = frames.permute(0, 2, 3, 1).reshape(-1, CLIP_LENGTH, height * width, channels)
        expanded: torch.Tensor = self.conv(clips.permute(0, 3, 1, 2))
        return expanded.permute(0, 2, 3, 1).reshape(count, height, width, -1).permute(0, 3, 1, 2)


def _with_timm_names(state: State) -> State:
    """Rename weights for timm. The convolutions along time are stored as 3 by 1 by 1."""
    return {_timm_name(k): v.squeeze(4) if np.ndim(v) == 5 else v for k, v in state.items()}


def _timm_name(name: str) -> str:
    """Give timm's name for a weight.

    A name that is not known stays as it is, so that loading refuses it.
    """
    in_block = re.fullmatch(r"_blocks\.(\d+)\.(\w+)\.(.+)", name)
    if in_block is None:
        module, dot, rest = name.partition(".")
        return _OUTSIDE_BLOCKS.get(module, module) + dot + rest
    block = int(in_block[1])
    module = in_block[2]
    rest = in_block[3]
    stage = bisect_right(_STAGE_STARTS, block) - 1
    names = _LATER_STAGES if stage else _FIRST_STAGE
    return f"blocks.{stage}.{block - _STAGE_STARTS[stage]}.{names.get(module, module)}.{rest}"
