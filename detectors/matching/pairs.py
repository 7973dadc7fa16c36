"""The pairs that a person should look at, each as two clips."""

from __future__ import annotations

from enum import StrEnum

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from detectors.matching.linkage import Ints, Singles
from detectors.matching.people import NOBODY, Bools, Clips, Estimate, People

DOUBTFUL = 4 / 3
"""As a multiple of the merging distance."""
CANDIDATES = 2
"""How many of a person's nearest are offered. More are rarely the same, and tire the reviewer."""


class Doubt(StrEnum):
    TWO_IDS = "two ids"
    APART = "apart"
    """Left as two people, or as a person and an unmatched clip."""
    JOINED = "joined"
    """One person, whom stricter matching would split."""


def doubtful_pairs(clips: Clips, estimate: Estimate, distance: float) -> pd.DataFrame:
    """List `first`, `second`, `distance` and `doubt`, the likeliest mistake first.

    A pair that has been decided is left out.
    """
    people = estimate.usual
    # An unmatched real clip is a candidate by itself.
    alone = clips.seen & clips.genuine & (people.numbers == NOBODY)
    numbers = np.where(alone, people.numbers.max() + 1 + np.arange(len(alone)), people.numbers)
    candidates = People(numbers, people.core | alone)
    pairs = _near(clips, candidates, DOUBTFUL * distance)
    ends = pairs[["first", "second"]].to_numpy()
    are_given = (numbers[ends] <= clips.given.max()).all(axis=1)
    pairs["doubt"] = np.where(are_given, Doubt.TWO_IDS, Doubt.APART)
    is_open = ~_among(numbers[ends], numbers[clips.apart])
    pairs = pairs[is_open & (~are_given | (pairs["distance"] <= distance))]
    joined = _barely_joined(clips, estimate)
    ordered = pd.concat([pairs.sort_values("distance", kind="stable"), joined], ignore_index=True)
    return ordered.astype({"doubt": "str"})


def typical_clips(clips: Clips, people: People) -> Ints:
    """Find each seen person's most typical clip, in the order of their numbers."""
    rows = np.flatnonzero(people.core)
    rows = rows[np.lexsort((astray(clips, people)[rows], people.numbers[rows]))]
    typical: Ints = rows[np.unique(people.numbers[rows], return_index=True)[1]]
    return typical


def astray(clips: Clips, people: People) -> Singles:
    """Measure how far each clip lies from the middle of its person. NaN if that is not known."""
    distances = np.full(len(clips.seen), np.nan, np.float32)
    if people.core.any():
        known, groups = people.groups(clips)
        rows = np.flatnonzero(clips.seen & np.isin(people.numbers, known))
        centres = groups.centres[np.searchsorted(known, people.numbers[rows])]
        distances[rows] = np.linalg.norm(clips.embeddings[rows] - centres, axis=1)
    return distances


def _near(clips: Clips, people: People, distance: float) -> pd.DataFrame:
    if not people.core.any():
        return _table(*np.empty((3, 0), np.int64))
    first, second, distances = people.groups(clips)[1].pairs_within(distance, CANDIDATES)
    typical = typical_clips(clips, people)
    return _table(typical[first], typical[second], distances)


def _barely_joined(clips: Clips, estimate: Estimate) -> pd.DataFrame:
    """Pair the largest part of each person with the others that stricter matching makes."""
    parts = People(estimate.stricter.numbers, estimate.stricter.core & clips.founders)
    if not parts.core.any():
        return _table(*np.empty((3, 0), np.int64)).assign(doubt=Doubt.JOINED)
    groups = parts.groups(clips)[1]
    typical = typical_clips(clips, parts)
    person = estimate.usual.numbers[typical]
    by_size = np.lexsort((-groups.sizes, person))
    largest = by_size[np.searchsorted(person[by_size], person)]
    others = np.flatnonzero(largest != np.arange(len(groups)))
    distances = groups.between(largest[others], others)
    pairs = _table(typical[largest[others]], typical[others], distances).assign(doubt=Doubt.JOINED)
    return pairs.sort_values("distance", ascending=False, kind="stable")


def _among(pairs: Ints, others: Ints) -> Bools:
    known = set(map(frozenset, others.tolist()))
    return np.array([frozenset(pair) in known for pair in pairs.tolist()], dtype=bool)


def _table(first: Ints, second: Ints, distances: ArrayLike) -> pd.DataFrame:
    return pd.DataFrame(
        {"first": first, "second": second, "distance": np.asarray(distances, np.float64)}
    )
