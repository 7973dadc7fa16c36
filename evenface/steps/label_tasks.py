"""Making each person's pictures, and giving the server a task that shows them."""

from __future__ import annotations

import logging
from pathlib import Path

from evenface.progress import tracked
from evenface.workspace.label_home import create_labelling_home
from evenface.workspace.opened import Workspace
from labeling.files import CLIP, STRIP
from labeling.project import Project, data_uri
from labeling.server import Home
from labeling.subjects import Subject

log = logging.getLogger("evenface")

TASKS_PER_IMPORT = 20
"""A server may take only one import a second. So many tasks with their pictures are a few MB."""

_LABELLED_FROM_DISTORTED = (
    "%s was labelled from pictures that may have had the wrong colours or shape. They are made "
    "again now; check the labels against %s."
)


def push_tasks(space: Workspace, project: Project, subjects: list[Subject]) -> None:
    from labeling.media import default_finder, is_current, make_media  # Loads torch.

    home = create_labelling_home(space.folder)
    finder = default_finder(space.config.device)
    # The server's own list decides, since an import that timed out may have landed.
    tasks = {task["data"].get("subject_id"): task for task in project.tasks()}
    new: list[dict[str, str]] = []
    for subject in tracked(subjects, len(subjects), "Making tasks"):
        folder = home.media / subject.code
        task = tasks.get(subject.code)
        videos = [space.video_set.path(video) for video in subject.videos]
        if not is_current(videos, folder):
            if (folder / STRIP).exists() and task and task["annotations"]:
                log.warning(_LABELLED_FROM_DISTORTED, subject.person, folder / STRIP)
            if not make_media(videos, finder, folder):
                log.warning("No video of %s can be read, so they get no task.", subject.person)
                continue
        shown = _links(folder, home, embedded=bool(space.config.labeling.url))
        if task is None:
            new.append({"subject_id": subject.code, **shown})
        elif task["data"] | shown != task["data"]:  # They were purged, or are made again.
            project.change(task, shown)
        if len(new) == TASKS_PER_IMPORT:
            project.add(new)
            new = []
    if new:
        project.add(new)


def _links(folder: Path, home: Home, *, embedded: bool) -> dict[str, str]:
    """Link to a person's pictures. An organisation's server cannot read our files."""

    def link(path: Path) -> str:
        if not path.exists():
            return ""  # This hides the player.
        if embedded:
            return data_uri(path)
        return f"/data/local-files/?d={path.relative_to(home.media.parent).as_posix()}"

    return {"strip": link(folder / STRIP), "clip": link(folder / CLIP)}
