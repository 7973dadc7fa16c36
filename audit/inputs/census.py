"""Exact counts of people, for a log whose cells hold them only in buckets."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd

from audit.stats.arrays import Ints

Counted = Literal["face", "body", "either"]
"""The role in which people are counted."""

EVERY_STRATUM = -1
OUTCOMES_A_SPLIT = 9
"""Real, fake or without a label, times cleared, flagged or without an answer."""
MOST_SPLITS = 63 // OUTCOMES_A_SPLIT


def name_stratum_column(number: int) -> str:
    return f"stratum_{number}"


class Census:
    """Counts the people in any cells that were picked by group, split, label, outcome and stratum.

    `people` has, for each `detector` and `role`, how many `people` of each `profile` of labels
    have videos with just the `outcomes` of a bit mask. It has that again within each `stratum` of
    each `column` of strata. `kinds` has a row for each kind of cell: its `detector`, the profiles
    of its `face` and `body`, the bit of its `outcome`, and its stratum in each column.
    """

    def __init__(self, people: pd.DataFrame, kinds: pd.DataFrame) -> None:
        self._kinds = {str(name): column.to_numpy(np.int64) for name, column in kinds.items()}
        columns = ["profile", "outcomes", "people"]
        self._people = {
            key: part[columns].to_numpy(np.int64).T
            for key, part in people.groupby(["detector", "role", "column", "stratum"])
        }
        self._columns = sorted(set(people["column"]) - {EVERY_STRATUM})
        # Without swaps, the roles are one, and only the faces were counted.
        self._has_roles = people["role"].nunique() > 1

    def count(self, kinds: Ints, role: Counted) -> int:
        present = np.flatnonzero(np.bincount(kinds))
        roles = ("face", "body") if role == "either" else (role,)
        return self._count(present, [self._kinds[each][present] for each in roles], role)

    def count_either(self, as_face: Ints, as_body: Ints) -> int:
        """Count the people who are the face in some cells, or the body in others."""
        faces, bodies = (np.flatnonzero(np.bincount(kinds)) for kinds in (as_face, as_body))
        profiles = self._kinds["face"][faces], self._kinds["body"][bodies]
        return self._count(np.union1d(faces, bodies), profiles, "either")

    def _count(self, present: Ints, profiles: Sequence[Ints], role: Counted) -> int:
        if not len(present):
            return 0
        detector = int(self._kinds["detector"][present[0]])
        wanted = np.bitwise_or.reduce(self._kinds["outcome"][present])
        scopes = [(EVERY_STRATUM, EVERY_STRATUM)]
        for column in self._columns:
            strata = np.unique(self._kinds[name_stratum_column(column)][present])
            scopes += [(column, int(strata[0]))] if len(strata) == 1 else []
        counts = []
        for scope in scopes:
            key = detector, role if self._has_roles else "face", *scope
            if key in self._people:
                profile, outcomes, people = self._people[key]
                counted = np.isin(profile, np.concatenate(profiles)) & (outcomes & wanted != 0)
                counts.append(int(people[counted].sum()))
        return min(counts)
