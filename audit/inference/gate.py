"""Which primary comparisons stop a release."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from audit.inputs.policy import Policy
from audit.record.changes import Change
from audit.record.comparison import Comparison, as_table


@dataclass(frozen=True)
class Gate:
    """A run's primary comparisons under a policy."""

    comparisons: list[Comparison]
    policy: Policy
    strict: bool = False
    worsened: Sequence[Change] = ()
    """Since an earlier run."""
    accepted: Sequence[Comparison] = ()
    """Findings that are known, and block in neither role."""

    @property
    def blocking(self) -> list[Comparison]:
        """Fails, and if `strict` also whatever was not shown to pass."""
        return [row for row in self.comparisons if self._blocks(row)]

    @property
    def uncompared(self) -> list[str]:
        """Attributes that the policy checks but that have no comparison, as with a single group."""
        compared = {row.attribute for row in self.comparisons}
        checked = (name for name in self.policy.attributes if self.policy.tolerance(name).checked)
        return [name for name in checked if name not in compared]

    @property
    def passed(self) -> bool:
        return not self.blocking and not self.worsened and not (self.strict and self.uncompared)

    def results(self) -> pd.DataFrame:
        """The comparisons as in `results.csv`, with the further column `blocking`."""
        return as_table(self.comparisons).assign(blocking=list(map(self._blocks, self.comparisons)))

    def _blocks(self, row: Comparison) -> bool:
        known = ((each.detector, each.question, each.worse_off) for each in self.accepted)
        if row.verdict == "fail" and (row.detector, row.question, row.worse_off) in known:
            return False
        return row.verdict == "fail" or (self.strict and row.verdict != "pass" and not row.is_moot)
