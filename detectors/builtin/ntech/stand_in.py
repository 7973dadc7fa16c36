"""NTech on seeded weights, so that it can be run and tested without its real ones."""

from __future__ import annotations

from pathlib import Path

import torch

from detectors.base import Detector
from detectors.builtin.catalogue import recipe_for
from detectors.builtin.ntech import networks
from detectors.builtin.ntech.model import NTech
from detectors.builtin.ntech.spec import FILES
from detectors.faces.dsfd_network import DsfdNetwork
from detectors.faces.mtcnn import Mtcnn
from detectors.nn.seeded import seeded
from detectors.nn.training import save

FRAMES = 37
"""The fewest that a clip needs to get a score."""


def build(folder: Path, device: torch.device) -> Detector:
    """Write seeded weights into a folder, and load them as a user's would be."""
    models = (
        seeded(DsfdNetwork(), gain=0.6),
        seeded(networks.untrained_sequence_model(), 1, gain=1.3, head_gain=100),
        seeded(networks.untrained_frame_model(), 2, gain=1.3, head_gain=100),
        seeded(networks.untrained_frame_model(), 3, gain=1.3, head_gain=100),
    )
    for name, model in zip(FILES, models, strict=True):
        (folder / name).parent.mkdir(exist_ok=True)
        save(model, folder / name)
    detector = NTech(recipe_for("ntech", folder), device)
    detector.finder = Mtcnn(device, min_face=60)  # A seeded DSFD finds no real face.
    return detector
