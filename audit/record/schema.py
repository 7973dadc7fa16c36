"""The run record: every number that a document shows, and where it came from."""

from __future__ import annotations

from datetime import datetime
from typing import Any, Final, Literal

from audit.explanations.gather import Explanations
from audit.follow_up.changes import Change
from audit.inference.overview import Overview
from audit.inputs.data import ScoreKind
from audit.inputs.policy import Policy
from audit.inputs.study import ThresholdSource
from audit.model import Model
from audit.record.comparison import Comparison
from audit.record.follow_ups import FollowUps
from audit.record.identity import audit_id_in_format_1
from audit.record.provenance import DetectorFacts, Provenance

FORMAT: Final = 2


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
    format: Literal[2] = FORMAT
    audit_id: str
    """Names the figures. It stays the same when the same inputs are audited again."""
    statistics_version: int
    """Of the method that gave the figures and the verdicts."""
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
    def detector_names(self) -> list[str]:
        return [detector.name for detector in self.detectors]

    def facts(self, detector: str) -> DetectorFacts:
        return self.provenance.detectors.get(detector, DetectorFacts())


def in_current_format(stored: dict[str, Any]) -> dict[str, Any]:
    """Bring a record's JSON up to date. Its figures and verdicts stay as they were concluded."""
    if stored["format"] == 1:
        added = {"format": 2, "audit_id": audit_id_in_format_1(stored), "statistics_version": 1}
        stored = stored | added
    return stored
