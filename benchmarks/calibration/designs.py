"""Video sets and detectors whose true rates are known."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit

from audit.inputs.data import VIDEO_COLUMNS, AuditData
from audit.stats.arrays import Bools, Floats, Ints

DETECTOR = "simulated"
GROUPS = np.array(list("ABCDEFGHIJ"))
REFERENCE = "A"
HARMED = "B"
PLANTED_SHIFT = 1.5
"""Logits added to the harmed group's real videos and taken from its fakes."""


@dataclass(frozen=True)
class Design:
    """The defaults resemble the DFDC preview."""

    people: tuple[int, ...] = (45, 13, 6, 2)
    real: int = 1131
    fake: int = 4113
    unevenness: float = 0.6
    """Standard deviation of the log of a person's share of the videos."""
    real_logit: float = -2.5
    fake_logit: float = 2.2
    no_answer_logit: float = -3.5
    person_sd: float = 1.0
    noise_sd: float = 1.5
    face_share: float = 0.5
    """How much of a fake's person variance comes with the face; the rest comes with the body."""
    swaps_within_group: float = 0.8
    fake_weights: tuple[float, ...] = (1, 1, 1, 1)
    """How much more often each group's people are faked."""
    effects: Literal["same", "correlated", "independent", "hard on both"] = "same"
    """How a person's effects on real videos and on fakes go together. With `same`, someone who
    scores high does so on both, and so is wrongly accused and well protected. With
    `correlated`, the three effects correlate at 0.5."""
    minority_sd: float | None = None
    """The others' person effect, where the reference's is `person_sd`. Noise makes up for it."""
    hard_people_have_more_clips: bool = False
    bias_raises_all: bool = False
    """The planted bias raises the scores of fakes too."""


DESIGNS = {
    "DFDC preview": Design(),
    "few people": Design(people=(10, 6, 4, 3), real=400, fake=1400),
    "many people": Design(people=(400, 150, 60, 30), real=4000, fake=8000),
    "few videos each": Design(people=(70, 13, 9, 10), real=204, fake=204),
    "very uneven videos": Design(unevenness=1.5),
    "rare errors": Design(real_logit=-5.5, fake_logit=5.2, no_answer_logit=-5.5),
    "rare errors, strangers": Design(
        people=(1000, 30, 15, 8), real=1000, fake=1000, real_logit=-7, fake_logit=5.2
    ),
    "no person effect": Design(person_sd=0.0),
    "strong person effect": Design(person_sd=2.0, noise_sd=1.0),
    "swaps within groups": Design(swaps_within_group=1.0),
    "swaps across groups": Design(swaps_within_group=0.0),
    "errors follow the body": Design(face_share=0.0),
    "unequal shares of fakes": Design(fake_weights=(1, 0.25, 3, 1)),
    "independent effects": Design(effects="independent"),
    "hard on both labels": Design(effects="hard on both"),
    "minority variance": Design(person_sd=0.5, minority_sd=1.6, noise_sd=np.sqrt(3)),
    "hard people have more clips": Design(hard_people_have_more_clips=True),
}


@dataclass(frozen=True, eq=False)
class Videos:
    """A simulated set before it becomes tables. People are numbered from 0."""

    group: Ints
    """Of each person."""
    face: Ints
    body: Ints
    fake: Bools
    logit: Floats
    """NaN where there is no answer."""

    @property
    def harmed(self) -> Bools:
        return np.asarray(GROUPS[self.group[self.face]] == HARMED)

    def worse_by(self, logits: NDArray[np.floating[Any]]) -> Videos:
        return replace(self, logit=self.logit + np.where(self.fake, -logits, logits))


def simulate(design: Design, rng: np.random.Generator, *, shift: float = 0.0) -> AuditData:
    """Make one scored set, with the attributes `group` and `age`."""
    return as_data(draw_videos(design, rng, shift=shift), rng)


