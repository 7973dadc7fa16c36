"""Filtering and sorting a run's clips, as a page's address asks."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np

from audit.documents.text.disparities import Disparity
from audit.stats.arrays import Bools, Floats, Ints
from evenface.publishing.review.clips import OUTCOMES, Clips

ORDERS = {
    "": "Worst error first",
    "high": "Highest score first",
    "low": "Lowest score first",
    "name": "By name",
}
ORDERS_BY_MEASUREMENT = {"most": "Highest measurement first", "least": "Lowest measurement first"}


class ClipQuery:
    def __init__(
        self, clips: Clips, findings: Sequence[Disparity], asked: Mapping[str, str]
    ) -> None:
        self._clips = clips
        self._asked = asked
        self.finding = next((g for g in findings if str(g.number) == asked.get("finding")), None)
        names = clips.record.detector_names
        wanted = self.finding.detector.name if self.finding else asked.get("detector")
        self.detector = wanted if wanted in names else names[0]
        self._answers = clips.answers(self.detector)
        self.sides = clips.list_sides(self.finding) if self.finding else []
        self.side = 1 if asked.get("side") == "1" and len(self.sides) > 1 else 0
        self.measurement = next((m for m in clips.values if m.column == asked.get("measure")), None)
        self._kept = self._filter()

    def count_outcomes(self) -> dict[str, int]:
        """Count the clips that the other filters leave."""
        counts = self._answers.outcome[self._kept].value_counts()
        return {each: int(counts[each]) for each in OUTCOMES if each in counts}

    def list_rows(self) -> Ints:
        kept = self._kept
        if outcome := self._asked.get("outcome"):
            kept = kept & (self._answers.outcome == outcome).to_numpy()
        rows = np.flatnonzero(kept)
        if self._asked.get("order") == "name":
            return rows[self._clips.names.iloc[rows].argsort(kind="stable").to_numpy()]
        return rows[np.argsort(self._make_sort_key()[rows], kind="stable")]

    def _filter(self) -> Bools:
        clips, asked = self._clips, self._asked
        kept = self.sides[self.side].clips.copy() if self.sides else np.ones(len(clips), bool)
        for place, values in enumerate(clips.groups.values()):
            if group := asked.get(f"group{place}"):
                kept &= (values == group).to_numpy()
        if text := asked.get("search", "").strip():
            hits = (each.str.contains(text, case=False, regex=False) for each in clips.searched)
            kept &= np.any([each.to_numpy(bool) for each in hits], axis=0)
        if self.measurement:
            for key, is_within in (("from", np.greater_equal), ("to", np.less_equal)):
                with suppress(ValueError):  # The field is empty.
                    kept &= is_within(clips.values[self.measurement], float(asked.get(key, "")))
        return kept

    def _make_sort_key(self) -> Floats:
        """The lowest comes first, and a clip without a value last."""
        order, answers = self._asked.get("order", ""), self._answers
        if self.measurement and order in ORDERS_BY_MEASUREMENT:
            values = self._clips.values[self.measurement]
            return -values if order == "most" else values
        if order in ("high", "low"):
            return -answers.score if order == "high" else answers.score
        return -answers.wrongness
