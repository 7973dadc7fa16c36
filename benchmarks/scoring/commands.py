"""Whole commands, from their start to their end."""

from __future__ import annotations

import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from benchmarks.memory import measured


@dataclass(frozen=True)
class Commands:
    """The seconds and the gigabytes of each."""

    plain: tuple[float, float]
    ours: tuple[float, float]
    ours_again: tuple[float, float]


def selimsef(weights: Path, device: str, clips: list[Path]) -> Commands:
    """Score with every checkpoint that the folder holds. Ours measures the videos too."""
    paths = [str(clip.absolute()) for clip in clips]
    plain = [sys.executable, "-m", "benchmarks.scoring.baseline", str(weights), device, *paths]
    with tempfile.TemporaryDirectory() as scratch:
        manifest = Path(scratch, "manifest.csv")
        manifest.write_text("\n".join(["video", *paths]))
        ours = [sys.executable, "-m", "evenface", "score", str(manifest), "--out", scratch]
        ours += ["--detector", "selimsef", "--weights", str(weights), "--device", device]
        return Commands(measured(plain), measured(ours), measured(ours))
