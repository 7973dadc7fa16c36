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
    """Test what has changed from one run to a later one.

    Parameters
    ----------
    before : path
        The earlier run.
    after : path
        The later run.
    report : bool
        Add the result to the run's record and documents, unless the run is signed off.

    Returns
    -------
    RunComparison
        The changes in rates and gaps, and what became of each finding.

    Examples
    --------
    >>> changed = evenface.compare("run", "run", report=False)
    >>> changed.paired, changed.worsened
    (True, [])
    """
    earlier = load_run(before)
    later = load_run(after)
    found = compare_runs(earlier.study(), later.study(), earlier.record, later.record.primary)
    if report:
        add_to_documents(later, FollowUps(comparison=found))
    return found
