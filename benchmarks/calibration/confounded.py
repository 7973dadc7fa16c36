"""Sets in which something other than the group moves the errors, or hides them."""

from __future__ import annotations

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.special import logit

from audit.inputs.data import AuditData
from audit.stats.arrays import Floats, Ints
from benchmarks.calibration.designs import PLANTED_SHIFT, Design, Videos, as_data, draw_videos
from evenface.readers.audit_data import DataReader

STUDIOS = 8
REAL_SCORES = Path(__file__).parents[3] / "shared/data/tables/genconvit-celebdf-scores.csv"


def compression(rng: Generator, *, on_harmed: float = 0.7, shift: float = 0.0) -> AuditData:
    """Heavy compression costs anyone 2 logits. It is on a fifth of the others' clips."""
    videos = draw_videos(Design(), rng, shift=shift)
    heavy = rng.random(len(videos.face)) < np.where(videos.harmed, on_harmed, 0.2)
    return as_data(videos.worse_by(np.where(heavy, 2.0, 0.0)), rng, compression=heavy)


def studios(rng: Generator) -> AuditData:
    """Studios carry half of the person variance, and 70% are filmed in their group's own."""
    videos = draw_videos(Design(person_sd=np.sqrt(0.5)), rng)
    people = len(videos.group)
    studio = np.where(rng.random(people) < 0.7, videos.group, rng.integers(STUDIOS, size=people))
    site = studio[videos.body]
    effect = rng.normal(0, np.sqrt(0.5), STUDIOS)
    return as_data(replace(videos, logit=videos.logit + effect[site]), rng, site=site)


def biased_in_random_sessions(rng: Generator) -> AuditData:
    """A real bias, beside a column that is nested in people and has no effect."""
    videos = draw_videos(Design(), rng, shift=PLANTED_SHIFT)
    session = rng.integers(STUDIOS, size=len(videos.group))
    return as_data(videos, rng, session=session[videos.body])


def biased_in_its_own_studio(rng: Generator) -> AuditData:
    """A real bias, where each group was filmed in a studio of its own."""
    videos = draw_videos(Design(), rng, shift=PLANTED_SHIFT)
    return as_data(videos, rng, site=videos.group[videos.body])


def hidden_by_the_mix(rng: Generator) -> AuditData:
    """B's FPR is 1.5 times A's at each compression, and A's clips are more often compressed."""
    group = np.repeat([0, 1], 300)
    person = np.repeat(np.arange(600), 20)
    heavy = rng.random(len(person)) < np.where(group[person] == 0, 0.6, 0.2)
    rate = np.where(heavy, 0.4, 0.16) * np.where(group[person] == 1, 1.5, 1)
    return as_data(_real_videos(group, person, rate, rng), rng, compression=heavy)


def age_in_a_u(rng: Generator) -> AuditData:
    """The youngest and the oldest fifths of 300 people have 3 times the FPR."""
    age = np.sort(rng.integers(18, 70, 300))
    person = np.repeat(np.arange(300), 10)
    rate = np.where((person < 60) | (person >= 240), 0.3, 0.1)
    data = as_data(_real_videos(np.zeros(300, dtype=np.int64), person, rate, rng), rng)
    return replace(data, people=data.people.assign(age=age).astype("str"))


def uneven_weight(rng: Generator) -> AuditData:
    """A B person's FPR is 1.5 times A's, but a tenth of B are easy and have 5 times the clips."""
    group = np.repeat([0, 1], 600)
    easy = np.arange(1200) >= 1140
    person = np.repeat(np.arange(1200), np.where(easy, 100, 20))
    rate = np.where(easy, 0.02, np.where(group == 1, 0.3, 0.2))[person]
    return as_data(_real_videos(group, person, rate, rng), rng)


def less_extreme_scores(rng: Generator) -> AuditData:
    """Error rates are equal, and B's correct scores are 1.5 logits nearer the threshold."""
    videos = draw_videos(Design(), rng)
    people = len(videos.group)
    chance = np.where(rng.random(people) < 0.1, 0.7, 0.03)
    wrong = rng.random(len(videos.face)) < chance[videos.face]
    size = 5 + rng.normal(0, 0.7, people)[videos.face] + rng.normal(0, 1.2, len(wrong))
    size = np.abs(size - 1.5 * (videos.harmed & ~wrong))
    return as_data(replace(videos, logit=np.where(videos.fake != wrong, size, -size)), rng)


def as_decisions(data: AuditData) -> AuditData:
    scores = data.scores["score"]
    decided = (scores >= 0.5).astype(float).where(scores.notna())
    return replace(data, scores=data.scores.assign(score=decided, kind="decision"))


def real_scores(rng: Generator, *, shift: float = 0.0) -> AuditData:
    """GenConViT's scores on Celeb-DF, with its people dealt into groups of 38, 12, 6 and 3."""
    face, body, fake, logits = _genconvit()
    group = rng.permutation(np.repeat(np.arange(4), (38, 12, 6, 3)))
    videos = Videos(group, face, body, fake.astype(bool), logits)
    return as_data(videos.worse_by(np.where(videos.harmed, shift, 0.0)), rng)


@cache
def _genconvit() -> tuple[Ints, Ints, Ints, Floats]:
    data = DataReader().scores(REAL_SCORES)
    rows = data.identified
    names = data.videos[rows]
    people, _ = pd.factorize(pd.concat([names["face_id"], names["body_id"]]))
    face, body = np.split(people.astype(np.int64), 2)
    scores = np.clip(data.scores["score"].to_numpy(np.float64)[rows], 1e-9, 1 - 1e-9)
    return face, body, data.fake[rows].astype(np.int64), logit(scores)


def _real_videos(group: Ints, person: Ints, rate: Floats, rng: Generator) -> Videos:
    flagged = rng.random(len(person)) < rate
    return Videos(group, person, person, np.zeros(len(person), bool), np.where(flagged, 2.0, -2.0))
