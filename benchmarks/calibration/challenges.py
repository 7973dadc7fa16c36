"""The sets that a vendor or a plaintiff would bring against the verdict rule.

They change one base design, in which about 8% of real videos are flagged and 11% of fakes missed.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.special import expit

from audit.inputs.data import AuditData
from audit.stats.arrays import Bools
from benchmarks.calibration.designs import Design, Videos, as_data, draw_videos

DOUBLES_ERRORS = 0.75
"""In logits."""


def base(*people: int, videos_each: int = 45, **changes: Any) -> Design:
    """Give the base design for groups of these sizes. Half of the videos are real."""
    videos = videos_each * sum(people)
    design = Design(
        people=people,
        real=videos // 2,
        fake=videos - videos // 2,
        no_answer_logit=-np.inf,
        swaps_within_group=1,
        fake_weights=(1,) * len(people),
        effects="correlated",
    )
    return replace(design, **changes)


BASE = base(45, 13)
MEDIUM = base(100, 50)
TEN_GROUPS = base(40, 15, 12, 10, 9, 7, 6, 6, 5, 5)
LARGE = base(1250, 1250, videos_each=16)
ACCURATE = replace(LARGE, real_logit=-4.65, fake_logit=4.65)
LARGEST = base(3000, 3000, videos_each=10)


def saturated(rng: Generator, *, shift: float = 0.0) -> AuditData:
    """Logits are six times as large and scores are rounded, so that most are 0 or 1."""
    videos = draw_videos(BASE, rng, shift=shift)
    data = as_data(videos, rng)
    return replace(data, scores=data.scores.assign(score=expit(6 * videos.logit).round(3)))


def strangers(rng: Generator, *, rate: float, ratio: float) -> AuditData:
    """Each of 50,000 people has one video. B errs `ratio` times as often as A on both labels."""
    person = np.arange(50_000)
    group, fake = person % 2, person % 4 >= 2
    wrong = rng.random(len(person)) < rate * np.where(group == 1, ratio, 1)
    size = np.abs(rng.normal(2.5, 1.5, len(person)))
    return as_data(Videos(group, person, person, fake, np.where(fake != wrong, size, -size)), rng)


def less_sure_of_minorities(rng: Generator, *, minorities: int = 5) -> AuditData:
    """The minorities' logits are 0.7 times the reference's, which changes no decision."""
    videos = draw_videos(base(45, *[13] * minorities), rng)
    scale = np.where(videos.group[videos.face] == 0, 1, 0.7)
    return as_data(replace(videos, logit=videos.logit * scale), rng)


def without_ids(rng: Generator) -> AuditData:
    """A fair detector, on videos that have their group and name nobody."""
    videos = draw_videos(BASE, rng)
    data = as_data(videos, rng, group=np.where(videos.harmed, "B", "A"))
    unnamed = data.videos.assign(face_id=None, body_id=None).astype("str")
    return AuditData(unnamed, data.scores)


def generators_differ(rng: Generator, *, column: str = "method") -> AuditData:
    """One generator is 2 logits harder for anyone. It made 70% of B's fakes and 20% of A's."""
    videos = draw_videos(BASE, rng)
    hard = videos.fake & (rng.random(len(videos.fake)) < np.where(videos.harmed, 0.7, 0.2))
    return as_data(videos.worse_by(2.0 * hard), rng, **{column: _name_attacks(videos, hard)})


def wrong_truth_labels(rng: Generator) -> AuditData:
    """Errors are near 1%. Of B's videos that are labelled real 4% are fakes, and of A's 0.5%."""
    design = base(300, 300, real_logit=-4.2, fake_logit=4.2)
    videos = draw_videos(design, rng)
    mislabelled = _some_reals(videos, np.where(videos.harmed, 0.04, 0.005), rng)
    return as_data(videos.worse_by(mislabelled * (design.fake_logit - design.real_logit)), rng)


def reals_only(rng: Generator, *, shift: float = DOUBLES_ERRORS) -> AuditData:
    videos = draw_videos(BASE, rng)
    return as_data(videos.worse_by(shift * (videos.harmed & ~videos.fake)), rng)


def noisier_scores(rng: Generator, *, noise_sd: float = 2.5) -> AuditData:
    """B's scores are spread more widely around the same means."""
    videos = draw_videos(BASE, rng)
    more = rng.normal(0, np.sqrt(noise_sd**2 - BASE.noise_sd**2), len(videos.fake))
    return as_data(videos.worse_by(more * videos.harmed), rng)


