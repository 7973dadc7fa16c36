"""The scale that a detector's scores are written on."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from audit.inputs.data import ScoreKind
from detectors.declaration import PROBABILITY_SCALES, rescale_scores
from evenface.readers.formats.conventions import TOP_CLASS


@dataclass(frozen=True)
class Scale:
    name: str = "probability"
    """One of `PROBABILITY_SCALES`, `top-class`, or two ends from real to fake, as in `0:100`."""

    def to_unit(self, stated: pd.Series[float]) -> pd.Series[float]:
        """Convert to 0 for real and 1 for fake. A top class has become P(fake) before."""
        scores = np.asarray(stated, dtype=np.float64)
        scaled = scores if self.name == TOP_CLASS else rescale_scores(scores, self.name)
        return pd.Series(scaled, stated.index, dtype=float)

    def convert_threshold(self, stated: float) -> float:
        return float(self.to_unit(pd.Series([stated])).iloc[0])

    def restore_threshold(self, converted: float) -> float:
        """Give a threshold from 0 to 1 on this scale, as its makers would state it."""
        if self.is_logit:
            with np.errstate(divide="ignore"):
                logit = float(np.log(converted) - np.log1p(-min(converted, 1)))
            return (-logit if self.is_reversed else logit) + 0.0
        real, fake = self._ends
        return real + converted * (fake - real)

    @property
    def is_logit(self) -> bool:
        return self.name.startswith("logit")

    @property
    def is_reversed(self) -> bool:
        """Whether a higher score means real."""
        return self.convert_threshold(1) < self.convert_threshold(0)

    def reverse(self) -> Scale:
        if self.is_logit:
            return Scale("logit" if self.is_reversed else "logit-of-real")
        real, fake = self._ends
        return Scale("probability" if self._ends == (1, 0) else f"{fake:.15g}:{real:.15g}")

    def classify(self, scores: pd.Series[float]) -> ScoreKind:
        """Tell what one detector's answers are, which decides the measures that they support."""
        if scores.notna().any() and scores.dropna().isin([0, 1]).all():
            return "decision"
        return "probability" if self.name in (*PROBABILITY_SCALES, TOP_CLASS) else "scale"

    @property
    def _ends(self) -> tuple[float, float]:
        real, fake = self.name.split(":") if ":" in self.name else ("0", "1")
        return float(real), float(fake)
