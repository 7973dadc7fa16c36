"""Selim Seferbekov's detector, first in the Deepfake Detection Challenge."""

from __future__ import annotations

from collections.abc import Container
from pathlib import Path

import numpy as np
import timm
import torch
from torch import nn

from detectors.base import CropDetector, Probabilities, evenly_spaced
from detectors.faces.face import Box, Face, Frame, cut
from detectors.faces.mtcnn import Mtcnn
from detectors.nn.acceleration import accelerate
from detectors.nn.checkpoints import load_into
from detectors.nn.tensors import Network, normalise
from detectors.nn.training import Trainable
from detectors.recipe import Recipe
from detectors.system.threads import get_network_threads
from detectors.video.decode import Pixels, Video
from detectors.video.resizing import resize

FRAMES = 32
SIZE = 380


class Selimsef(CropDetector):
    most_crops = 127
    like_opencv = True

    def __init__(self, recipe: Recipe, device: torch.device) -> None:
        super().__init__(device)
        self.finder = Mtcnn(device, thresholds=(0.7, 0.8, 0.8), shrink=2)
        self._checkpoints = recipe.weights

        def prepare(path: Path) -> Network:
            return accelerate(_load(path).in_one_piece(), (1, SIZE, SIZE), device, recipe.precision)

        # On a CPU each network is compiled, which takes a core for seconds.
        map_over = get_network_threads("cpu").map if device.type == "cpu" else map
        self._models = list(map_over(prepare, recipe.weights))

    def frames(self, video: Video) -> Container[int]:
        # The original goes by the header, which is often one frame off; far off, it is no guide.
        credible = video.frames / 2 <= video.stated_frames <= 2 * video.frames
        count = video.stated_frames if credible else video.frames
        return evenly_spaced(FRAMES, count)

    def crops(self, frame: Frame) -> list[Pixels]:
        cuts = (cut(frame.pixels, crop_box(face)) for face in frame.faces(self.finder))
        return [on_canvas(pixels) for pixels in cuts if pixels.size]

    def network(self, crops: torch.Tensor) -> torch.Tensor:
        """Give P(fake), with one column for each checkpoint."""
        images = normalise(crops)
        return torch.cat([model(images).sigmoid() for model in self._models], dim=1)

    def trainable(self) -> Trainable | None:
        if len(self._checkpoints) > 1:
            return None
        model = _load(self._checkpoints[0]).to(self.device)
        return Trainable(model, lambda crops: model(normalise(crops))[:, 0], 1e-5, at_once=2)

    def pool(self, probabilities: Probabilities) -> float:
        return float(np.mean([confident_mean(column) for column in probabilities.T]))


class Classifier(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        # The checkpoints also hold the encoder's ImageNet head, which is never used.
        self.encoder: timm.models.EfficientNet = timm.models.efficientnet.tf_efficientnet_b7()
        self.fc = nn.Linear(2560, 1)

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        logits: torch.Tensor = self.fc(self.encoder.forward_features(images).mean(dim=(2, 3)))
        return logits

    def in_one_piece(self) -> nn.Module:
        """Give the encoder, with our head in place of its own."""
        self.encoder.classifier = self.fc
        return self.encoder


def _load(path: Path) -> Classifier:
    return load_into(Classifier, path, "a Selimsef checkpoint")


def crop_box(face: Face) -> Box:
    """Widen a face's box by a third on each side."""
    left, top, right, bottom = (int(edge) for edge in face.box)
    across = (right - left) // 3
    down = (bottom - top) // 3
    return left - across, top - down, right + across, bottom + down


def on_canvas(pixels: Pixels) -> Pixels:
    """Scale a crop to fit, in the middle of a black square."""
    longer = max(pixels.shape[:2])
    height, width = (
        SIZE if side == longer else max(int(side * (SIZE / longer)), 1) for side in pixels.shape[:2]
    )
    top = (SIZE - height) // 2
    left = (SIZE - width) // 2
    canvas = np.zeros((SIZE, SIZE, 3), dtype=np.uint8)
    canvas[top : top + height, left : left + width] = resize(pixels, width, height)
    return canvas


def confident_mean(probabilities: Probabilities) -> float:
    """Average probabilities. Where many crops are sure of one answer, only those count."""
    count = len(probabilities)
    fake = probabilities[probabilities > 0.8]
    real = probabilities[probabilities < 0.2]
    if len(fake) > count // 2.5 and len(fake) > 11:
        return float(fake.mean())
    if len(real) > 0.9 * count:
        return float(real.mean())
    return float(probabilities.mean())
