"""Converting between an audit's scores, from 0 for real to 1 for fake, and a detector's own."""

from __future__ import annotations

import math
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from audit.stats.arrays import Floats

KNEE = 20.0
"""From a logit of 37 on, every probability is 1 in floating point. So beyond this one, the distance
to 1 shrinks as 1 over the logit, and scores keep their order."""
FARTHEST = 1000.0
"""A logit that stands for certainty."""
LEAST_DIGITS = 6
NOISE = 1e-10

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

    def to_own_finite(self, internal: ArrayLike) -> Floats:
        return np.nan_to_num(self.to_own(internal), posinf=FARTHEST, neginf=-FARTHEST)

    def state(self, cut: float) -> float:
        """Give a threshold on this scale, without the noise in the conversion's last digits."""
        return self.state_between(cut, math.nextafter(cut, -math.inf), cut)

    def state_among(self, cut: float, scores: Floats) -> float:
        """Give a threshold on this scale, rounded so that it flags the same of these scores."""
        spared = scores[scores < cut].max(initial=-math.inf)
        return self.state_between(cut, spared, scores[scores >= cut].min(initial=math.inf))

    def state_between(self, cut: float, spared: float, flagged: float) -> float:
        """Round a threshold on this scale, so that it spares one score and flags another."""
        own = float(self.to_own(cut))
        if not math.isfinite(own):
            return own
        # Just beyond a score of 0, digits are counted as in the next score.
        nearest = float(self.to_own(min(flagged, 1)))
        size = nearest if abs(own) < NOISE * abs(nearest) < math.inf else own
        for digits in range(LEAST_DIGITS, 18):
            step = Decimal(1).scaleb(Decimal(size).adjusted() + 1 - digits)
            near = (float(Decimal(own).quantize(step) + more * step) for more in (0, -1, 1))
            for rounded in sorted(near, key=lambda each: abs(each - own)):
                if spared < float(self.to_internal(rounded)) <= flagged:
                    return rounded + 0.0
        return own
