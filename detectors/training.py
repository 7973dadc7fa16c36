"""Training a crop classifier on labelled videos."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

import torch
from torch import nn

from detectors.base import CropDetector, as_batch
from detectors.errors import DetectorError
from detectors.faces.face import Frame
from detectors.video.decode import Pixels, probe, read_frames

BATCH_SIZE = 32


def labelled_crops(
    detector: CropDetector, videos: Iterable[tuple[Path, bool]]
) -> tuple[torch.Tensor, torch.Tensor]:
    """The very crops that the detector would score, and for each a 1 if its video is fake."""
    crops: list[Pixels] = []
    labels: list[float] = []
    for path, fake in videos:
        video = probe(path)
        for number, pixels in read_frames(video, detector.frames(video).__contains__):
            found = detector.crops(Frame(number, pixels))
            crops += found
            labels += [float(fake)] * len(found)
    if len(set(labels)) < 2:
        raise DetectorError("Training needs faces from both real and fake videos. Add more people.")
    return as_batch(crops, detector.device), torch.tensor(labels, device=detector.device)


def fit(model: nn.Module, crops: torch.Tensor, labels: torch.Tensor, *, steps: int) -> None:
    """Minimise the plain mean loss, in which each crop counts alike. Draws from torch's seed."""
    optimizer = torch.optim.AdamW(model.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, max_lr=0.01, total_steps=steps)
    model.train()
    for _ in range(steps):
        batch = torch.randint(len(crops), (BATCH_SIZE,))
        logits = model(crops[batch]).squeeze(1)
        optimizer.zero_grad()
        torch.autograd.backward(
            nn.functional.binary_cross_entropy_with_logits(logits, labels[batch])
        )
        optimizer.step()
        schedule.step()
    model.eval()
