"""An EfficientNet of timm's `tf_` kind, in its quickest form for a device."""

from __future__ import annotations

import torch
from torch import nn

from detectors.nn.fusion import fold_batch_norms, for_inference
from detectors.nn.tensors import Network


def accelerated(
    model: nn.Module, shape: tuple[int, int, int], device: torch.device, precision: str
) -> Network:
    """Use up a model, for a network from float32 images to float32 logits.

    `shape` is the count, height and width of the images that a CPU is given at once.
    """
    if device.type == "cpu":
        from detectors.nn.efficientnet_graph import Translation  # ONNX is slow to import.

        return Translation(shape).of(fold_batch_norms(model))
    quick = for_inference(model, device, precision)
    return lambda images: quick(images.to(getattr(torch, precision))).float()
