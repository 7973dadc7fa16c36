"""The kinds of fake in a set, from the column that says how each was made."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from audit.inputs.data import AuditData
from audit.inputs.strata import ATTACK_COLUMNS, Stratification
from audit.stats.arrays import Bools, Ints


@dataclass(frozen=True, eq=False)
class Attacks:
    column: str
    codes: Ints
    """Each fake's kind, and -1 for a real video."""
    present: dict[str, int]
    """The code of each kind that is in the primary split."""

    @classmethod
    def of(cls, data: AuditData, strata: Stratification) -> Attacks:
        codes = np.where(data.fake, strata.codes["face"], -1)
        seen = np.flatnonzero(np.bincount(codes[data.primary_rows] + 1)[1:])
        return cls(strata.name, codes, {strata.names[code]: int(code) for code in seen})

    def mark(self, attack: str) -> Bools:
        """Mark the whole set's fakes of one kind."""
        marked: Bools = self.codes == self.present[attack]
        return marked


def find_attacks(data: AuditData, strata: Sequence[Stratification]) -> Attacks | None:
    """Find the column of attacks. Of several, it is the first in which the fakes differ."""
    found = [Attacks.of(data, s) for name in ATTACK_COLUMNS for s in strata if s.name == name]
    return next((each for each in found if len(each.present) > 1), found[0] if found else None)
