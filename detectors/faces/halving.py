"""Pillow's bicubic resizing, on which the published face searches run, made quick for halving."""

from __future__ import annotations

import numpy as np
import torch
from PIL import Image
from torch.nn.functional import interpolate

from detectors.video.decode import Pixels

RIM = 2
"""How many pixels of the result the filter reaches beyond the picture for."""
STRIP = 16


def as_pillow_resizes(pixels: Pixels, width: int, height: int) -> Pixels:
    # Each pass rounds, and newer Pillows take a very tall picture down first and then across.
    if pixels.shape[:2] != (2 * height, 2 * width) or height > 2 * width:
        return np.asarray(Image.fromarray(pixels).resize((width, height)))
    # Torch has the same filter, seven times as fast, with weights of fewer bits. In halving they
    # are exact all the same, but for the rim.
    image = torch.from_numpy(np.require(pixels, requirements=["C", "W"]))[None].permute(0, 3, 1, 2)
    image = interpolate(image, (height, width), mode="bicubic", antialias=True)
    half: Pixels = image[0].permute(1, 2, 0).contiguous().numpy()
    half[:RIM] = _halved(pixels[:STRIP])[:RIM]
    half[-RIM:] = _halved(pixels[-STRIP:])[-RIM:]
    half[:, :RIM] = _halved(pixels[:, :STRIP])[:, :RIM]
    half[:, -RIM:] = _halved(pixels[:, -STRIP:])[:, -RIM:]
    return half


def _halved(pixels: Pixels) -> Pixels:
    height, width = pixels.shape[:2]
    narrow = Image.fromarray(pixels).resize((width // 2, height))
    return np.asarray(narrow.resize((width // 2, height // 2)))
