"""A record's main figures under flat names, as experiment trackers take them."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterator

from audit.inputs.data import Role
from audit.record.schema import DetectorRecord, Record

_Figure = tuple[tuple[str | None, ...], float | None]


def list_metrics(record: Record) -> dict[str, float]:
    """Name each figure of the primary split, as in `ntech/race/Black/fpr_ratio/low`.

    A figure that is undefined or unbounded is left out, since a tracker would plot it.
    """
    metrics: dict[str, float] = {}
    seen: Counter[str] = Counter()
    for detector in record.detectors:
        for parts, value in _list_figures(record, detector):
            # MLflow allows no other characters, so two groups may come out under one name.
            name = "/".join(re.sub(r"[^\w-]+", "_", p) for p in (detector.name, *parts) if p)
            seen[name] += 1
            if value is not None and math.isfinite(value):
                metrics[name if seen[name] == 1 else f"{name}.{seen[name]}"] = float(value)
    return metrics


def _list_figures(record: Record, detector: DetectorRecord) -> Iterator[_Figure]:
    yield ("threshold",), record.own_threshold(detector)
    verdicts = Counter(row.verdict for row in detector.decisive)
    for verdict in ("fail", "pass", "inconclusive", "untestable"):
        yield ("verdicts", verdict), verdicts[verdict]
    for rate in detector.explanations.rates:
        is_crossed = rate.attribute in record.overview.intersections
        if rate.split == record.overview.primary_split and not is_crossed:
            subject = rate.attribute, rate.group, rate.rate
            yield from _list_with_limits(subject, rate.role, *vars(rate.figure).values())
    for row in detector.primary:
        if not row.subgroup:
            subject = row.attribute, row.group, row.measure
            yield from _list_with_limits(subject, row.role, row.estimate, row.low, row.high)


def _list_with_limits(
    subject: tuple[str | None, ...], role: Role, *values: float | None
) -> Iterator[_Figure]:
    for end, value in zip((None, "low", "high"), values, strict=True):
        yield (*subject, "by_body" if role == "body" else None, end), value
