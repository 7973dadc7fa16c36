"""Selimsef on seeded weights, so that it can be run and tested without its real ones."""

from __future__ import annotations

from pathlib import Path

import torch

from detectors.base import Detector
from detectors.builtin.catalogue import recipe_for
from detectors.builtin.selimsef.model import Classifier
from detectors.nn.seeded import seeded
from detectors.nn.training import save

FRAMES = 1
"""The fewest that a clip needs to get a score."""


def build(folder: Path, device: torch.device) -> Detector:
    """Write seeded weights into a folder, and load them as a user's would be."""
    return recipe_for("selimsef", write_weights(folder)).build(device)


def write_weights(folder: Path) -> Path:
    save(seeded(Classifier(), gain=1.3, head_gain=100), folder / "seeded.pt")
    return folder / "seeded.pt"
