"""A face that was found, and a frame that remembers the searches made in it."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from detectors.video.decode import Pixels


@dataclass(frozen=True, eq=False)
class Face:
    box: NDArray[np.float64]
    """Left, top, right and bottom, in the full frame's pixels."""
    confidence: float
    landmarks: NDArray[np.float64]
    """(x, y) of the eyes, the nose and the corners of the mouth, each pair left to right."""


class FaceFinder(Hashable, Protocol):
    """Finders that compare equal give the same faces, so detectors share one search."""

    def find(self, pixels: Pixels) -> list[Face]: ...


@dataclass(frozen=True, eq=False)
class Frame:
    number: int
    pixels: Pixels
    _searches: dict[FaceFinder, list[Face]] = field(default_factory=dict, repr=False)

    def faces(self, finder: FaceFinder) -> list[Face]:
        if finder not in self._searches:
            self._searches[finder] = finder.find(self.pixels)
        return self._searches[finder]
