"""Finished runs: finding them, and holding them to a policy."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from audit.follow_up.between_runs import compare_runs
from audit.inference.cautions import cautions
from audit.inference.family import primary_verdicts
from audit.inference.gate import Gate
from audit.inputs.policy import Policy
from audit.inputs.study import Study
from audit.record.changes import RunComparison
from audit.record.comparison import Comparison
from audit.record.schema import DetectorRecord
from evenface.errors import InputError, as_input_errors
from evenface.readers.policy_layers import (
    PolicySource,
    from_flags,
    layered,
    measured_in,
    read_policy,
)
from evenface.workflows.score import PathLike
from evenface.workspace import layout
from evenface.workspace.stored_run import Run

log = logging.getLogger("evenface")


@as_input_errors()
def load_run(run: PathLike) -> Run:
    """Open a folder that an audit wrote, or the latest run of a workspace."""
    path = Path(run)
    folder = path.parent if path.is_file() else path
    if path.name == layout.RECORD:
        return Run.open(folder)
    # A record that `audit --out` left in a workspace must not stand in for the workspace's runs.
    finished = layout.run_folders(folder)
    has_own_runs = layout.is_workspace(folder) or (folder / layout.STORE).exists()
    if finished and (has_own_runs or not layout.is_run(folder)):
        return Run.open(finished[-1])
    if layout.is_workspace(folder) and layout.is_run(folder):
        log.warning("%s has not been run, so the audit that was written into it is used.", folder)
    return Run.open(folder)


@as_input_errors()
def check(
    run: PathLike,
    *,
    policy: PolicySource | None = None,
    use: str | None = None,
    strict: bool = False,
    against: PathLike | None = None,
    accept_known: bool = False,
) -> Gate:
    """Hold a run's primary comparisons to its own policy, or to another `policy` or `use`.

    Another policy is tried on the rows that the run kept, and the run is not changed.
    `against` an earlier run, a significant worsening closes the gate too. With `accept_known`,
    the findings that the earlier run had already do not.
    """
    opened = load_run(run)
    for detector in opened.record.detectors:
        if "ok" not in detector.statuses:
            raise InputError(
                f"{detector.name} gave no score for any video, so a pass would mean nothing. "
                "The column detail of scores.csv says why."
            )
    applied, warnings = opened.record.policy, opened.record.warnings
    if policy is None and use is None:
        rows = [row for row in opened.record.comparisons if row.primary]
    else:
        inherited = applied.model_dump() if policy is None else measured_in(applied)
        stated = read_policy(policy)
        if "primary" in stated:
            inherited["measures"] = None  # What the run left out must not narrow the new family.
        applied = layered(inherited, stated, from_flags(use=use))
        study = Study(opened.data(), applied)
        warnings = cautions(study)
        rows = [row for name in study.data.detectors for row in primary_verdicts(study, name)]
    gate = Gate(rows, applied, strict)
    if against is not None:
        change = comparison_of(load_run(against), opened, applied, rows)
        if change.uncompared:
            name = change.uncompared[0]
            raise InputError(
                f"{against} has nothing that {name} can be compared with, so a pass would mean "
                "nothing. Check against another run, or none."
            )
        known = [each.row for each in change.findings if each.status == "remains" and accept_known]
        gate, warnings = (
            replace(gate, worsened=change.worsened, accepted=known),
            warnings + change.notes,
        )
    elif accept_known:
        raise InputError("--accept-known needs --against, to say which findings are known.")
    if not rows and gate.uncompared:
        raise InputError(
            f"{opened.folder} has no primary comparison, so a pass would mean nothing. Audit a set "
            "with at least two groups, and include a primary measure."
        )
    for warning in warnings:
        log.warning("%s", warning)
    return gate


def comparison_of(
    before: Run, after: Run, policy: Policy, rows: Sequence[Comparison]
) -> RunComparison:
    """`policy` and its primary `rows` are the later run's."""
    earlier = [row for row in before.record.comparisons if row.primary]
    later = Study(after.data(), policy)
    return compare_runs(before.study(), later, earlier, rows, before.record.audit_id)


def detector_in(run: Run, name: str | None) -> DetectorRecord:
    detectors = {detector.name: detector for detector in run.record.detectors}
    if name in detectors or (name is None and len(detectors) == 1):
        return detectors[name or next(iter(detectors))]
    raise InputError(f"Say which detector with --detector. The run has: {', '.join(detectors)}.")
