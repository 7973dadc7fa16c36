"""Before any scoring: which gaps a set can detect, and the work that it will take."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import pandas as pd

from audit.inference.plan import Assumptions, Workload, detectable_gaps, workload
from audit.inputs.data import AuditData
from audit.inputs.policy import Policy
from audit.inputs.study import Study
from evenface.errors import as_input_errors
from evenface.readers.policy_layers import (
    Groups,
    PolicySource,
    from_flags,
    read_policy,
)
from evenface.readers.settings import validated
from evenface.readers.table import TableSource
from evenface.steps.unscored import unscored_set
from evenface.steps.uploads import Upload, uploads


@dataclass(frozen=True, eq=False)
class Plan:
    gaps: pd.DataFrame
    """For each group and error rate, the smallest ratio that an audit would find."""
    work: Workload
    assumptions: Assumptions
    uploads: tuple[Upload, ...] = ()
    """For each service, the videos that would leave this machine."""


@as_input_errors()
def plan(
    videos: TableSource = ".",
    *,
    groups: Groups = (),
    numeric: str | Iterable[str] = (),
    labels: TableSource | None = None,
    policy: PolicySource | None = None,
    columns: Mapping[str, str] | None = None,
    error_rate: float = 0.1,
    likeness: float = 0.1,
    power: float = 0.8,
) -> Plan:
    """Say which gaps a video set can detect, and the work that it will take.

    Nothing is decoded, unless the workspace has `[matching]` and videos that are not yet matched.

    Parameters
    ----------
    videos : path or DataFrame
        A workspace, a known data set, a folder or a manifest.
    groups : str, list of str or mapping
        The categorical attributes, as in `["race=White", "gender"]` or `{"race": "White"}`. The
        default reference is the group with the most people.
    numeric : str or list of str
        The numeric attributes, such as `age`.
    labels : path or DataFrame, optional
        People's labels: `person`, and a column for each attribute.
    policy : path or mapping, optional
        A policy in TOML, or its keys. The other arguments override it.
    columns : mapping, optional
        Evenface's names for columns to yours, as in `{"video": "clip"}`.
    error_rate : float
        The reference group's assumed error rate.
    likeness : float
        The assumed intraclass correlation of the errors on one person's videos.
    power : float
        The chance with which a gap is to be found.

    Returns
    -------
    Plan
        The smallest detectable `gaps`, the `work`, the `assumptions` and the `uploads`.

    Examples
    --------
    >>> evenface.plan("workspace").work.videos
    24
    """
    stated = {"error_rate": error_rate, "likeness": likeness, "power": power}
    assumptions = validated(Assumptions, stated, "The assumptions")
    found = unscored_set(videos, labels, columns, read_policy(policy), from_flags(groups, numeric))
    detectors = len(found.workspace.config.detectors) if found.workspace else 1
    planned = _plan(found.data, found.policy, detectors, assumptions)
    leaving = uploads(found.workspace, found.data) if found.workspace else ()
    return replace(planned, uploads=tuple(leaving))


def _plan(data: AuditData, policy: Policy, detectors: int, assumptions: Assumptions) -> Plan:
    study = Study(data, policy) if policy.attributes else None
    return Plan(detectable_gaps(study, assumptions), workload(data, study, detectors), assumptions)
