"""The run record: every number that a document shows, and where it came from."""

from __future__ import annotations

from datetime import datetime
from typing import Annotated, Final, Literal

from audit.inputs.data import ScoreKind
from audit.inputs.policy import Policy
from audit.inputs.study import ThresholdSource
from audit.model import Model
from audit.record.changes import Change
from audit.record.comparison import Comparison
from audit.record.dataset import Overview
from audit.record.explanations import Explanations
from audit.record.fitness import Fitness
from audit.record.follow_ups import FollowUps
from audit.record.marks import (
    Public,
    Shown,
)
from audit.record.provenance import DetectorFacts, Provenance
from audit.record.recruitment import Recruitment

FORMAT: Final = 2


class DetectorRecord(Model):
    name: Public
    score_kind: ScoreKind
    threshold: float
    threshold_source: ThresholdSource
    statuses: dict[Public, int]
    comparisons: list[Comparison]
    explanations: Explanations
    stress: dict[Public, list[Change]]
    """By condition."""
    fitness: Fitness | None = None
    """None before version 3 of the statistics."""

    @property
    def primary(self) -> list[Comparison]:
        return [row for row in self.comparisons if row.primary]

    @property
    def answered_everything(self) -> bool:
        return self.statuses.keys() == {"ok"}


class Record(Model):
    """One audit: its inputs, its policy, and every figure that its documents show."""

    format: Literal[2] = FORMAT
    audit_id: Public
    """Names the figures. It stays the same when the same inputs are audited again."""
    statistics_version: int
    """Of the method that gave the figures and the verdicts."""
    created: datetime
    packages: dict[Public, Public]
    provenance: Provenance
    policy: Annotated[Policy, Shown()]
    overview: Overview
    warnings: list[Public]
    """What limits the verdicts."""
    detectors: list[DetectorRecord]
    recruitment: Recruitment | None = None
    follow_ups: FollowUps = FollowUps()

    @property
    def comparisons(self) -> list[Comparison]:
        return [row for detector in self.detectors for row in detector.comparisons]

    @property
    def primary(self) -> list[Comparison]:
        return [row for row in self.comparisons if row.primary]

    @property
    def detector_names(self) -> list[str]:
        return [detector.name for detector in self.detectors]

    def facts(self, detector: str) -> DetectorFacts:
        return self.provenance.detectors.get(detector, DetectorFacts())
