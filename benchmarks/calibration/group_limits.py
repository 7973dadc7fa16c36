"""The calibration of limits on each group, and of the standards' measures."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd
from scipy import special

from audit.explanations.standards import measure_by_standards
from audit.inference.group_limits import judge_group_limits
from audit.inputs.data import AuditData
from audit.inputs.policy import Attribute, Policy
from audit.inputs.study import Study
from audit.record.fields import Interval
from audit.stats.arrays import Floats, Ints
from benchmarks.calibration.designs import DESIGNS, GROUPS, Design, as_data, draw_videos
from benchmarks.calibration.log_tables import as_labelled_data
from benchmarks.calibration.logs import COUNTRIES, Platform, by_country, unless_flagged

MOST_WRONG = 0.05
"""Of audits that accuse a fair detector, and of groups at a limit that are cleared."""
LEAST_COVERAGE = 0.92
ERRORS = ("fpr", "fnr")


@dataclass(frozen=True)
class Known:
    """A simulated set, with the truth about the groups of its one attribute."""

    data: AuditData
    attribute: str
    rates: Mapping[str, Mapping[str, float]]
    videos: Mapping[str, Mapping[str, float]]
    """Both by rate and then by group. The videos count whether or not they have a label."""


@dataclass(frozen=True)
class Filmed:
    design: Design
    shifts: tuple[float, ...] = ()
    """The logits by which each group's faces are worse off. By default none is."""

    def draw(self, seed: int) -> Known:
        design, rng = replace(self.design, no_answer_logit=-50), np.random.default_rng(seed)
        groups = len(design.people)
        shifts = np.pad(np.array(self.shifts), (0, groups - len(self.shifts)))
        videos = draw_videos(design, rng)
        group = videos.group[videos.face]
        spread = math.hypot(design.person_sd, design.noise_sd)
        sides = {"fpr": (design.real_logit, ~videos.fake), "fnr": (-design.fake_logit, videos.fake)}

        def by_group(values: Floats | Ints) -> dict[str, float]:
            return dict(zip(GROUPS.tolist(), values.tolist(), strict=False))

        return Known(
            as_data(videos.worse_by(shifts[group]), rng),
            "group",
            {r: by_group(special.ndtr((at + shifts) / spread)) for r, (at, _) in sides.items()},
            {r: by_group(np.bincount(group, own, groups)) for r, (_, own) in sides.items()},
        )


@dataclass(frozen=True)
class Sampled:
    """A log in which all that is flagged is labelled, and 5%, 2% or 0.5% of the rest."""

    times: float = 1.0
    """NG's error rates over the others'."""

    def draw(self, seed: int) -> Known:
        rates = {
            rate: {"US": usual, "BR": usual, "NG": usual * self.times}
            for rate, usual in zip(ERRORS, (0.02, 0.1), strict=True)
        }
        log = Platform(
            videos=40_000,
            people=4_000,
            share_fake=0.2,
            person_share=0.5,
            fpr=by_country(**rates["fpr"]),
            fnr=by_country(**rates["fnr"]),
            sampling_rate=unless_flagged(by_country(US=0.05, BR=0.02, NG=0.005)),
        ).draw(seed)
        videos = {name: float((log["country"] == name).sum()) for name in COUNTRIES}
        data = as_labelled_data(log, has_dates=False)
        return Known(data, "country", rates, dict.fromkeys(ERRORS, videos))


World = Filmed | Sampled
Tally = Callable[[Known], Iterator[tuple[str, bool]]]


def count_wrong_standings(known: Known) -> Iterator[tuple[str, bool]]:
    """Audit a fair detector, against limits that every group is exactly at and the 25% rule."""
    limits = {rate: max(rates.values()) for rate, rates in known.rates.items()}
    policy = Policy(attributes={known.attribute: Attribute()}, each_group_at_most=limits)
    study, detector = Study(known.data, policy), known.data.detectors[0]
    rows = [row for row in judge_group_limits(study, detector) if row.standing != "not testable"]
    yield "Some group is accused", any(row.standing == "breached" for row in rows)
    yield from ((f"A group's {row.rate.upper()} is cleared", row.standing == "met") for row in rows)
    rule = measure_by_standards(study, detector).against_everyone
    yield "The 25% rule is breached", any(row.standing == "breached" for row in rule)


