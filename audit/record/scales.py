"""Converting between an audit's scores, from 0 for real to 1 for fake, and a detector's own."""

from __future__ import annotations

import math
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Context

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from audit.stats.arrays import Floats

KNEE = 20.0
"""From a logit of 37 on, every probability is 1 in floating point. So beyond this one, the distance
to 1 shrinks as 1 over the logit, and scores keep their order."""
LEAST_DIGITS = 6

_LEFT_AT_KNEE = float(special.expit(-KNEE))


@dataclass(frozen=True)
class OwnScale:
    name: str = "probability"
    """As `--scale` states it. A top class has become a probability of fake before."""

    @property
    def is_logit(self) -> bool:
        return self.name.startswith("logit")

    @property
    def is_reversed(self) -> bool:
        """Whether a higher score means real, so that a threshold flags what is at it or below."""
        real, fake = self.ends
        return self.name == "logit-of-real" or fake < real

    @property
    def ends(self) -> tuple[float, float]:
        """The scores for real and for fake, of a scale that is no logit."""
        real, fake = self.name.split(":") if ":" in self.name else ("0", "1")
        return float(real), float(fake)

    def to_internal(self, own: ArrayLike) -> Floats:
        own = np.asarray(own, dtype=np.float64)
        if not self.is_logit:
            real, fake = self.ends
            # Adding 0 turns the -0.0 of a reversed scale into 0.
            return np.asarray((own - real) / (fake - real) + 0.0) if ":" in self.name else own
        logits = -own if self.is_reversed else own
        scores = np.asarray(special.expit(logits))
        far = logits > KNEE
        scores[far] = 1 - _LEFT_AT_KNEE / (1 + logits[far] - KNEE)
        return scores

    def to_own(self, internal: ArrayLike) -> Floats:
        """Convert scores, as for a figure's axis. The ends of a logit's scale are infinite."""
        internal = np.asarray(internal, dtype=np.float64)
        if not self.is_logit:
            real, fake = self.ends
            return np.asarray(real + internal * (fake - real))
        left = 1 - np.minimum(internal, 1)
        with np.errstate(divide="ignore"):
            far = KNEE - 1 + _LEFT_AT_KNEE / left
            logits = np.where(left < _LEFT_AT_KNEE, far, np.log(internal) - np.log(left))
        return np.asarray((-logits if self.is_reversed else logits) + 0.0)

    def state(self, cut: float, between: tuple[float, float] | None = None) -> float:
        """Give a threshold on this scale, in few digits.

        `between` has the highest score that it spares and the lowest that it flags, and the rounded
        threshold does the same. Without it, only the noise of the conversion is rounded away.
        """
        own = float(self.to_own(cut))
        spared, flagged = between or (math.nextafter(cut, -math.inf), cut)
        for digits in range(LEAST_DIGITS, 18):
            both = (
                Context(digits, way).create_decimal(own) for way in (ROUND_FLOOR, ROUND_CEILING)
            )
            for rounded in sorted(map(float, both), key=lambda each: abs(each - own)):
                if spared < float(self.to_internal(rounded)) <= min(flagged, 1):
                    return rounded + 0.0
        return own
