"""Each group's error rates at a threshold that the user moves. Nothing here is stored or judged."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from audit.documents.text import terms
from audit.documents.text.formatting import format_limits, format_share
from audit.documents.text.reading import describe_cut
from audit.inference.operating_points import DetectorPoints
from audit.inputs.data import UNKNOWN
from audit.inputs.study import Study
from audit.record.points import PointRate
from audit.record.schema import Record

STOPS_FOR_EACH_CLASS = 51
MOST_LINES = 200


@dataclass(frozen=True)
class MovedRate:
    rate: PointRate
    audited: PointRate | None

    @property
    def text(self) -> str:
        return format_share(self.rate.figure.value)

    @property
    def limits(self) -> str:
        return format_limits(self.rate.figure)

    @property
    def audited_text(self) -> str:
        return format_share(self.audited.figure.value) if self.audited else ""


class Explorer:
    """For one detector that gives scores. Its thresholds are on the detector's own scale."""

    def __init__(self, record: Record, study: Study, detector: str) -> None:
        self._record = record
        self._detector = record.detector(detector)
        self._scale = record.scale(detector)
        self._points = DetectorPoints(study, detector, self._scale)
        self.split = study.data.primary_split if len(study.data.splits) > 1 else None
        self.audited = record.own_threshold(self._detector)
        self.ends = (-math.inf, math.inf) if self._scale.is_logit else sorted(self._scale.ends)
        self.stops = self._list_stops(study)
        """The slider's thresholds. They follow the scores, which may crowd at a scale's ends."""

    def describe(self, threshold: float) -> str:
        return describe_cut(self._record, self._detector.name, threshold)

    def find_stop(self, threshold: float) -> int:
        return int(np.abs(np.array(self.stops) - threshold).argmin())

    def tabulate(self, threshold: float) -> dict[str, dict[str, MovedRate]]:
        """Give the rates of everyone and of each group, by the name of the rate."""
        is_audited = threshold == self.audited
        cut = self._detector.threshold if is_audited else float(self._scale.to_internal(threshold))
        point = self._detector.point("audited")
        lines: dict[str, dict[str, MovedRate]] = {}
        for rate in self._points.estimate_at(cut):
            if rate.method is None and rate.videos and rate.group != UNKNOWN:
                who = terms.name_subject(self._record, rate.attribute, rate.group, rate.role)
                names = rate.rate, rate.attribute, rate.group, rate.role or "face"
                was = point.rate(*names) if point else None
                lines.setdefault(who, {})[rate.rate] = MovedRate(rate, was)
        return dict(list(lines.items())[:MOST_LINES])

    def _list_stops(self, study: Study) -> list[float]:
        found = study.predictions(self._detector.name, study.data.primary_split)
        shares = np.linspace(0, 1, STOPS_FOR_EACH_CLASS)
        cuts = {
            float(cut)
            for scores in (found.score[found.answered & side] for side in (found.fake, ~found.fake))
            if len(scores)
            for cut in np.quantile(scores, shares, method="nearest")
        }
        stated = (self._points.state(cut) for cut in cuts)
        return sorted({self.audited, *(each for each in stated if each is not None)})