def count_covering(known: Known) -> Iterator[tuple[str, bool]]:
    study = Study(known.data, Policy(attributes={known.attribute: Attribute()}))
    for each in measure_by_standards(study, known.data.detectors[0]).differentials:
        if each.role != "face":
            continue
        rates, videos = (pd.Series(part[each.rate]) for part in (known.rates, known.videos))
        ratios = rates / np.average(rates, weights=videos)
        for row in each.groups:
            yield from _cover("A group over everyone", row.figure, ratios[row.group])
        counted = rates.drop(each.left_out).to_numpy(np.float64)
        gaps = sum(abs(a - b) for a, b in product(counted, repeat=2))
        gini = gaps / (2 * len(counted) * (len(counted) - 1) * counted.mean())
        geometric = counted.max() / np.exp(np.log(counted).mean())
        worst = ratios.drop(each.left_out).max()
        yield from _cover("Worst over everyone", each.worst_over_everyone, worst)
        yield from _cover("Gini of the rates", each.gini_of_rates, gini)
        yield from _cover("Maximum over geometric mean", each.max_over_geometric_mean, geometric)


def _cover(name: str, figure: Interval, truth: float) -> Iterator[tuple[str, bool]]:
    if figure.low is not None and figure.high is not None:
        yield name, figure.low - 1e-9 <= truth <= figure.high + 1e-9


def calibrate(tally: Tally, world: World, *, audits: int) -> dict[str, float]:
    """Give the share of the cases in which each of a tally's events happens."""
    outcomes = defaultdict(list)
    for seed in range(audits):
        for name, happened in tally(world.draw(seed)):
            outcomes[name].append(happened)
    return {name: float(np.mean(each)) for name, each in outcomes.items()}


def meets_target(tally: Tally, figure: str, share: float) -> bool:
    if tally is count_covering:
        return share >= LEAST_COVERAGE
    return share <= MOST_WRONG


_STRONG = DESIGNS["strong person effect"]
_TWO = replace(_STRONG, people=(37, 30), real=2000, fake=2000)
_TEN = replace(_STRONG, people=(40, 30, 20, 20, 15, 12, 10, 8, 6, 4), fake_weights=(1,) * 10)
_TEN = replace(_TEN, real=2500, fake=2500)
_RARE = replace(_TWO, people=(150, 60, 30, 15), real=4000, fake=4000, real_logit=-5, fake_logit=4)
_DESIGNS = {
    "2 groups of 37 and 30 people": _TWO,
    "2 groups of 37 and 30 people, errors of 1%": replace(
        _TWO, real=7000, fake=7000, real_logit=-5.2, fake_logit=5.2
    ),
    "4 groups of 45 to 2 people": _STRONG,
    "10 groups of 40 to 4 people": _TEN,
    "4 groups of 150 to 15 people, rare errors": _RARE,
    "4 groups of 400 to 30 people, weaker person effect": DESIGNS["many people"],
}
EQUAL: dict[str, World] = {name: Filmed(design) for name, design in _DESIGNS.items()}
EQUAL["3 groups, sampled labels"] = Sampled()
UNEQUAL: dict[str, World] = {name: Filmed(design, (0, 1.5)) for name, design in _DESIGNS.items()}
UNEQUAL["10 groups, each worse than the last"] = Filmed(_TEN, tuple(np.linspace(0, 2, 10)))
UNEQUAL["3 groups, sampled labels"] = Sampled(3.0)

TABLES: dict[str, tuple[Tally, Mapping[str, World]]] = {
    "A fair detector, with every group at the limit": (count_wrong_standings, EQUAL),
    "Coverage, with equal groups": (count_covering, EQUAL),
    "Coverage, with a gap": (count_covering, UNEQUAL),
}