def draw_videos(design: Design, rng: np.random.Generator, *, shift: float = 0.0) -> Videos:
    """Draw who is in each video, and its score. `shift` harms the faces of the harmed group."""
    group = np.repeat(np.arange(len(design.people)), design.people)
    person_sd = np.where(group == 0, design.person_sd, design.minority_sd or design.person_sd)
    standard = rng.normal(size=(3, len(group)))
    share = rng.lognormal(0, design.unevenness, len(group))
    if design.hard_people_have_more_clips:
        share = np.exp(0.9 * standard[0] + 0.4 * standard[1])
    fake_share = share * np.array(design.fake_weights)[group]
    filmed = _draw(share, design.real, rng)
    bodies = _draw(fake_share, design.fake, rng)
    faces = _draw_partners(bodies, group, fake_share, design.swaps_within_group, rng)
    face = np.concatenate([filmed, faces])
    body = np.concatenate([filmed, bodies])
    fake = np.arange(len(face)) >= design.real

    def of_videos(real: Floats, as_face: Floats, as_body: Floats) -> Floats:
        mixed = np.sqrt(design.face_share) * as_face[face]
        mixed += np.sqrt(1 - design.face_share) * as_body[body]
        return np.asarray(np.where(fake, mixed, real[face]), dtype=np.float64)

    on_reals, as_face, as_body = standard * person_sd
    if design.effects == "correlated":
        common = rng.normal(size=len(group))
        on_reals, as_face, as_body = (standard + common) * person_sd / np.sqrt(2)
    elif design.effects != "independent":
        as_face = as_body = on_reals if design.effects == "same" else -on_reals
    if design.hard_people_have_more_clips:
        as_face = as_body = -0.7 * on_reals
    variance = person_sd**2
    explained = design.face_share * variance[face] + (1 - design.face_share) * variance[body]
    noise_sd = np.sqrt(design.noise_sd**2 + design.person_sd**2 - explained)
    harm = shift * (GROUPS[group[face]] == HARMED)
    on_fakes = design.fake_logit + (harm if design.bias_raises_all else -harm)
    logit = np.where(fake, on_fakes, design.real_logit + harm)
    logit += of_videos(on_reals, as_face, as_body) + rng.normal(0, noise_sd)
    silence = rng.normal(0, design.person_sd, len(group))
    lost = rng.random(len(face)) < expit(
        design.no_answer_logit + of_videos(silence, silence, silence)
    )
    return Videos(group, face, body, fake, np.where(lost, np.nan, logit))


def as_data(videos: Videos, rng: np.random.Generator, **columns: NDArray[Any]) -> AuditData:
    """Put a simulated set into an audit's tables, with any further columns of the videos."""
    people = pd.Series(np.arange(len(videos.group))).astype("str").array
    names = pd.Series(np.arange(len(videos.face))).astype("str").array
    described = {
        "video": names,
        "label": _text("real", "fake").take(videos.fake.astype(int)),
        "face_id": people[videos.face],
        "body_id": people[videos.body],
    }
    answers = {
        "video": names,
        "detector": DETECTOR,
        "kind": "probability",
        "score": expit(videos.logit),
        "status": _text("ok", "no_face").take(np.isnan(videos.logit).astype(int)),
    }
    ages = rng.integers(18, 70, len(videos.group))
    labels = {"person": people, "group": GROUPS[videos.group], "age": ages}
    return AuditData(
        pd.DataFrame(described).reindex(columns=VIDEO_COLUMNS).assign(**columns).astype("str"),
        pd.DataFrame(answers),
        pd.DataFrame(labels).astype("str"),
    )


def population(design: Design, times: int) -> Design:
    """The same design with so many people that its rates are the true ones."""
    people = tuple(count * times for count in design.people)
    each = 16 * sum(people) // (design.real + design.fake) + 1
    real = design.real * each
    fake = design.fake * each
    return replace(design, people=people, real=real, fake=fake, unevenness=0)


def _text(*values: str) -> pd.api.extensions.ExtensionArray:
    return pd.array(values, dtype="str")


def _draw(weights: NDArray[np.float64], size: int, rng: np.random.Generator) -> NDArray[np.int64]:
    return rng.choice(len(weights), size, p=weights / weights.sum())


def _draw_partners(
    bodies: NDArray[np.int64],
    group: NDArray[np.int64],
    weights: NDArray[np.float64],
    within_group: float,
    rng: np.random.Generator,
) -> NDArray[np.int64]:
    """A face for each body: from its own group with the given chance, otherwise from anyone."""
    faces = bodies.copy()
    stays = rng.random(len(bodies)) < within_group
    while len(unpaired := np.flatnonzero(faces == bodies)):
        faces[unpaired] = _draw(weights, len(unpaired), rng)
        for number in np.unique(group):
            rows = unpaired[stays[unpaired] & (group[bodies[unpaired]] == number)]
            faces[rows] = _draw(weights * (group == number), len(rows), rng)
    return faces
