"""How far a clip's face can be trusted. Dark, side-on and tiny faces lie near everyone's."""

from __future__ import annotations

from enum import IntEnum

import numpy as np
import pandas as pd

from detectors.outcome import Status

# The limits of a face that cannot stand for a person.
DARK = 45
SIDE_ON = 0.5
CROWDED = 0.5
TINY = 12
# The limits of one that does so only if no clear clip shows that person.
DIM = 80
SMALL = 25


class Grade(IntEnum):
    UNSEEN = 0
    POOR = 1
    """It can join a person, and never makes one."""
    FAINT = 2
    CLEAR = 3


def graded(seen: pd.DataFrame, distance: float) -> pd.DataFrame:
    """Give each clip a `grade`, and its `flaw` if it has one. The columns are a `Sighting`'s."""
    checks = {
        "no face": (Grade.UNSEEN, seen["status"] == Status.NO_FACE),
        "unreadable": (Grade.UNSEEN, seen["status"] == Status.UNREADABLE),
        "error": (Grade.UNSEEN, seen["status"] != Status.OK),
        "crowded": (Grade.POOR, seen["crowding"] >= CROWDED),
        "dark": (Grade.POOR, seen["brightness"] < DARK),
        "side-on": (Grade.POOR, seen["turn"] > SIDE_ON),
        "tiny face": (Grade.POOR, seen["eye_distance"] < TINY),
        "changing face": (Grade.POOR, seen["wander"] > distance),
        "dim": (Grade.FAINT, seen["brightness"] < DIM),
        "small face": (Grade.FAINT, seen["eye_distance"] < SMALL),
    }
    failed = [applies.to_numpy(dtype=bool) for _, applies in checks.values()]
    grades = np.select(failed, [grade for grade, _ in checks.values()], Grade.CLEAR)
    return pd.DataFrame({"grade": grades, "flaw": np.select(failed, list(checks), "")}, seen.index)
