"""The scale that a detector's scores are written on."""

from __future__ import annotations

from dataclasses import dataclass

import pandas as pd

from audit.inputs.data import ScoreKind
from audit.record.scales import OwnScale
from detectors.declaration import PROBABILITY_SCALES
from evenface.readers.formats.conventions import TOP_CLASS


@dataclass(frozen=True)
class Scale(OwnScale):
    """Its name is one of `PROBABILITY_SCALES`, `top-class`, or two ends, as in `0:100`."""

    def to_unit(self, stated: pd.Series[float]) -> pd.Series[float]:
        """Convert to 0 for real and 1 for fake."""
        return pd.Series(self.to_internal(stated), stated.index, dtype=float)

    def convert_threshold(self, stated: float) -> float:
        return float(self.to_internal(stated))

    def restore_threshold(self, converted: float) -> float:
        """Give a threshold from 0 to 1 on this scale, as its makers would state it."""
        return float(self.to_own(converted))

    def reverse(self) -> Scale:
        if self.is_logit:
            return Scale("logit" if self.is_reversed else "logit-of-real")
        real, fake = self.ends
        return Scale("probability" if self.ends == (1, 0) else f"{fake:.15g}:{real:.15g}")

    def classify(self, scores: pd.Series[float]) -> ScoreKind:
        """Tell what one detector's answers are, which decides the measures that they support."""
        if scores.notna().any() and scores.dropna().isin([0, 1]).all():
            return "decision"
        return "probability" if self.name in (*PROBABILITY_SCALES, TOP_CLASS) else "scale"
