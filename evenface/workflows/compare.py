"""What changed from one run to a later one."""

from __future__ import annotations

from audit.follow_up.between_runs import compare_runs
from audit.record.changes import RunComparison
from audit.record.follow_ups import FollowUps
from evenface.arguments import PathLike
from evenface.errors import as_input_errors
from evenface.steps.rendering import add_to_documents
from evenface.workflows.load_run import load_run


@as_input_errors()
def compare(before: PathLike, after: PathLike, *, report: bool = True) -> RunComparison:
    """Say what changed from one run to a later one.

    Unless `report` is false, the result is added to the later run's documents.
    """
    earlier, later = load_run(before), load_run(after)
    found = compare_runs(earlier.study(), later.study(), earlier.record, later.record.primary)
    if report:
        add_to_documents(later, FollowUps(comparison=found))
    return found
