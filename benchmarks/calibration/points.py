"""How often the intervals at estimated thresholds cover the rates at the true threshold."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import optimize, special

from audit.inference.operating_points import DetectorPoints
from audit.inputs.policy import Attribute, Policy
from audit.inputs.study import Study
from audit.record.points import TARGET_FPRS, PointName, PointRate
from audit.record.scales import OwnScale
from benchmarks.calibration.designs import (
    DETECTOR,
    GROUPS,
    HARMED,
    REFERENCE,
    Design,
    as_data,
    draw_videos,
)

POLICY = Policy(attributes={"group": Attribute(reference=REFERENCE)})
SHIFT = 1.0
HARDER_BY = {"easy": 0.0, "hard": 1.5}
"""The logits that are taken from the fakes of each attack."""
KINDS = ("EER", "FPR", "FNR", "a group's FPR", "a group's FNR", "an attack", "a group on an attack")

_STRONG = Design(person_sd=2.0, noise_sd=1.0, real_logit=-4, fake_logit=5, real=2400, fake=2400)
_MANY = replace(_STRONG, people=(400, 150, 60), real=12_000, fake=6000, fake_weights=(1, 1, 1))
DESIGNS = {
    "24 people, strong effects": replace(_STRONG, people=(14, 10), fake_weights=(1, 1)),
    "64 people, strong effects": replace(_STRONG, people=(40, 24), fake_weights=(1, 1)),
    "610 people, strong effects": _MANY,
    "64 people, moderate effects": replace(
        _STRONG, people=(40, 24), fake_weights=(1, 1), person_sd=1.0, noise_sd=2.0
    ),
    "610 people, no effects": replace(_MANY, person_sd=0.0, noise_sd=2.2),
}


@dataclass(frozen=True)
class Truth:
    """The population's rates. Within a group and an attack, its logits are normal."""

    design: Design

    def rate(
        self, name: str, logit: float, group: str | None = None, attack: str | None = None
    ) -> float:
        design = self.design
        groups = GROUPS[: len(design.people)]
        shares = np.array(design.people) * ((groups == group) if group else 1)
        harm = SHIFT * (groups == HARMED)
        if name == "fpr":
            wrong_by = (design.real_logit + harm - logit)[None]
        else:
            harder = [HARDER_BY[attack]] if attack else list(HARDER_BY.values())
            wrong_by = np.add.outer(harder, logit + harm - design.fake_logit)
        rates = special.ndtr(wrong_by / np.hypot(design.person_sd, design.noise_sd)).mean(axis=0)
        return float(np.average(rates, weights=shares))

    @cached_property
    def thresholds(self) -> dict[PointName, float]:
        def find(target: float | None) -> float:
            return float(
                optimize.brentq(
                    lambda at: self.rate("fpr", at) - (target or self.rate("fnr", at)), -30, 30
                )
            )

        return {"eer": find(None), **{name: find(fpr) for name, fpr in TARGET_FPRS.items()}}


def measure_coverage(design: Design, trials: int, seed: int = 0) -> dict[tuple[str, str], float]:
    """Give the share of intervals that cover the truth, by point and kind of row.

    Everyone's FPR is held to its true value at the threshold that was found.
    """
    rng, truth = np.random.default_rng(seed), Truth(design)
    covered = defaultdict(list)
    for _ in range(trials):
        videos = draw_videos(design, rng, shift=SHIFT)
        attack = rng.integers(len(HARDER_BY), size=len(videos.fake))
        videos = videos.worse_by(videos.fake * np.array(list(HARDER_BY.values()))[attack])
        data = as_data(videos, rng, method=np.array(list(HARDER_BY))[attack])
        for point in DetectorPoints(Study(data, POLICY), DETECTOR, OwnScale("logit")).estimate()[
            1:
        ]:
            logit = truth.thresholds[point.name]
            figures = [("EER", point.eer, truth.rate("fpr", logit))] if point.eer else []
            for row in (row for row in point.rates if row.role != "body"):
                kind = _classify(row)
                at = point.threshold if kind == "FPR" else logit
                assert at is not None
                figures.append((kind, row.figure, truth.rate(row.rate, at, row.group, row.method)))
            for kind, figure, value in figures:
                if figure.low is not None:
                    covered[point.name, kind].append(not figure.excludes(value))
    return {key: float(np.mean(outcomes)) for key, outcomes in covered.items()}


def _classify(row: PointRate) -> str:
    if row.method:
        return "a group on an attack" if row.group else "an attack"
    return f"a group's {row.rate.upper()}" if row.group else row.rate.upper()
