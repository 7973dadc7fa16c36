"""Noticing that a store lacks what earlier results came from: it was deleted, emptied or left out.

Git ignores the store, so a clone of a workspace is in this state too.
"""

from __future__ import annotations

import logging
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

import pandas as pd

from audit.text import plural
from detectors.outcome import ANSWERS
from evenface.errors import InputError
from evenface.workspace import layout
from evenface.workspace.opened import Workspace
from evenface.workspace.store import Store, open_store
from evenface.workspace.stored_run import Run

log = logging.getLogger("evenface")

_RESTORE = f"Restore {layout.STORE} from a backup, or from where this folder was copied."


def require_earlier_replies(
    store: Store, services: Collection[str], videos: Mapping[str, str]
) -> None:
    """Refuse to upload what may have been paid for before. `videos` has their names, by hash."""
    path = store.folder / layout.STORE
    sent = store.replies.list_videos_sent()
    unknown = {name for sha256, name in videos.items() if sha256 not in sent and name not in sent}
    if not unknown:
        return
    if layout.list_runs(store.folder) and not sent and not store.has_scores():
        found = f"{store.folder.absolute()} has runs, but {path.name} was missing or is empty."
    elif lost := unknown & _list_answered_videos(store.folder, services):
        found = f"{path} lacks a service's earlier replies for {plural(len(lost), 'video')}."
    else:
        return
    raise InputError(
        f"{found} That file holds paid replies, votes and decisions. Nothing was uploaded. "
        f"{_RESTORE} To pay for the videos again instead, add --resend."
    )


def require_earlier_votes(space: Workspace) -> None:
    """Refuse to audit if the last run used votes that the store no longer has."""
    folder, config = space.folder, space.config
    if not (runs := layout.list_runs(folder)):
        return
    with open_store(folder) as store:
        has_votes = not store.answers().empty
        is_empty = not (has_votes or store.has_scores() or store.replies.list_videos_sent())
    inputs = [] if has_votes else Run.open(runs[-1]).record.provenance.inputs
    if any(file.name == layout.STORE for file in inputs) and not config.votes:
        raise InputError(
            f"{runs[-1]} was audited by votes that {folder / layout.STORE} no longer has. That "
            f"file also holds paid replies and decisions. {_RESTORE} Or run `evenface label "
            "pull`, or name a table as votes in audit.toml. To audit without the votes, move the "
            "folder runs away."
        )
    if is_empty:
        log.warning(
            "%s was missing or is empty, though there are runs. The scores, paid replies, votes "
            "and decisions that it held are not used. %s",
            folder / layout.STORE,
            _RESTORE,
        )


def _list_answered_videos(folder: Path, services: Collection[str]) -> set[str]:
    """Name the videos that these services answered in the latest run, or in `scores.csv`."""
    columns = ["video", "detector", "status"]
    tables = []
    with suppress(OSError, ValueError):
        tables.append(pd.read_csv(folder / layout.SCORES, usecols=columns, dtype=str))
    with suppress(OSError, ValueError, IndexError):
        rows = layout.list_runs(folder)[-1] / layout.rows_file("scores")
        tables.append(pd.read_parquet(rows, columns=columns))
    found: set[str] = set()
    for each in tables:
        found.update(each["video"][each["detector"].isin(services) & each["status"].isin(ANSWERS)])
    return found
