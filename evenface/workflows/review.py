"""A local page of a run's errors."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Mapping
from pathlib import Path

from detectors.outcome import Status
from detectors.system.progress import track
from detectors.system.threads import parallel_map
from detectors.video.formats import is_sound
from evenface.arguments import PathLike
from evenface.errors import InputError, as_input_errors
from evenface.publishing.rendering import link_to_review, read_context
from evenface.publishing.review.clips import Clips, MediaLinks
from evenface.publishing.review.crops import find_crop_sources
from evenface.publishing.review.media import Media, MediaMaker
from evenface.publishing.review.page import Case, list_cases, render_review
from evenface.publishing.run_videos import find_video_files
from evenface.workflows.load_run import load_run
from evenface.workspace import layout
from evenface.workspace.config import read_config
from evenface.workspace.owned import Content, OwnedFolder
from evenface.workspace.stored_run import lock_run

log = logging.getLogger("evenface")

_FAILED = Status.ERROR, Status.UNREADABLE


@as_input_errors()
def review(run: PathLike, *, videos: PathLike | None = None, most: int | None = None) -> Path:
    """Write a page on which to watch a run's errors. It needs no server, and shows faces.

    For sound files, it plays their voices.

    Parameters
    ----------
    run : path
        A folder that an audit wrote, or a workspace for its latest run.
    videos : path, optional
        The video set, for a run outside a workspace.
    most : int, optional
        Make clips and crops of only so many videos, those of findings first. All errors are listed.

    Returns
    -------
    Path
        The page, which is `review/index.html` in the run's folder.

    Examples
    --------
    >>> evenface.review("workspace", most=2).as_posix()
    'workspace/runs/001/review/index.html'
    """
    if most is not None and most < 0:
        raise InputError(f"--most is a number of videos, and cannot be {most}.")
    with lock_run(load_run(run)) as current:
        record = current.record
        current.require_rows("a page of errors")
        context, clips = read_context(current), Clips(record, current.study())
        paths = find_video_files(current, clips.names, videos)
        folder = OwnedFolder(current.folder, [videos])
        earlier = [name for name in folder.listed() if layout.is_review_file(name)]
        folder.require_replaceable([layout.REVIEW, *earlier])
        cases = list_cases(clips, context.numbered)
        wanted = dict(list(_group_by_video(cases, paths).items())[:most])
        home = layout.find_workspace(current.folder)
        config = read_config(home)[0] if home else None
        is_of_sound = all(map(is_sound, paths.values()))
        has_crops = wanted and not is_of_sound
        sources = find_crop_sources(record, config, home or current.folder) if has_crops else {}
        with folder.scratch() as scratch:
            kept = {Path(name).name for name in earlier if (current.folder / name).exists()}
            maker = MediaMaker(scratch, kept, sources)
            made = parallel_map(lambda video: maker.make(paths[video], wanted[video]), wanted)
            made = track(
                made, len(wanted), "Making clips and crops" if has_crops else "Making clips"
            )
            media = dict(zip(wanted, made, strict=True))
            own = [name for name, source in sources.items() if source.is_its_own]
            links = {case: _link(case, media, paths, own) for case in cases}
            report = f"../{layout.REPORT}" if (current.folder / layout.REPORT).exists() else ""
            page = render_review(context, clips, links, report, is_of_sound=is_of_sound)
            files: dict[str, Content] = {layout.REVIEW: page}
            used = {name for each in media.values() for name in each.files}
            files |= {layout.review_file(name): (scratch / name).replace for name in used - kept}
            stale = set(earlier) - {layout.review_file(name) for name in used}
            folder.write(files, remove=stale)
        link_to_review(current, videos)
    shown = "Clips to play" if is_of_sound else "Videos with pictures"
    log.info("Errors on the page: %d. %s: %d.", len(cases), shown, len(media))
    return current.folder / layout.REVIEW


def _link(
    case: Case, media: Mapping[str, Media], paths: Mapping[str, Path], with_own_crops: list[str]
) -> MediaLinks:
    if case.video in media:
        return media[case.video].link(case.detector, has_own_crops=case.detector in with_own_crops)
    if case.video not in paths:
        return MediaLinks(missing="Its file was not found.")
    if case.status in _FAILED:
        return MediaLinks(missing="It is not shown, since a detector failed on its file.")
    return MediaLinks(missing="It is not shown, since --most limits the previews.")


def _group_by_video(cases: Iterable[Case], paths: dict[str, Path]) -> dict[str, list[str]]:
    """List the videos to show. One on which a detector failed may hang or crash a decoder."""
    by_video: dict[str, list[str]] = {}
    for case in cases:
        if case.video in paths and case.status not in _FAILED:
            by_video.setdefault(case.video, []).append(case.detector)
    return by_video
