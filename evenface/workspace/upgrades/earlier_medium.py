"""Workspaces that were audited before Evenface told sets of images or of sound from videos."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path

from audit.nouns import Medium
from detectors.recipe import Recipe
from detectors.video.formats import is_sound
from evenface.workspace.layout import list_runs
from evenface.workspace.store import Store
from evenface.workspace.stored_run import Run


def keep_earlier_medium(workspace: Path, inferred: Medium) -> Medium:
    """Go on calling pictures videos where the runs do, since a new run would end a sign-off."""
    runs = list_runs(workspace) if inferred == "image" else []
    return "video" if runs and Run.open(runs[-1]).record.provenance.medium == "video" else inferred


def drop_sound_read_as_video(
    store: Store, recipes: Iterable[Recipe], paths: Mapping[str, Path]
) -> None:
    """Take out the statuses that only say that a sound file is no video. `paths` are by hash."""
    rows = "scores WHERE recipe = ? AND condition = '' AND status = 'unreadable'"
    as_video = "(detail LIKE 'not a video%' OR detail LIKE 'the file has no video%')"
    for recipe in recipes:
        query = f"SELECT video_sha256 FROM {rows} AND {as_video}"
        found = {sha256 for (sha256,) in store.database.execute(query, (recipe.key,))}
        with store.database:
            store.database.executemany(
                f"DELETE FROM {rows} AND video_sha256 = ?",
                [
                    (recipe.key, sha256)
                    for sha256 in found & paths.keys()
                    if is_sound(paths[sha256])
                ],
            )
