"""Finding the faces that Evenface has stored in one workspace, and in no other."""

from __future__ import annotations

import logging
import os
from dataclasses import dataclass, field, replace
from pathlib import Path

from evenface.workspace import layout
from evenface.workspace.label_home import faces_in, labelling_home
from evenface.workspace.owned import OwnedFolder
from evenface.workspace.sightings import files_of_sightings

log = logging.getLogger("evenface")


@dataclass(frozen=True)
class StoredFaces:
    labelling: dict[Path, list[Path]]
    """By folder, the files that Label Studio shows or has exported."""
    clips: dict[Path, list[str]]
    """Demo clips, contact sheets and pages of errors, by the folder whose ledger lists them."""
    embeddings: dict[Path, list[Path]]
    unfinished: list[Path]
    """The folders in which a killed command may have left clips or thumbnails."""
    reports: dict[Path, list[str]]
    """By run, the documents that have thumbnails. They are to be rendered again."""
    reviewed: list[Path] = field(default_factory=list)
    """The runs whose `clips` are a page of errors, to which their reports link."""

    @property
    def folders(self) -> list[Path]:
        return list(
            dict.fromkeys([*self.labelling, *self.clips, *self.embeddings, *self.unfinished])
        )

    def delete_files(self) -> None:
        for paths in (*self.labelling.values(), *self.embeddings.values()):
            for path in paths:
                path.unlink(missing_ok=True)
        for folder, names in self.clips.items():
            OwnedFolder(folder).write({}, remove=names)
        for folder in self.unfinished:
            OwnedFolder(folder).discard_leftovers()


def stored_faces(workspace: Path) -> StoredFaces:
    clips = {}
    embeddings = {}
    for folder in _own_subfolders(workspace):
        if not layout.is_run(folder) and (names := _unchanged_faces(OwnedFolder(folder))):
            clips[folder] = names
        if files := files_of_sightings(folder):
            embeddings[folder] = files
    # `audit --out` may have put a run into the workspace, or into a folder of it.
    others = filter(layout.is_run, [workspace, *_own_subfolders(workspace)])
    in_runs = faces_of_runs([*layout.run_folders(workspace), *others])
    unfinished = [
        folder
        for folder in dict.fromkeys([workspace / layout.DEMO_VIDEOS, *embeddings])
        if not _is_elsewhere(folder) and OwnedFolder(folder).has_leftovers()
    ]
    return replace(
        in_runs,
        labelling=faces_in(labelling_home(workspace)),
        clips=clips | in_runs.clips,
        embeddings=embeddings,
        unfinished=unfinished + in_runs.unfinished,
    )


def faces_of_runs(runs: list[Path]) -> StoredFaces:
    reviews = {}
    reports = {}
    for run in map(OwnedFolder, runs):
        if names := _unchanged_faces(run):
            reviews[run.path] = names
        pictured = [name for name, entry in run.listed().items() if entry.shows_faces]
        if any((run.path / name).exists() for name in pictured):
            run.require_replaceable(pictured)
            reports[run.path] = pictured
    unfinished = [run for run in runs if not run.is_symlink() and OwnedFolder(run).has_leftovers()]
    return StoredFaces({}, reviews, {}, unfinished, reports, reviewed=list(reviews))


def matched_faces(folder: Path) -> StoredFaces:
    """Find the faces in a folder that `match` wrote to, outside any workspace."""
    owned = OwnedFolder(folder)
    sheets = [name for name in _unchanged_faces(owned) if layout.is_contact_sheet(name)]
    files = files_of_sightings(folder)
    unfinished = [folder] if owned.has_leftovers() else []
    return StoredFaces(
        {}, {folder: sheets} if sheets else {}, {folder: files} if files else {}, unfinished, {}
    )


def is_matched(folder: Path) -> bool:
    return (folder / layout.EMBEDDINGS).exists() or (folder / layout.PAIRS).exists()


def _own_subfolders(workspace: Path) -> list[Path]:
    """List the folders that can hold the demo's clips or embeddings, whatever their names."""
    folders = (
        path for path in sorted(workspace.iterdir()) if path.is_dir() and os.access(path, os.X_OK)
    )
    marks = (layout.LEDGER, layout.DEMO_MARKER, layout.EMBEDDINGS)
    return [
        folder
        for folder in folders
        if not _is_elsewhere(folder) and any((folder / mark).exists() for mark in marks)
    ]


def _is_elsewhere(folder: Path) -> bool:
    """Whether a subfolder is another workspace, or a link that may lead into one."""
    return folder.is_symlink() or layout.is_workspace(folder)


def _unchanged_faces(folder: OwnedFolder) -> list[str]:
    names = []
    for name, entry in folder.listed().items():
        shows_faces = (
            name.endswith(".mp4") or layout.is_contact_sheet(name) or layout.is_of_review(name)
        )
        if not shows_faces or not (folder.path / name).exists():
            continue
        if folder.is_unchanged(name, entry):
            names.append(name)
        else:
            log.warning("%s has changed since Evenface made it, and is kept.", folder.path / name)
    return names
