"""What changed from one run to a later one."""

from __future__ import annotations

from collections.abc import Sequence

from audit.follow_up.between_runs import compare_runs
from audit.inputs.policy import Policy
from audit.inputs.study import Study
from audit.model import replaced
from audit.record.comparison import Comparison
from audit.record.follow_ups import FollowUps, RunComparison
from audit.record.reading import Reading
from audit.verdicts.comparisons import compare_primary
from evenface.arguments import PathLike
from evenface.errors import as_input_errors
from evenface.publishing.rendering import add_to_documents
from evenface.workflows.load_run import load_run
from evenface.workspace.finished import Audit
from evenface.workspace.upgrades.old_runs import rejudge_primary_rows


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
        Add the result to the run and its documents, unless the run is signed off.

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
    study = later.study(later.record.policy)
    found = compare_with_run(
        earlier, study, rejudge_primary_rows(later, study), later.record.provenance.reading
    )
    if report:
        add_to_documents(later, FollowUps(comparison=found))
    return found


def compare_with_run(
    earlier: Audit, later: Study, later_rows: Sequence[Comparison], reading: Reading | None = None
) -> RunComparison:
    """Compare with an earlier run, judged again by today's method.

    An upgrade then makes no finding look new, and moves no threshold that `target_fpr` has set.
    Without the later one's `reading`, its scales are taken to be the earlier one's.
    """
    record = earlier.record
    policy = _adopt_bands(record.policy, later.policy)
    before = earlier.study(policy)
    if policy is record.policy:
        rows = rejudge_primary_rows(earlier, before)
    else:
        names = before.data.detectors
        rows = [row for name in names for row in compare_primary(before, name, advise=False)]
    readings = record.provenance.reading, reading or record.provenance.reading
    return compare_runs(before, later, rows, later_rows, against=record.audit_id, readings=readings)


def _adopt_bands(earlier: Policy, later: Policy) -> Policy:
    """Give the earlier policy the later one's bands, so that both runs have the same groups."""
    changed = {
        name: stated
        for name, stated in later.attributes.items()
        if name in earlier.attributes and stated.bands != earlier.attributes[name].bands
    }
    return replaced(earlier, attributes=earlier.attributes | changed) if changed else earlier
