"""Choosing where the networks run."""

from __future__ import annotations

import torch

from detectors.errors import DetectorError


def choose_device(name: str) -> torch.device:
    """Make the device of this name. `auto` is CUDA where there is one."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if name == "cuda":
        if not torch.cuda.is_available():
            raise DetectorError(
                "CUDA was asked for, but torch sees no CUDA device. "
                "Check the driver with nvidia-smi, or use --device cpu."
            )
        # TF32 keeps 10 bits of each number. Scores must not depend on the device that made them.
        torch.backends.cudnn.allow_tf32 = False
    return torch.device(name)
