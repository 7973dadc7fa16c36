"""What the matcher saw of the one face in a clip."""

from __future__ import annotations

from dataclasses import dataclass

from detectors.outcome import Outcome


@dataclass(frozen=True, kw_only=True)
class Sighting(Outcome):
    """A face that was followed through a clip. It travels as an outcome, and has no score."""

    embedding: bytes
    """As little-endian float32."""
    thumbnail: bytes
    """A JPEG."""
    eye_distance: float
    """In pixels."""
    brightness: float
    """Of the crop's lightest twentieth, from 0 to 255. A dark face in good light has highlights."""
    turn: float
    """How far the nose is from the middle of the eyes, across, as a share of their distance."""
    crowding: float
    """The share of frames with a second face nearly as large."""
    wander: float
    """The median distance of the frames' embeddings from the pooled one."""

    def __post_init__(self) -> None:
        """It is `ok` without a score."""
