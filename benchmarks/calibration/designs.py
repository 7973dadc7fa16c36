"""Video sets and detectors whose true rates are known."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit

from audit.inputs.data import VIDEO_COLUMNS, AuditData

DETECTOR = "simulated"
GROUPS = np.array(["A", "B", "C", "D"])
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
}


def simulate(design: Design, rng: np.random.Generator, *, shift: float = 0.0) -> AuditData:
    """One scored set, with the attributes `group` and `age`.

    `shift` harms the videos that show a face of the harmed group.
    """
    group = np.repeat(np.arange(len(design.people)), design.people)
    share = rng.lognormal(0, design.unevenness, len(group))
    fake_share = share * np.array(design.fake_weights)[group]
    filmed = _draw(share, design.real, rng)
    bodies = _draw(fake_share, design.fake, rng)
    faces = _draw_partners(bodies, group, fake_share, design.swaps_within_group, rng)
    face = np.concatenate([filmed, faces])
    body = np.concatenate([filmed, bodies])
    fake = np.arange(len(face)) >= design.real

    def person_effect() -> NDArray[np.float64]:
        effect = rng.normal(0, design.person_sd, len(group))
        mixed = np.sqrt(design.face_share) * effect[face]
        mixed += np.sqrt(1 - design.face_share) * effect[body]
        return np.asarray(np.where(fake, mixed, effect[face]), dtype=np.float64)

    harm = shift * (GROUPS[group[face]] == HARMED)
    logit = np.where(fake, design.fake_logit - harm, design.real_logit + harm)
    score = expit(logit + person_effect() + rng.normal(0, design.noise_sd, len(face)))
    lost = rng.random(len(face)) < expit(design.no_answer_logit + person_effect())
    names, videos = (pd.Series(np.arange(len(each))).astype("str").array for each in (group, face))
    described = {
        "video": videos,
        "label": _text("real", "fake").take(fake.astype(int)),
        "face_id": names[face],
        "body_id": names[body],
    }
    answers = {
        "video": videos,
        "detector": DETECTOR,
        "kind": "probability",
        "score": np.where(lost, np.nan, score),
        "status": _text("ok", "no_face").take(lost.astype(int)),
    }
    people = {"person": names, "group": GROUPS[group], "age": rng.integers(18, 70, len(group))}
    return AuditData(
        pd.DataFrame(described).reindex(columns=VIDEO_COLUMNS).astype("str"),
        pd.DataFrame(answers),
        pd.DataFrame(people).astype("str"),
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
