"""The run record: every number that a document shows, and where it came from."""

from __future__ import annotations

import hashlib
from datetime import datetime
from typing import Final, Literal

from audit.comparison import Comparison
from audit.data import ScoreKind
from audit.explanations.gather import Explanations
from audit.follow_up.changes import Change
from audit.follow_up.results import FollowUps
from audit.model import Model
from audit.overview import Overview
from audit.policy import Policy
from audit.provenance import DetectorFacts, Provenance
from audit.study import ThresholdSource

FORMAT: Final = 1


class DetectorRecord(Model):
    name: str
    score_kind: ScoreKind
    threshold: float
    threshold_source: ThresholdSource
    statuses: dict[str, int]
    comparisons: list[Comparison]
    explanations: Explanations
    stress: dict[str, list[Change]]
    """By condition."""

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
    follow_ups: FollowUps = FollowUps()

    @property
    def comparisons(self) -> list[Comparison]:
        return [row for detector in self.detectors for row in detector.comparisons]

    @property
    def audit_id(self) -> str:
        """Names the figures. It stays the same when the same inputs are audited again."""
        figures = self.model_dump_json(
            include={"policy": True, "detectors": {"__all__": {"comparisons"}}}
        )
        return hashlib.sha256(figures.encode()).hexdigest()[:12]

    def facts(self, detector: str) -> DetectorFacts:
        return self.provenance.detectors.get(detector, DetectorFacts())
