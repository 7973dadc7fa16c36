"""Deleting the faces that Evenface has made. Scores, votes and the user's own videos stay."""

from __future__ import annotations

import logging
import shutil
from collections.abc import Callable
from pathlib import Path

from evenface.errors import as_input_errors
from evenface.workflows.documents import write_documents
from evenface.workflows.labelling import HOME, project_of
from evenface.workflows.runs import run_folders
from evenface.workflows.scoring import PathLike
from evenface.workspace.config import read_config
from evenface.workspace.run import REPORT, Run
from labeling.server import Home

log = logging.getLogger("evenface")

DEMO_MARKER = ".evenface-demo"
"""In a folder of videos, it says that Evenface made them."""


@as_input_errors()
def purge(
    workspace: PathLike = ".", *, confirm: Callable[[list[str]], bool] = lambda places: True
) -> list[str]:
    """Delete a workspace's face images and clips, and return where they were.

    `confirm` is shown those places first, and nothing is deleted unless it returns true.
    """
    config, folder = read_config(Path(workspace))
    home = Home(folder / HOME)
    folders = [home.media, home.data / "export", home.data / "media" / "export"]
    folders += [marker.parent for marker in folder.glob(f"*/{DEMO_MARKER}")]
    folders = [each for each in folders if any(path.is_file() for path in each.rglob("*"))]
    places = [
        *map(str, folders),
        *[f"the tasks on {config.labeling.url}"] * bool(config.labeling.url),
    ]
    pictured = [run for run in run_folders(folder) if _shows_faces(run / REPORT)]
    places += [f"the thumbnails in {run / REPORT} and its PDF" for run in pictured]
    if not places or not confirm(places):
        return []
    for each in folders:
        shutil.rmtree(each)
        each.mkdir()  # A running server expects its folders.
    for run in pictured:
        write_documents(Run.open(run))
    if config.labeling.url:
        with project_of(folder, config.labeling) as project:
            for task in project.tasks() if project.exists else ():
                project.change(task, {"strip": "", "clip": ""})
        log.warning("Ask that server's owner to delete its exports and backups of the project.")
    return places


def _shows_faces(report: Path) -> bool:
    return report.is_file() and b'<img class="face"' in report.read_bytes()
