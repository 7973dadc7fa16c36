"""Deleting the faces that Evenface has made. Scores, votes and the user's own videos stay."""

from __future__ import annotations

import logging
from collections.abc import Callable
from pathlib import Path

from evenface.arguments import PathLike
from evenface.errors import as_input_errors
from evenface.steps.label_project import project_of
from evenface.steps.rendering import context_of, link_to_review, render_report_files
from evenface.workspace.config import read_config
from evenface.workspace.faces import (
    StoredFaces,
    faces_of_runs,
    is_matched,
    matched_faces,
    stored_faces,
)
from evenface.workspace.layout import REPORT, REVIEW, is_run, is_workspace
from evenface.workspace.locks import alone
from evenface.workspace.owned import OwnedFolder
from evenface.workspace.stored_run import Run, locked

log = logging.getLogger("evenface")


@as_input_errors()
def purge(
    workspace: PathLike = ".", *, confirm: Callable[[list[str]], bool] = lambda places: True
) -> list[str]:
    """Delete the face images, clips and embeddings that Evenface made. Scores, votes and ids stay.

    Parameters
    ----------
    workspace : path
        The folder that holds `audit.toml`, one that `match` wrote to, or a run.
    confirm : callable
        It is shown the places first, and nothing is deleted unless it returns true.

    Returns
    -------
    list of str
        The places that were emptied.

    Examples
    --------
    >>> evenface.purge("workspace", confirm=lambda places: False)
    []
    """
    if is_matched(Path(workspace)) and not is_workspace(Path(workspace)):
        return _purge_matched(Path(workspace), confirm)
    if is_run(Path(workspace)) and not is_workspace(Path(workspace)):
        return _purge_run(Path(workspace), confirm)
    config, folder = read_config(Path(workspace))
    faces = stored_faces(folder)
    places = _places(faces)
    if config.labeling.url:
        places.append(f"the tasks on {config.labeling.url}")
    if not places or not confirm(places):
        return []
    with alone(folder, "working"):
        _delete(faces)
    if config.labeling.url:
        with project_of(folder, config.labeling) as project:
            for each in (project, project.of_pairs()):
                for task in each.tasks() if each.exists else []:
                    each.change(task, {"strip": "", "clip": ""})
        log.warning("Ask that server's owner to delete its exports and backups of the project.")
    return places


def _places(faces: StoredFaces) -> list[str]:
    folders = [
        each / Path(REVIEW).parent if each in faces.reviewed else each for each in faces.folders
    ]
    reports = [f"the thumbnails in {run / REPORT} and its PDF" for run in faces.reports]
    return [*map(str, folders), *reports]


def _delete(faces: StoredFaces) -> None:
    for run, names in faces.reports.items():
        with locked(Run.open(run)) as current:
            OwnedFolder(run).write(render_report_files(context_of(current)), remove=names)
    faces.delete_files()
    for run in faces.reviewed:
        with locked(Run.open(run)) as current:
            link_to_review(current)


def _purge_run(folder: Path, confirm: Callable[[list[str]], bool]) -> list[str]:
    faces = faces_of_runs([folder])
    places = _places(faces)
    if not places or not confirm(places):
        return []
    _delete(faces)
    return places


def _purge_matched(folder: Path, confirm: Callable[[list[str]], bool]) -> list[str]:
    faces = matched_faces(folder)
    places = [str(place) for place in faces.folders]
    if not places or not confirm(places):
        return []
    with alone(folder, "working"):
        faces.delete_files()
    return places
