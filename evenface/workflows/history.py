"""A workspace's runs over time."""

from __future__ import annotations

from pathlib import Path

import pandas as pd

from audit.documents.context import DocumentContext
from audit.record.follow_ups import FollowUps, PastRun
from evenface.arguments import PathLike
from evenface.errors import InputError, as_input_errors
from evenface.publishing.rendering import add_to_documents
from evenface.workspace.layout import HISTORY, list_runs
from evenface.workspace.owned import OwnedFolder
from evenface.workspace.stored_run import Run

RATES = ("accuracy", "fpr", "fnr")


@as_input_errors()
def history(workspace: PathLike = ".", *, report: bool = True) -> pd.DataFrame:
    """List a workspace's runs.

    Parameters
    ----------
    workspace : path
        The folder that holds `audit.toml`.
    report : bool
        Plot them in `history.html` and in the latest run's documents.

    Returns
    -------
    DataFrame
        One row for each run and detector.

    Examples
    --------
    >>> evenface.history("workspace", report=False)["run"].tolist()
    ['001']
    """
    runs = [Run.open(folder) for folder in list_runs(Path(workspace))]
    if not runs:
        raise InputError(f"{Path(workspace).absolute()} has no runs. Make one with `evenface run`.")
    past = [each for run in runs for each in _summarise_run(run)]
    if report:
        from evenface.publishing.documents import render_history  # Loads Matplotlib.

        folder = OwnedFolder(Path(workspace))
        folder.require_replaceable([HISTORY])
        add_to_documents(runs[-1], FollowUps(history=past))
        folder.write({HISTORY: render_history(runs[-1].record, past)})
    return pd.DataFrame(
        each.model_dump(exclude={"rates"}) | {name: each.rate(name) for name in RATES}
        for each in past
    )


def _summarise_run(run: Run) -> list[PastRun]:
    record = run.record
    split = record.overview.primary_split
    categories = [each.name for each in record.overview.attributes if each.kind == "category"]
    findings = DocumentContext(record).findings
    return [
        PastRun(
            run=run.folder.name,
            created=record.created,
            detector=detector.name,
            videos=record.overview.splits[split].videos,
            people=record.overview.splits[split].people,
            outcome=findings[detector.name].outcome,
            findings=len(findings[detector.name].failed),
            rates=[
                rate
                for rate in detector.explanations.rates
                if (rate.split, rate.role) == (split, "face")
                and rate.rate in RATES
                and rate.attribute in (None, *categories)
            ],
        )
        for detector in record.detectors
    ]
