"""Workspaces that were audited before Evenface tested its reading of their tables."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from audit.record.provenance import InputFile
from evenface.workspace.layout import list_runs
from evenface.workspace.stored_run import Run


def was_audited_untested(workspace: Path, tables: Iterable[InputFile]) -> bool:
    """Tell whether an earlier release audited these very tables, so that they must still read."""
    hashes = {file.sha256 for file in tables if file.role != "votes"}
    stored = (Run.open(folder).record.provenance for folder in list_runs(workspace))
    return any(
        each.reading is None and hashes <= {file.sha256 for file in each.inputs} for each in stored
    )
