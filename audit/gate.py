"""Which primary comparisons and which limits stop a release."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from audit.errors import AuditError
from audit.inputs.policy import Policy
from audit.nouns import VIDEOS, Nouns
from audit.record.comparison import Comparison, as_table
from audit.record.follow_ups import Change, RunComparison
from audit.record.group_limits import GroupLimit, tabulate_limits
from audit.record.performance import OverallPerformance
from audit.record.schema import Record


@dataclass(frozen=True)
class Gate:
    """A run's primary comparisons under a policy. It is true only if it has `passed`."""

    comparisons: list[Comparison]
    policy: Policy
    strict: bool = False
    worsened: Sequence[Change] = ()
    """The rates and gaps that have become significantly worse since the earlier run."""
    accepted: Sequence[Comparison] = ()
    """Findings that are known, and block in neither role."""
    fitness: Mapping[str, OverallPerformance] = field(default_factory=dict)
    thresholds: Mapping[str, str] = field(default_factory=dict)
    """Both by detector. The thresholds are in words, for a pass to name them."""
    nouns: Nouns = VIDEOS
    unusable: Mapping[str, str] = field(default_factory=dict)
    """The detectors that fail on most real videos or most fakes, each with that in words."""

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        state = "open" if self.passed else "closed"
        counts = f"{len(self.blocking)} of {len(self.comparisons)} comparisons"
        if self.group_limits:
            blocking = sum(map(len, self.blocking_limits.values()))
            counts += f" and {blocking} of {len(self.group_limits)} limits on groups"
        return f"<Gate, {state}: {counts} block>"

    @property
    def unfit(self) -> list[str]:
        """The detectors whose run is incomplete, or whose overall performance closes the gate."""
        return [
            name
            for name, fitness in self.fitness.items()
            if self._is_unfit(fitness) or (self.strict and name in self.unusable)
        ]

    @property
    def blocking(self) -> list[Comparison]:
        """The comparisons that fail, and with `strict` also those not shown to pass."""
        return [row for row in self.comparisons if self._blocks(row)]

    @property
    def group_limits(self) -> list[GroupLimit]:
        """Every detector's groups against the policy's limits."""
        return [row for fitness in self.fitness.values() for row in fitness.group_limits]

    @property
    def tests_limits(self) -> bool:
        """Whether any group could be held to a limit."""
        return any(row.standing != "not testable" for row in self.group_limits)

    @property
    def blocking_limits(self) -> dict[str, list[GroupLimit]]:
        """By detector, the limits that are breached, and if `strict` those not shown to be met."""
        blocking = (
            (name, fitness.breaches + (fitness.open_limits if self.strict else []))
            for name, fitness in self.fitness.items()
        )
        return {name: rows for name, rows in blocking if rows}

    @property
    def uncompared(self) -> list[str]:
        """Attributes that the policy checks but that have no comparison, as with a single group."""
        policy = self.policy
        compared = {row.attribute for row in self.comparisons}
        held = {row.attribute for row in self.group_limits}
        return [
            name
            for name in policy.attributes
            if (policy.tolerance(name).checked and name not in compared)
            or (policy.group_limits(name) and name not in held)
        ]

    @property
    def passed(self) -> bool:
        """Whether nothing closes the gate."""
        if self.strict and self.uncompared:
            return False
        return not (self.blocking or self.blocking_limits or self.worsened or self.unfit)

    def results(self) -> pd.DataFrame:
        """Return the comparisons as in `results.csv`, with the further column `blocking`."""
        return as_table(self.comparisons, self.nouns).assign(
            blocking=list(map(self._blocks, self.comparisons))
        )

    def limits(self) -> pd.DataFrame:
        """Return the policy's limits as in `limits.csv`, with the further column `blocking`."""
        rows = {(name, "policy"): each.group_limits for name, each in self.fitness.items()}
        blocking = {id(row) for each in self.blocking_limits.values() for row in each}
        marks = [id(row) in blocking for row in self.group_limits]
        return tabulate_limits(rows).assign(blocking=pd.Series(marks, dtype=bool))

    def _blocks(self, row: Comparison) -> bool:
        if row.verdict == "fail":
            return not self._is_known(row)
        if not self.strict or row.verdict == "pass" or row.is_moot or row.subgroup:
            return False
        # A test of scores passes with its error rates, whose own rows say so.
        return not row.tests_scores and not self._is_known(row)

    def _is_known(self, row: Comparison) -> bool:
        known = ((each.detector, each.finding) for each in self.accepted)
        return (row.detector, row.finding) in known or any(map(row.is_part_of, self.accepted))

    def _is_unfit(self, fitness: OverallPerformance) -> bool:
        if fitness.incomplete or fitness.missed_requirements:
            return True
        in_doubt = fitness.may_be_chance or not all(floor.is_assured for floor in fitness.floors)
        return self.strict and in_doubt


