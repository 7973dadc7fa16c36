"""Before any scoring: which gaps a set can detect, and the work that it will take."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from audit.inference.plan import Assumptions, Workload, detectable_gaps, workload
from audit.inputs.data import AuditData
from audit.inputs.policy import Policy
from audit.inputs.study import Study
from evenface.errors import as_input_errors
from evenface.readers.audit_data import DataReader
from evenface.readers.policy_layers import (
    Groups,
    PolicySource,
    Settings,
    from_flags,
    layered,
    read_policy,
)
from evenface.readers.settings import validated
from evenface.readers.table import ColumnMap, TableSource
from evenface.readers.video_set import VideoSet, read_video_set
from evenface.workspace.layout import is_workspace
from evenface.workspace.opened import Workspace


@dataclass(frozen=True, eq=False)
class Plan:
    gaps: pd.DataFrame
    """For each group and error rate, the smallest ratio that an audit would find."""
    work: Workload
    assumptions: Assumptions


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
    """Say which gaps a workspace or a video set can detect. Nothing is decoded or scored.

    `error_rate` is the reference group's, and `likeness` the correlation between the errors on two
    videos of one person.
    """
    stated = {"error_rate": error_rate, "likeness": likeness, "power": power}
    assumptions = validated(Assumptions, stated, "The assumptions")
    found = unscored_set(videos, labels, columns, read_policy(policy), from_flags(groups, numeric))
    detectors = len(found.workspace.config.detectors) if found.workspace else 1
    return _plan(found.data, found.policy, detectors, assumptions)


@dataclass(frozen=True, eq=False)
class UnscoredSet:
    workspace: Workspace | None
    video_set: VideoSet
    reader: DataReader
    data: AuditData
    policy: Policy


def unscored_set(
    videos: TableSource,
    labels: TableSource | None,
    columns: Mapping[str, str] | None,
    *layers: Settings,
) -> UnscoredSet:
    """`videos` is a workspace or a video set, and the policy's `layers` go over the workspace's."""
    if isinstance(videos, pd.DataFrame) or not _names_a_workspace(Path(videos)):
        space, reader, policy = None, DataReader(ColumnMap(columns)), layered(*layers)
        video_set = read_video_set(videos, reader.columns)
        data = reader.unscored(video_set)
    else:
        space = Workspace.open(videos)
        reader, video_set = DataReader(space.columns), space.video_set
        data = space.labelled(reader, reader.unscored(video_set))
        policy = layered(space.policy.model_dump(exclude_unset=True), *layers)
    data = reader.with_labels(data, labels, None, policy.attributes)
    return UnscoredSet(space, video_set, reader, data, policy)


def _names_a_workspace(path: Path) -> bool:
    return path.suffix == ".toml" or is_workspace(path)


def _plan(data: AuditData, policy: Policy, detectors: int, assumptions: Assumptions) -> Plan:
    study = Study(data, policy) if policy.attributes else None
    return Plan(detectable_gaps(study, assumptions), workload(data, study, detectors), assumptions)
