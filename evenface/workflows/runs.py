"""Finished runs: finding them, and holding them to a policy."""

from __future__ import annotations

import logging
from pathlib import Path

from audit.cautions import cautions
from audit.compare import primary_verdicts
from audit.gate import Gate
from audit.run import RECORD, Run
from audit.study import Study
from evenface.errors import InputError, as_input_errors
from evenface.readers.policy import PolicySource, from_flags, layered, measured_in, read_policy
from evenface.workflows.scoring import PathLike

log = logging.getLogger("evenface")

RUNS = "runs"


@as_input_errors()
def load_run(run: PathLike) -> Run:
    """Open a folder that an audit wrote, or the latest run of a workspace."""
    folder = Path(run)
    if folder.is_file():
        folder = folder.parent
    if not (folder / RECORD).exists() and (folders := run_folders(folder)):
        folder = folders[-1]
    return Run.open(folder)


@as_input_errors()
def check(
    run: PathLike,
    *,
    policy: PolicySource | None = None,
    use: str | None = None,
    strict: bool = False,
) -> Gate:
    """Hold a run's primary comparisons to its own policy, or to another `policy` or `use`.

    Another policy is tried on the rows that the run kept, and the run is not changed.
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
    if not rows and gate.uncompared:
        raise InputError(
            f"{opened.folder} has no primary comparison, so a pass would mean nothing. Audit a set "
            "with at least two groups, and include a primary measure."
        )
    for warning in warnings:
        log.warning("%s", warning)
    return gate


def run_folders(workspace: Path) -> list[Path]:
    """The finished runs, oldest first."""
    finished = (record.parent for record in (workspace / RUNS).glob(f"*/{RECORD}"))
    return sorted((f for f in finished if f.name.isdecimal()), key=lambda f: int(f.name))


def next_run_folder(workspace: Path) -> Path:
    taken = [int(f.name) for f in (workspace / RUNS).glob("*") if f.name.isdecimal()]
    folder = workspace / RUNS / f"{max(taken, default=0) + 1:03}"
    folder.mkdir(parents=True)
    return folder
