"""A platform's log with a known truth: sampled labels, and rates that may change over time."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

FIRST_DAY = pd.Timestamp("2026-01-05")
COUNTRIES = ("US", "BR", "NG")
GENDERS = ("female", "male")

OfRows = Callable[[pd.DataFrame], Any]
"""A figure for each row, from its `country`, `gender` and `week`, and once it has one its score."""


def by_country(**values: float) -> OfRows:
    return lambda rows: rows["country"].map(values).to_numpy(np.float64)


def unless_flagged(rate: OfRows) -> OfRows:
    """Label every flagged video, and the others at this rate."""
    return lambda rows: np.where(rows["score"] >= 0.5, 1.0, rate(rows))


@dataclass(frozen=True)
class Platform:
    videos: int = 120_000
    people: int = 30_000
    weeks: int = 4
    share_fake: float = 0.02
    countries: Mapping[str, float] = field(default_factory=lambda: {"US": 4, "BR": 3, "NG": 3})
    fpr: OfRows = lambda rows: 0.02
    fnr: OfRows = lambda rows: 0.1
    sampling_rate: OfRows = lambda rows: 1.0
    presence: OfRows = lambda rows: 1.0
    """The chance that a video is uploaded at all, by which the mix of groups can change."""
    person_share: float = 0.1
    """The share of a score's variance that is its person's."""

    def draw(self, seed: int) -> pd.DataFrame:
        rng = np.random.default_rng(seed)
        sizes = np.array(list(self.countries.values()))
        country = rng.choice(len(sizes), self.people, p=sizes / sizes.sum())
        gender = rng.integers(len(GENDERS), size=self.people)
        # A few people upload much.
        activity = rng.lognormal(0, 0.8, self.people)
        person = rng.choice(self.people, self.videos, p=activity / activity.sum())
        day = rng.integers(7 * self.weeks, size=self.videos)
        rows = pd.DataFrame(
            {
                "person": person,
                "country": pd.Categorical.from_codes(country[person], pd.Index(self.countries)),
                "gender": pd.Categorical.from_codes(gender[person], pd.Index(GENDERS)),
                "week": day // 7,
                "date": FIRST_DAY + pd.to_timedelta(day, "D"),
            }
        )
        fake = rng.random(self.videos) < self.share_fake
        own = np.sqrt(self.person_share) * rng.normal(size=self.people)[person]
        noise = own + np.sqrt(1 - self.person_share) * rng.normal(size=self.videos)
        centre = np.where(fake, -special.ndtri(self.fnr(rows)), special.ndtri(self.fpr(rows)))
        rows["score"] = special.expit(1.5 * (centre + noise))
        rows["sampling_rate"] = self.sampling_rate(rows)
        labels = pd.Series(np.where(fake, "fake", "real"), dtype="str")
        rows["label"] = labels.where(rng.random(self.videos) < rows["sampling_rate"])
        rows = rows[rng.random(self.videos) < self.presence(rows)].drop(columns="week")
        return pd.DataFrame(rows.rename_axis("video").reset_index())
