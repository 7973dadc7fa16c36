"""What a large log's cells were counted for, and so which policies they can answer."""

from __future__ import annotations

from collections.abc import Iterator

from audit.errors import AuditError
from audit.inputs.policy import DEFAULT_THRESHOLD, Attribute, Policy
from audit.record.schema import Record


def require_counted(record: Record, policy: Policy) -> None:
    """Refuse a policy that asks for something which the cells have merged."""
    if lacking := next(_list_lacking(record, policy), None):
        raise AuditError(
            f"This run has the cells of a large log and not its rows, and they were not counted "
            f"for {lacking}. Audit the log again under this policy."
        )


def _has_cells_for(counted: Attribute, wanted: Attribute) -> bool:
    """Only a category without bands keeps each of its values, and so can be banded later."""
    if counted.kind == "category" and not counted.bands:
        return True
    return wanted.bands == counted.bands and (not wanted.bands or wanted.order == counted.order)


def _list_lacking(record: Record, policy: Policy) -> Iterator[str]:
    audited = record.policy
    for detector in record.detectors:
        stated = policy.thresholds.get(detector.name, policy.threshold)
        if stated is None and policy.target_fpr is not None:
            is_same = detector.threshold_source == "target_fpr"
            is_same = is_same and policy.target_fpr == audited.target_fpr
        else:
            is_same = detector.threshold == (DEFAULT_THRESHOLD if stated is None else stated)
        if not is_same:
            yield f"another threshold of {detector.name}"
        if detector.timeline and policy.every not in (None, detector.timeline.every):
            yield f"each {policy.every}"
    for name, attribute in policy.attributes.items():
        if name not in audited.attributes or attribute.kind != audited.attributes[name].kind:
            yield f"{name} as a {attribute.kind}"
        elif not _has_cells_for(audited.attributes[name], attribute):
            yield f"other bands of {name}"
    for name in (*policy.strata, *policy.adjust_for):
        if name not in (*record.overview.kinds, *audited.attributes):
            yield f"the strata of {name}"
