"""Sets whose people were estimated, with the mistakes that a matcher makes."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.random import Generator

from audit.inputs.data import ID_SOURCE, OTHER_MATCHINGS, ROLES, AuditData, id_column
from audit.stats.arrays import Ints
from benchmarks.calibration.designs import Design, as_data, draw_videos

SPLIT = 0.25
MERGED = 0.05


def split_and_merged(rng: Generator, *, shift: float = 0.0, checked: bool = True) -> AuditData:
    """Split a quarter of the people in two, and merge 5% with another of their group.

    If `checked`, looser matching mends half of the splits and doubles the merges, and stricter
    matching doubles the splits and mends the merges. Otherwise the ids are all that is known.
    """
    videos = draw_videos(Design(), rng, shift=shift)
    count = len(videos.group)
    prone_to_split, prone_to_merge = rng.permuted(np.tile(np.arange(count), (2, 1)), axis=1) / count
    twin = np.array([_another(videos.group, person, rng) for person in range(count)])
    half = rng.integers(0, 2, (2, len(videos.fake)))
    half[1, ~videos.fake] = half[0, ~videos.fake]

    def ids(split: float, merged: float) -> Ints:
        true = np.stack([videos.face, videos.body])
        taken_for = np.where(prone_to_merge < merged, twin, np.arange(count))[true]
        return np.where((prone_to_split[true] < split) & (half == 1), true + count, taken_for)

    face, body = ids(SPLIT, MERGED)
    others = {"stricter": ids(2 * SPLIT, 0), "looser": ids(SPLIT / 2, 2 * MERGED)}
    columns = {ID_SOURCE: np.full(len(face), "estimated")}
    if checked:
        for matching in OTHER_MATCHINGS:
            columns |= {id_column(r, matching): others[matching][n] for n, r in enumerate(ROLES)}
    data = as_data(
        replace(videos, group=np.tile(videos.group, 2), face=face, body=body), rng, **columns
    )
    # The two halves of a person are of one age.
    ages = pd.concat([data.people["age"][:count]] * 2, ignore_index=True)
    return replace(data, people=data.people.assign(age=ages))


def _another(group: Ints, person: int, rng: Generator) -> int:
    others = np.flatnonzero((group == group[person]) & (np.arange(len(group)) != person))
    return int(rng.choice(others))