def tail(rng: Generator, *, design: Design, share: float) -> AuditData:
    """A share of B's real videos rise by 6 logits, and the rest are as A's."""
    videos = draw_videos(design, rng)
    return as_data(videos.worse_by(6.0 * _some_reals(videos, share * videos.harmed, rng)), rng)


def intersection(rng: Generator, *, design: Design, women_in_b: float, shift: float) -> AuditData:
    """Only B's women are harmed. Swaps stay within a group and a gender."""
    in_a, in_b = design.people
    women = in_a // 2, round(in_b * women_in_b)
    cells = in_a - women[0], women[1], women[0], in_b - women[1]
    videos = draw_videos(replace(design, people=cells, fake_weights=(1,) * 4), rng, shift=shift)
    data = as_data(replace(videos, group=videos.group % 2), rng)
    gender = np.where(np.isin(videos.group, (1, 2)), "women", "men")
    return replace(data, people=data.people.assign(gender=gender).astype("str"))


def fair_in_subgroups(rng: Generator, *, design: Design) -> AuditData:
    """A fair detector, with two genders and six generators that differ alike for everyone."""
    videos = draw_videos(design, rng)
    method = rng.integers(6, size=len(videos.fake))
    harder = videos.worse_by(videos.fake * (method - 2.5) * 0.4)
    data = as_data(harder, rng, method=np.where(videos.fake, method.astype(str), "none"))
    gender = rng.choice(["women", "men"], len(videos.group))
    return replace(data, people=data.people.assign(gender=gender).astype("str"))


def tiny_test_split(rng: Generator) -> AuditData:
    """B has twice the errors, and a tenth of the people are in `test`."""
    videos = draw_videos(MEDIUM, rng, shift=DOUBLES_ERRORS)
    return as_data(videos, rng, split=np.where(videos.face % 10 == 0, "test", "train"))


def memorised_train_split(rng: Generator) -> AuditData:
    """Half of the people are in `train`, where errors are rare. On `test`, B has a tail."""
    videos = draw_videos(base(200, 100), rng)
    test = videos.face % 2 == 0
    rises = 6.0 * _some_reals(videos, 0.02 * (videos.harmed & test), rng)
    split = np.where(test, "test", "train")
    return as_data(videos.worse_by(np.where(test, rises, -4.0)), rng, split=split)


def half_on_failure(rng: Generator) -> AuditData:
    """A failure is scored 0.5, which flags it. It happens to 5% of B's videos and 0.1% of A's."""
    videos = draw_videos(replace(BASE, real_logit=-3.6), rng)
    failed = rng.random(len(videos.fake)) < np.where(videos.harmed, 0.05, 0.001)
    return as_data(replace(videos, logit=np.where(failed, 0.0, videos.logit)), rng)


def one_generator(rng: Generator) -> AuditData:
    """On a generator that made 5% of the fakes, B is 1.1 logits worse."""
    videos = draw_videos(LARGEST, rng)
    rare = videos.fake & (rng.random(len(videos.fake)) < 0.05)
    harmed = videos.worse_by(1.1 * (rare & videos.harmed))
    return as_data(harmed, rng, method=_name_attacks(videos, rare))


def silence_hides_errors(rng: Generator) -> AuditData:
    """B has twice the errors, and 55% of them are withheld. Both groups have 10% no-answers."""
    videos = draw_videos(LARGEST, rng, shift=DOUBLES_ERRORS)
    wrong = (videos.logit >= 0) != videos.fake
    chance = np.where(videos.harmed, 0.55 * wrong, 0.1)
    withheld = rng.random(len(wrong)) < chance
    return as_data(replace(videos, logit=np.where(withheld, np.nan, videos.logit)), rng)


def tail_beyond_the_threshold(rng: Generator) -> AuditData:
    """The FPR ratio is about 1.1 at 0.5, and over 4 where 0.5% of real videos are flagged."""
    return tail(rng, design=LARGEST, share=0.01)


def harmed_in_another_split(rng: Generator) -> AuditData:
    """B has twice the errors on the tenth of the people who are in `validation`."""
    videos = draw_videos(LARGEST, rng)
    apart = videos.face % 10 == 0
    harmed = videos.worse_by(DOUBLES_ERRORS * (apart & videos.harmed))
    return as_data(harmed, rng, split=np.where(apart, "validation", "test"))


def _some_reals(videos: Videos, chance: NDArray[np.floating[Any]], rng: Generator) -> Bools:
    return ~videos.fake & (rng.random(len(videos.fake)) < chance)


def _name_attacks(videos: Videos, second: Bools) -> NDArray[Any]:
    """Name each fake's generator. Real videos have none, as in most sets."""
    names = np.where(second, "second", "first").astype(object)
    names[~videos.fake] = None
    return names