def require_scores(record: Record) -> None:
    """Refuse a run with a detector that scored nothing, which would pass every comparison."""
    for detector in record.detectors:
        if "ok" not in detector.statuses:
            raise AuditError(
                f"{detector.name} gave no score for any video, so a pass would mean nothing. "
                "The column detail of scores.csv says why."
            )


def require_labels(record: Record, run_name: str) -> None:
    whole = record.overview.splits[record.overview.primary_split]
    if not whole.real + whole.fake:
        raise AuditError(
            f"{run_name} has no labelled video to judge, so a pass would mean nothing. Label a "
            "sample of the videos, and give each its sampling_rate."
        )


def require_comparisons(gate: Gate, run_name: str) -> None:
    """Refuse a gate whose policy checks something, and that has nothing to check it on."""
    if not gate.policy.attributes:
        raise AuditError(
            f"{run_name} compares no groups, so there is nothing to judge. Audit it with an "
            "attribute, as in --group race."
        )
    if gate.comparisons or gate.tests_limits:
        return
    if gate.group_limits and not gate.uncompared:
        raise AuditError(
            f"{run_name} has no group that can be held to the policy's limits, so a pass would "
            "mean nothing. Audit a set with more people, and with videos that count in those rates."
        )
    if gate.uncompared:
        raise AuditError(
            f"{run_name} has no primary comparison, so a pass would mean nothing. Audit a set "
            "with at least two groups, and include a primary measure."
        )


def require_people(gate: Gate, record: Record, run_name: str, *, batches_lack_ids: bool) -> None:
    """Refuse to open or close a gate on a gap that only person ids can tell from chance.

    `batches_lack_ids` says that an earlier run has other videos, and that either run's name nobody.
    """
    possible = [row for row in gate.comparisons if row.if_independent == "fail"]
    past = [row for row in gate.group_limits if row.would_breach]
    has_breach = any(row.standing == "breached" for row in past)
    if has_breach or any(row.verdict == "fail" for row in gate.blocking):
        return
    if possible:
        seen = f"possible bias by {possible[0].attribute}"
    elif past:
        seen = f"a possible breach of a limit by {past[0].attribute}"
    elif gate.worsened and batches_lack_ids:
        seen = "a possible change since the earlier run"
    else:
        return
    likely = record.provenance.reading and record.provenance.reading.likely_person
    how = "Add a column `person`, or estimate the people with `evenface match`"
    if likely:
        how = f"If a word of the file names is the person, pass --column person={likely}"
    raise AuditError(
        f"{run_name} shows {seen}, but the videos do not say who is in them, and chance often "
        f"looks like that then. {how}, and audit again. If every video shows another person, audit "
        "with --independent."
    )


def apply_baseline(gate: Gate, since: RunComparison, run_name: str, *, accept_known: bool) -> Gate:
    """Close the gate on whatever has worsened since the earlier run of this name."""
    if since.uncompared:
        raise AuditError(
            f"{run_name} has nothing that {since.uncompared[0]} can be compared with, so a pass "
            "would mean nothing. Check against another run, or none."
        )
    known = [finding.row for finding in since.findings if finding.status == "remains"]
    return replace(gate, worsened=since.worsened, accepted=known if accept_known else [])
