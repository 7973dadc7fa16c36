"""Rendering a run's documents again."""

from __future__ import annotations

from pathlib import Path

from audit.inputs.data import stand_in_name
from evenface.arguments import PathLike
from evenface.errors import InputError, as_input_errors
from evenface.readers.video_set import read_video_set
from evenface.steps.rendering import write_documents
from evenface.workflows.load_run import load_run
from evenface.workspace import layout
from evenface.workspace.config import read_config
from evenface.workspace.stored_run import Run


@as_input_errors()
def report(
    run: PathLike,
    *,
    out: PathLike | None = None,
    anonymous: bool = False,
    faces: bool = False,
    videos: PathLike | None = None,
) -> Path:
    """Render a run's documents again from its record.

    Parameters
    ----------
    run : path
        A folder that an audit wrote, or a workspace for its latest run.
    out : path, optional
        Where to write them. By default it is the run's folder, or `anonymous` within it.
    anonymous : bool
        Leave out file names and person ids.
    faces : bool
        Add thumbnails of the people behind each gap.
    videos : path, optional
        Where faces are taken from, for a run outside a workspace.

    Returns
    -------
    Path
        The report.

    Examples
    --------
    >>> evenface.report("run", anonymous=True).as_posix()
    'run/anonymous/report.html'
    """
    if faces and anonymous:
        raise InputError("A report with faces is not anonymous. Ask for one or the other.")
    opened = load_run(run)
    thumbnails = _thumbnails(opened, videos) if faces else {}
    folder = None if out is None else Path(out)
    if anonymous and folder is None:
        folder = opened.folder / layout.ANONYMOUS
    return write_documents(opened, folder, anonymous=anonymous, faces=thumbnails)


def _thumbnails(run: Run, videos: PathLike | None) -> dict[str, str]:
    from labeling.media import thumbnail  # Loads torch.
    from labeling.subjects import subjects_of

    if videos is None:
        if (folder := layout.workspace_of(run.folder)) is None:
            raise InputError("Faces come from the videos. Say where they are with --videos.")
        videos = folder / read_config(folder)[0].videos
    root = read_video_set(videos).root
    drivers = (each for detector in run.record.detectors for each in detector.explanations.drivers)
    wanted = {each.person for gap in drivers for each in gap.people}
    thumbnails = {}
    for subject in subjects_of(run.data()):
        for name in wanted & {subject.person, stand_in_name(subject.person)}:
            if url := thumbnail([root / video for video in subject.videos]):
                thumbnails[name] = url
    return thumbnails
