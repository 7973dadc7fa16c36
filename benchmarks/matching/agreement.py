"""How estimated people agree with the true ones, pair by pair."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from evenface import Matches


@dataclass(frozen=True)
class Agreement:
    """Over the pairs of real clips."""

    people: int
    right: float
    """Of the pairs that were joined."""
    joined: float
    joined_or_offered: float
    """Of the true pairs. A pair is offered if saying yes to the true doubtful pairs joins it."""
    offered: int
    fakes_placed: float
    fakes_right: float


def agreement(matches: Matches, truth: pd.Series[str]) -> Agreement:
    """`truth` has each video's face, by the video's name."""
    videos = matches.videos.set_index("video")
    reals = videos[videos["label"] == "real"]
    found = reals["face_id"].fillna(reals.index.to_series())
    reviewed = found.copy()
    for first, second in matches.pairs[["first", "second"]].to_numpy():
        if truth[first] == truth[second] and {first, second} <= set(found.index):
            reviewed = reviewed.replace(reviewed[first], reviewed[second])
    true, joined = _together(truth[found.index]), _together(found)
    fakes = videos["face_id"][videos["label"] == "fake"]
    taken_for = truth[found.index].groupby(found).agg(lambda names: names.mode()[0])
    placed = fakes.dropna().map(taken_for)
    return Agreement(
        people=matches.people,
        right=float(true[joined].mean()),
        joined=float(joined[true].mean()),
        joined_or_offered=float(_together(reviewed)[true].mean()),
        offered=len(matches.pairs),
        fakes_placed=len(placed) / len(fakes),
        fakes_right=float((placed == truth[placed.index]).mean()),
    )


def _together(names: pd.Series[str]) -> np.typing.NDArray[np.bool_]:
    codes = pd.factorize(names)[0]
    together: np.typing.NDArray[np.bool_] = (codes[:, None] == codes)[
        np.triu_indices(len(codes), 1)
    ]
    return together
