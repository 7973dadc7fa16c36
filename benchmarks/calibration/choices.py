"""Worlds with several detectors on the same videos, in which the choice between them is tried."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.random import Generator

from audit.inference.performance import assess_performance
from audit.inputs.data import AuditData
from audit.inputs.policy import Attribute, Policy
from audit.inputs.study import Study
from audit.ranking.ranking import rank_detectors
from audit.stats.arrays import Floats
from benchmarks.calibration.designs import DESIGNS, REFERENCE, Design, Videos, as_data, draw_videos

POLICY = Policy(
    attributes={"group": Attribute(reference=REFERENCE), "age": Attribute(kind="number")}
)

Change = Callable[[Videos], Floats]
"""Turns one detector's logits into another's."""


def as_it_is(videos: Videos) -> Floats:
    return videos.logit


def timid(videos: Videos) -> Floats:
    """The same ranking, with so high a threshold that it catches little."""
    return videos.logit - 4


def worse(videos: Videos) -> Floats:
    return videos.worse_by(np.full_like(videos.logit, 0.5)).logit


def biased(videos: Videos) -> Floats:
    return videos.worse_by(np.where(videos.harmed, 1.5, 0.0)).logit


def silent_when_wrong(videos: Videos) -> Floats:
    return np.where((videos.logit >= 0) != videos.fake, np.nan, videos.logit)


def often_silent(videos: Videos) -> Floats:
    return np.where(~videos.fake & (np.arange(len(videos.fake)) % 4 == 0), np.nan, videos.logit)


@dataclass(frozen=True)
class Choice:
    name: str
    design: Design
    changes: Sequence[Change] = (as_it_is, as_it_is)
    counted: str | None = None
    """The detector, by its number, whose being preferred is counted. By default it is any."""
    at_least: float = 0.0
    at_most: float = 1.0
    decides: tuple[str, ...] = ()
    """The detectors that give only decisions."""
    together: int = 1
    needs_real_scores: bool = False

    def make(self, rng: Generator) -> AuditData:
        """Give every detector the same videos, and person effects and noise of its own."""
        common = draw_videos(replace(self.design, person_sd=0.5, noise_sd=0.5), rng)
        centre = np.where(common.fake, self.design.fake_logit, self.design.real_logit)
        tables = []
        for number, change in enumerate(self.changes):
            on_reals, on_fakes = rng.normal(0, self.design.person_sd, (2, len(common.group)))
            of_swaps = (on_fakes[common.face] + on_fakes[common.body]) / np.sqrt(2)
            own = np.where(common.fake, of_swaps, on_reals[common.face])
            own += rng.normal(0, self.design.noise_sd, len(own))
            logit = centre + 0.85 * own + (common.logit - centre)
            data = as_data(replace(common, logit=change(replace(common, logit=logit))), rng)
            scores = data.scores.assign(detector=str(number))
            if str(number) in self.decides:
                scores = scores.assign(kind="decision", score=scores["score"].round())
            tables.append(scores)
        return replace(data, scores=pd.concat(tables, ignore_index=True))

    def happens(self, rng: Generator) -> bool:
        study = Study(self.make(rng), POLICY)
        fitness = {name: assess_performance(study, name) for name in study.data.detectors}
        ranking = rank_detectors(study, fitness, findings=[])
        assert ranking is not None
        return ranking.preferred is not None and self.counted in (None, ranking.preferred)

    def count(self, trials: range, seed: int = 0) -> int:
        return sum(self.happens(np.random.default_rng([seed, trial])) for trial in trials)


_DESIGNS = (
    *("DFDC preview", "few people", "many people", "few videos each", "very uneven videos"),
    *("rare errors", "no person effect", "strong person effect"),
)

_AT_ONE_PERCENT = {
    name: replace(DESIGNS[name], real=2400, fake=2400)
    for name in ("DFDC preview", "few people", "strong person effect", "very uneven videos")
}
"""With enough real videos for the default rate to be 1%."""

CHOICES: dict[str, list[Choice]] = {
    "One of equal detectors is preferred": [
        *(Choice(name, DESIGNS[name], at_most=0.05) for name in _DESIGNS),
        Choice("one has a far higher threshold", Design(), (as_it_is, timid), at_most=0.05),
        Choice("one gives decisions", Design(), decides=("1",), at_most=0.05),
        Choice(
            "both give decisions", Design(), (as_it_is, timid), decides=("0", "1"), at_most=0.05
        ),
        Choice(
            "one is silent when wrong", Design(), (as_it_is, silent_when_wrong), "1", at_most=0.05
        ),
        Choice(
            "one is silent on a quarter of real videos",
            Design(),
            (as_it_is, often_silent),
            "1",
            at_most=0.05,
        ),
        Choice("six detectors", Design(), [as_it_is] * 6, at_most=0.05),
    ],
    "One of equal detectors is preferred, at a stricter rate": [
        *(Choice(f"1%, {name}", design, at_most=0.05) for name, design in _AT_ONE_PERCENT.items()),
        Choice("0.1%, many people", replace(DESIGNS["many people"], real=24_000), at_most=0.05),
    ],
    "The better detector is preferred": [
        *(
            Choice(f"{name}, 0.5 logits on each label", DESIGNS[name], (as_it_is, worse), "0")
            for name in ("DFDC preview", "few people", "few videos each")
        ),
        Choice("DFDC preview, the other has the planted bias", Design(), (as_it_is, biased), "0"),
    ],
}
