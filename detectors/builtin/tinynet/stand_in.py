"""tinynet on seeded weights, so that it can be run and tested without its real ones."""

from __future__ import annotations

from pathlib import Path

import torch

from detectors.base import Detector
from detectors.builtin.catalogue import recipe_for
from detectors.builtin.tinynet.model import untrained_model
from detectors.nn.seeded import seeded
from detectors.nn.training import save

FRAMES = 1
"""The fewest that a clip needs to get a score."""


def build(folder: Path, device: torch.device) -> Detector:
    """Write seeded weights into a folder, and load them as a user's would be."""
    save(seeded(untrained_model(), gain=1.4, head_gain=5), folder / "seeded.pt")
    return recipe_for("tinynet", folder / "seeded.pt").build(device)
