"""Training a crop classifier on labelled videos."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from detectors.base import CropDetector, as_batch
from detectors.errors import UnreadableVideo
from detectors.faces.face import Frame
from detectors.video.decode import Pixels, probe, read_frames

BATCH_SIZE = 32
MOST_CROPS = 8
"""Of one video. They are held in memory, and its other frames add little."""

Logits = Callable[[torch.Tensor], torch.Tensor]
"""From a batch of crops to each one's logit of fake."""


@dataclass(frozen=True, eq=False)
class Examples:
    """For each video: its crops, whether it is fake, and the number of its cell."""

    crops: Sequence[Sequence[Pixels]]
    fake: NDArray[np.bool_]
    cells: NDArray[np.int64]


def crops_of(detector: CropDetector, path: Path) -> list[Pixels]:
    """Some of the very crops that the detector would score."""
    try:
        video = probe(path)
        frames = read_frames(video, detector.frames(video).__contains__)
        crops = [crop for frame in frames for crop in detector.crops(Frame(*frame))]
    except UnreadableVideo:
        return []
    return crops[:: -(-len(crops) // MOST_CROPS) or 1]


def fit(
    model: nn.Module,
    logits: Logits,
    examples: Examples,
    *,
    steps: int,
    learning_rate: float,
    worst_cell: bool = False,
    seed: int = 0,
) -> None:
    """Each cell counts alike, however few videos it has. The model's mode is the caller's to set.

    With `worst_cell`, cells count for more the worse they do (group DRO, Sagawa et al. 2020).
    """
    rng, device = np.random.default_rng(seed), next(model.parameters()).device
    usable = np.array([len(crops) > 0 for crops in examples.crops])
    members = [
        np.flatnonzero(usable & (examples.cells == c)) for c in np.unique(examples.cells[usable])
    ]
    emphasis = np.zeros(len(members))
    optimizer = torch.optim.AdamW(model.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, learning_rate, total_steps=steps)
    for _ in range(steps):
        cells = rng.integers(len(members), size=BATCH_SIZE)
        videos = [int(rng.choice(members[cell])) for cell in cells]
        crops = [examples.crops[v][int(rng.integers(len(examples.crops[v])))] for v in videos]
        losses = nn.functional.binary_cross_entropy_with_logits(
            logits(as_batch(crops, device)),
            torch.tensor(examples.fake[videos], dtype=torch.float32, device=device),
            reduction="none",
        )
        if worst_cell:
            counts = np.maximum(np.bincount(cells, minlength=len(members)), 1)
            emphasis += 0.05 * np.bincount(cells, losses.tolist(), len(members)) / counts
        weights = losses.new_tensor(np.exp(emphasis - emphasis.max())[cells])
        optimizer.zero_grad()
        torch.autograd.backward(losses @ weights / weights.sum())
        optimizer.step()
        schedule.step()
