"""The data of a large log, whose rows have been reduced to cells."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from audit.inputs.census import Census
from audit.inputs.data import ALL, ROLES, WEIGHT, AuditData, Layer, Role, ScoreKind
from audit.model import Model
from audit.stats.arrays import Bools, Floats, Ints
from audit.stats.clusters import Buckets, Clusters
from audit.stats.weights import Weights

LAYER, KIND, NAMED = "cell layer", "cell kind", "cell is named"
VIDEOS, SQUARES = "cell videos", "cell squared weights"
LOWEST, HIGHEST = "lowest score", "highest score"
"""Of the videos in a cell's bin. The cell's own score is their mean."""
BUCKETS: dict[Role, str] = {role: f"{role} bucket" for role in ROLES}
PERSON_SHARES: dict[Role, str] = {role: f"{role} people" for role in ROLES}
CELL_TABLES = ("videos", "scores", "census", "kinds")


class Reduction(Model):
    """How finely a log's rows were kept."""

    buckets: dict[Layer, int]
    """How many random buckets of people each layer of cells has. Each is a power of 2."""
    bins: int
    """The most bins that a detector's scores are in."""
    sampled_people: int
    sampled_videos: int
    """The sample that slices and causes come from."""


@dataclass(frozen=True, eq=False, kw_only=True)
class CellData(AuditData):
    """A row of `videos` is a cell: videos that are alike in all that the audit asks of them.

    Its people are one bucket, and its labels stand under `face_` and `body_`. `scores` has a row
    for each cell, which belongs to one detector. Each `Layer` holds all of that detector's videos.
    """

    census: pd.DataFrame
    kinds: pd.DataFrame
    """The two tables of a `Census`."""
    reduction: Reduction
    sample: AuditData | None = field(default=None)
    """The rows of some people. A stored run has none."""

    is_reduced = True

    @cached_property
    def identified(self) -> Bools:
        return self.videos[NAMED].to_numpy(dtype=bool)

    @cached_property
    def weights(self) -> Weights:
        names = [VIDEOS, *((WEIGHT, SQUARES) if WEIGHT in self.videos else ())]
        return Weights(len(self.videos), *(self.videos[n].to_numpy(np.float64) for n in names))

    @cached_property
    def _census(self) -> Census:
        return Census(self.census, self.kinds)

    @cached_property
    def _cell_kinds(self) -> Ints:
        return self.videos[KIND].to_numpy(np.int64)

    @cached_property
    def clusters(self) -> Clusters:
        face, body = (self.videos[BUCKETS[role]].to_numpy(np.int64) for role in ROLES)
        buckets = Buckets(self._cell_kinds, self._census.count)
        return replace(Clusters.of(face, body, self.weights), buckets=buckets)

    def count_people(self, rows: Mapping[Role, Ints]) -> int:
        kinds = {role: self._cell_kinds[own] for role, own in rows.items()}
        if len(kinds) == 1:
            role, own = kinds.popitem()
            return self._census.count(own, role)
        return self._census.count_either(kinds["face"], kinds["body"])

    def share_people_out(self, role: Role) -> Floats:
        return self.videos[PERSON_SHARES[role]].to_numpy(np.float64)

    def select(self, detector: str | None, split: str = ALL, layer: Layer = "scores") -> Ints:
        chosen = self.scores["detector"] == (detector or self.detectors[0])
        chosen &= self.videos[LAYER] == layer
        return np.flatnonzero(chosen if split == ALL else chosen & (self.videos["split"] == split))

    def detector_column(self, detector: str, column: str) -> pd.Series:
        return self.scores[column]

    def score_kind(self, detector: str) -> ScoreKind:
        kind: ScoreKind = self.scores["kind"][self.scores["detector"] == detector].iloc[0]
        return kind
