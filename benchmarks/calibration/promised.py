"""Sets with exactly the gap that `plan`, or an open verdict, says would be found."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from scipy.special import ndtr, ndtri

from audit.inputs.data import AuditData
from audit.inputs.measures import FPR
from audit.inputs.study import Study
from audit.planning.power import Assumptions, list_detectable_gaps
from audit.verdicts.comparisons import compare_primary
from benchmarks.calibration.challenges import BASE
from benchmarks.calibration.designs import DETECTOR, Design, Videos, as_data, draw_videos
from benchmarks.calibration.worlds import BY_GROUP

SPREAD = float(np.hypot(BASE.person_sd, BASE.noise_sd))
FAIR_FPR = float(ndtr(BASE.real_logit / SPREAD))

Shape = Callable[[Videos, float, Generator], Videos]
"""Gives B's real videos this false positive rate."""


def _shift(fpr: float) -> float:
    return float(SPREAD * ndtri(fpr) - BASE.real_logit)


def shift_reals(videos: Videos, fpr: float, rng: Generator) -> Videos:
    return videos.worse_by(_shift(fpr) * (videos.harmed & ~videos.fake))


def shift_all_up(videos: Videos, fpr: float, rng: Generator) -> Videos:
    return videos.worse_by(_shift(fpr) * videos.harmed * np.where(videos.fake, -1, 1))


def shift_both_worse(videos: Videos, fpr: float, rng: Generator) -> Videos:
    return videos.worse_by(_shift(fpr) * videos.harmed)


def flag_at_random(videos: Videos, fpr: float, rng: Generator) -> Videos:
    struck = rng.random(len(videos.fake)) < (fpr - FAIR_FPR) / (1 - FAIR_FPR)
    return videos.worse_by(12.0 * (struck & videos.harmed & ~videos.fake))


SHAPES: dict[str, Shape] = {
    "real videos shifted": shift_reals,
    "all scores raised": shift_all_up,
    "worse on both labels": shift_both_worse,
    "real videos flagged at random": flag_at_random,
}


def as_planned(rng: Generator, *, design: Design, shape: Shape) -> AuditData:
    """Plant the ratio that `plan` gives for these videos, at its default likeness."""
    videos = draw_videos(design, rng)
    assumed = Assumptions.model_validate({"error_rate": FAIR_FPR, "likeness": 0.1, "power": 0.8})
    gaps = list_detectable_gaps(Study(as_data(videos, rng), BY_GROUP), assumed)
    ratio = float(gaps["detectable_ratio"][gaps["measure"] == FPR.name].iloc[0])
    return as_data(shape(videos, min(ratio * FAIR_FPR, 0.99), rng), rng)


def as_an_open_verdict_says(rng: Generator, *, design: Design, shape: Shape) -> AuditData:
    """Audit a fair detector, and plant the ratio that its open FPR row gives in other people."""
    ratio = None
    while ratio is None:
        fair = Study(as_data(draw_videos(design, rng), rng), BY_GROUP)
        rows = compare_primary(fair, DETECTOR)
        ratio = next(row.detectable_ratio for row in rows if row.measure == FPR.name)
    return as_data(shape(draw_videos(design, rng), min(ratio * FAIR_FPR, 0.99), rng), rng)
