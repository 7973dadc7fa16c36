"""The columns that describe videos, within whose values groups are compared again."""

from __future__ import annotations

from audit.errors import AuditError
from audit.inputs.data import AuditData
from audit.inputs.study import Study

USUAL_STRATA = ("method", "augmentation", "compression", "lighting")


MAX_STRATA = 50


def strata_columns(study: Study) -> list[str]:
    """List the columns that the policy names as strata, and the usual ones that the set has."""
    videos = study.data.videos
    for name in study.policy.strata:
        _check_column(study.data, name)
    usual = [n for n in USUAL_STRATA if n in videos and 1 < videos[n].nunique() <= MAX_STRATA]
    return [
        n for n in dict.fromkeys([*study.policy.strata, *usual]) if n not in study.policy.attributes
    ]


def _check_column(data: AuditData, name: str) -> None:
    if name not in data.videos:
        raise AuditError(
            f"There is no column {name!r} to make strata from. "
            f"The videos have: {', '.join(data.videos.columns)}."
        )
    if (count := data.videos[name].nunique()) > MAX_STRATA:
        raise AuditError(
            f"The column {name!r} has {count} values, and strata allow {MAX_STRATA}. "
            "Put its values into bands first."
        )
