"""What a recipe gives for one video: a score, measurements, an embedding, or why it has none."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum

LONGEST_DETAIL = 1000
"""A detail may quote a detector or a service, and those can go on for megabytes."""


class Status(StrEnum):
    OK = "ok"
    NO_FACE = "no_face"
    NO_SPEECH = "no_speech"
    """In place of `no_face`, where it is sound that a detector declines to judge."""
    UNREADABLE = "unreadable"
    ERROR = "error"
    NOT_EDITED = "not_edited"
    """Only under a condition that edits faces: none was found, so there is nothing to score."""


OF_A_VIDEO = (Status.OK, Status.NO_FACE, Status.NO_SPEECH, Status.UNREADABLE, Status.ERROR)
"""The statuses that a table of scores can have."""
ANSWERS = (Status.OK, Status.NO_FACE, Status.NO_SPEECH)
"""The statuses of a file that a detector has looked at, and judged or declined to."""


@dataclass(frozen=True)
class Outcome:
    status: Status
    score: float | None = None
    """P(fake). A detector has one exactly when the status is `ok`."""
    faces: int | None = 0
    """Crops scored; None for a detector that does not tell."""
    detail: str = ""
    values: Mapping[str, float] = field(default_factory=dict, hash=False)
    """In place of a score: the measurements that are defined, or a face's quality measures."""
    embedding: bytes = b""
    """The face's, as little-endian float32."""
    thumbnail: bytes = b""
    """The face, as a JPEG."""

    def __post_init__(self) -> None:
        if (self.score is not None or bool(self.values)) != (self.status is Status.OK):
            raise ValueError(f"status {self.status} does not go with the score {self.score}")
        if self.score is not None and not 0 <= self.score <= 1:
            raise ValueError(f"the detector gave {self.score}, which is not a probability")
        if len(self.detail) > LONGEST_DETAIL:
            half = LONGEST_DETAIL // 2 - 3  # A program's last words say the most.
            object.__setattr__(self, "detail", f"{self.detail[:half]} ... {self.detail[-half:]}")

    def for_sound(self) -> Outcome:
        """Restate it for a sound file, which has no faces to find or to count."""
        status = Status.NO_SPEECH if self.status is Status.NO_FACE else self.status
        return replace(self, status=status, faces=None)

    @classmethod
    def failed(cls, error: Exception) -> Outcome:
        return cls(Status.ERROR, detail=f"{type(error).__name__}: {error}")
