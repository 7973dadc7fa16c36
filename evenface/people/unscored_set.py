"""A video set with its people's labels, before any detector has seen it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from audit.inputs.data import AuditData
from audit.inputs.policy import Policy
from audit.model import replaced
from evenface.errors import InputError
from evenface.people.matching.matching import update_people
from evenface.readers.audit_data import DataReader
from evenface.readers.doubts import UnclearInput
from evenface.readers.formats.conventions import Conventions
from evenface.readers.formats.table import TableSource
from evenface.readers.formats.unused_settings import question_column_names
from evenface.readers.numeric_columns import parse_numeric_strata
from evenface.readers.sets.video_set import VideoSet, read_video_set
from evenface.readers.settings import Settings, list_policy_columns, merge_layers
from evenface.workspace.layout import CONFIG, is_workspace
from evenface.workspace.opened import Workspace


@dataclass(frozen=True, eq=False)
class UnscoredSet:
    workspace: Workspace | None
    video_set: VideoSet
    reader: DataReader
    data: AuditData
    policy: Policy


def read_unscored_set(
    videos: TableSource,
    labels: TableSource | None,
    columns: Mapping[str, str] | None,
    *layers: Settings,
) -> UnscoredSet:
    """Read a set and its labels.

    `videos` is a workspace or a video set, and the policy's `layers` go over the workspace's.
    """
    if isinstance(videos, pd.DataFrame) or not _names_a_workspace(Path(videos)):
        space = None
        conventions = Conventions(columns=dict(columns or {}))
        policy = merge_layers(*layers)
        if doubts := list(question_column_names(conventions, list_policy_columns(policy))):
            raise UnclearInput.of(doubts)
        video_set = read_video_set(videos, conventions)
        reader = DataReader(replaced(conventions, medium=video_set.medium))
        data = reader.unscored(video_set)
    elif columns:
        raise InputError(f"A workspace's columns are mapped in its {CONFIG}. Change that instead.")
    else:
        space = update_people(Workspace.open(videos))
        reader = DataReader(space.config)
        video_set = space.video_set
        data = space.unscored(reader)
        policy = merge_layers(space.policy.model_dump(exclude_unset=True), *layers)
    data = reader.add_labels(data, labels, None, policy.attributes)
    return UnscoredSet(space, video_set, reader, parse_numeric_strata(data, policy), policy)


def _names_a_workspace(path: Path) -> bool:
    return path.suffix == ".toml" or is_workspace(path)
