"""Which primary comparisons stop a release."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from audit.errors import AuditError
from audit.inputs.policy import Policy
from audit.record.changes import Change, RunComparison
from audit.record.comparison import Comparison, as_table
from audit.record.schema import Record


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
        """The rows that fail, and if `strict` also those that were not shown to pass."""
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
        """Return the comparisons as in `results.csv`, with the further column `blocking`."""
        return as_table(self.comparisons).assign(blocking=list(map(self._blocks, self.comparisons)))

    def _blocks(self, row: Comparison) -> bool:
        known = ((each.detector, each.question, each.worse_off) for each in self.accepted)
        if row.verdict == "fail" and (row.detector, row.question, row.worse_off) in known:
            return False
        return row.verdict == "fail" or (self.strict and row.verdict != "pass" and not row.is_moot)


def require_scores(record: Record) -> None:
    """Refuse a run with a detector that scored nothing, which would pass every comparison."""
    for detector in record.detectors:
        if "ok" not in detector.statuses:
            raise AuditError(
                f"{detector.name} gave no score for any video, so a pass would mean nothing. "
                "The column detail of scores.csv says why."
            )


def require_comparisons(gate: Gate, run_name: str) -> None:
    """Refuse a gate whose policy checks something, and that has nothing to check it on."""
    if not gate.comparisons and gate.uncompared:
        raise AuditError(
            f"{run_name} has no primary comparison, so a pass would mean nothing. Audit a set "
            "with at least two groups, and include a primary measure."
        )


def held_against(gate: Gate, since: RunComparison, run_name: str, *, accept_known: bool) -> Gate:
    """Close the gate on whatever has worsened since the earlier run of this name."""
    if since.uncompared:
        raise AuditError(
            f"{run_name} has nothing that {since.uncompared[0]} can be compared with, so a pass "
            "would mean nothing. Check against another run, or none."
        )
    known = [finding.row for finding in since.findings if finding.status == "remains"]
    return replace(gate, worsened=since.worsened, accepted=known if accept_known else [])
