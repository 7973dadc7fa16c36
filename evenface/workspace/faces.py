"""Finding the faces that Evenface has stored in one workspace, and in no other."""

from __future__ import annotations

import logging
import os
from dataclasses import dataclass
from pathlib import Path

from evenface.workspace import layout
from evenface.workspace.label_home import faces_in, labelling_home
from evenface.workspace.owned import OwnedFolder

log = logging.getLogger("evenface")


@dataclass(frozen=True)
class StoredFaces:
    labelling: dict[Path, list[Path]]
    """By folder, the files that Label Studio shows or has exported."""
    clips: dict[Path, list[str]]
    """The demo's clips, by the folder whose ledger lists them."""
    unfinished: list[Path]
    """The folders in which a killed command may have left clips or thumbnails."""
    reports: dict[Path, list[str]]
    """By run, the documents that have thumbnails. They are to be rendered again."""

    @property
    def folders(self) -> list[Path]:
        return list(dict.fromkeys([*self.labelling, *self.clips, *self.unfinished]))

    def delete_files(self) -> None:
        for paths in self.labelling.values():
            for path in paths:
                path.unlink(missing_ok=True)
        for folder, names in self.clips.items():
            OwnedFolder(folder).write({}, remove=names)
        for folder in self.unfinished:
            OwnedFolder(folder).discard_leftovers()


def stored_faces(workspace: Path) -> StoredFaces:
    clips = {}
    reports = {}
    for folder in _own_subfolders(workspace):
        if names := _unchanged_clips(OwnedFolder(folder)):
            clips[folder] = names
    runs = layout.run_folders(workspace)
    for run in map(OwnedFolder, runs):
        pictured = [name for name, entry in run.listed().items() if entry.shows_faces]
        if any((run.path / name).exists() for name in pictured):
            run.require_replaceable(pictured)
            reports[run.path] = pictured
    unfinished = [
        folder
        for folder in (workspace / layout.DEMO_VIDEOS, *runs)
        if not _is_elsewhere(folder) and OwnedFolder(folder).has_leftovers()
    ]
    return StoredFaces(faces_in(labelling_home(workspace)), clips, unfinished, reports)


def _own_subfolders(workspace: Path) -> list[Path]:
    """List the folders that can hold the demo's clips, whatever they have been renamed to."""
    folders = (
        path for path in sorted(workspace.iterdir()) if path.is_dir() and os.access(path, os.X_OK)
    )
    marks = (layout.LEDGER, layout.DEMO_MARKER)
    return [
        folder
        for folder in folders
        if not _is_elsewhere(folder) and any((folder / mark).exists() for mark in marks)
    ]


def _is_elsewhere(folder: Path) -> bool:
    """Whether a subfolder is another workspace, or a link that may lead into one."""
    return folder.is_symlink() or layout.is_workspace(folder)


def _unchanged_clips(folder: OwnedFolder) -> list[str]:
    names = []
    for name, entry in folder.listed().items():
        if not name.endswith(".mp4") or not (folder.path / name).exists():
            continue
        if folder.is_unchanged(name, entry):
            names.append(name)
        else:
            log.warning("%s has changed since Evenface made it, and is kept.", folder.path / name)
    return names
