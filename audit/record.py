"""The run record: every number that a document shows, and where it came from."""

from __future__ import annotations

from datetime import datetime
from typing import Final, Literal

from pydantic import Field

from audit.comparison import Comparison
from audit.data import ScoreKind
from audit.explanations.gather import Explanations
from audit.model import Model
from audit.overview import Overview
from audit.policy import Policy
from audit.study import ThresholdSource

FORMAT: Final = 1


class InputFile(Model):
    role: str
    name: str
    sha256: str


class Provenance(Model):
    """What the front door knows and the tables do not."""

    title: str = "Bias audit"
    about: str = ""
    """Shown at the top of every document: credits, or that the people are synthetic."""
    inputs: list[InputFile] = Field(default_factory=list)
    notices: list[str] = Field(default_factory=list)
    """What was left out, joined or assumed while reading."""


class DetectorRecord(Model):
    name: str
    score_kind: ScoreKind
    threshold: float
    threshold_source: ThresholdSource
    statuses: dict[str, int]
    comparisons: list[Comparison]
    explanations: Explanations

    @property
    def primary(self) -> list[Comparison]:
        return [row for row in self.comparisons if row.primary]

    @property
    def answered_everything(self) -> bool:
        return self.statuses.keys() == {"ok"}


class Record(Model):
    format: Literal[1] = FORMAT
    created: datetime
    packages: dict[str, str]
    provenance: Provenance
    policy: Policy
    overview: Overview
    warnings: list[str]
    """What limits the verdicts."""
    detectors: list[DetectorRecord]

    @property
    def comparisons(self) -> list[Comparison]:
        return [row for detector in self.detectors for row in detector.comparisons]
