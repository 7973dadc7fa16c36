"""A run that the app has open, with what its pages have worked out so far."""

from __future__ import annotations

import threading
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from audit.documents.blocks import Document, Picture
from audit.documents.context import DocumentContext
from audit.inputs.study import Study
from evenface.errors import InputError
from evenface.publishing.rendering import note_blanks
from evenface.publishing.review.clips import Clips
from evenface.readers.sets.video_rows import match_names
from evenface.web.background import Latest, stamp_files
from evenface.web.exploring import Explorer
from evenface.web.media import MediaWorkers
from evenface.workspace import layout
from evenface.workspace.config import read_config
from evenface.workspace.statements_file import read_run_statements
from evenface.workspace.stored_run import Run

if TYPE_CHECKING:
    from audit.documents.figures.gallery import Gallery

CLIPS_TRIED = 50

_drawing = threading.Lock()
"""Matplotlib's style is one for the whole process."""


@dataclass(frozen=True, eq=False)
class Rows:
    """A run's data, and where its clips lie."""

    study: Study
    clips: Clips | None
    """None for a large log, whose run has only cells."""
    root: Path | None
    files: list[str]
    """For each clip, its path within `root`."""

    @cached_property
    def has_files(self) -> bool:
        """Whether the clips are here, as far as a few of them tell."""
        rows = range(0, len(self.files), max(len(self.files) // CLIPS_TRIED, 1))
        return any(map(self.find_file, rows))

    def find_file(self, row: int) -> Path | None:
        path = self.root / self.files[row] if self.root and 0 <= row < len(self.files) else None
        with suppress(OSError):  # A table's name for a clip may be too long for a file.
            return path if path and path.exists() else None
        return None


class OpenedRun:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.record = run.record
        self.bare = DocumentContext(run.record, run.sha256())
        """Without the statements, so that its findings are worked out once."""
        self._rows = Latest[Rows]("Reading the run's rows")
        self._report = Latest[Document]("Laying out the report")
        self._explorer = Latest[Explorer]("Reading the scores")
        self._own_crops = Latest[set[str]]("Loading the face finder", seconds_to_wait=0)
        self._gallery: Gallery | None = None

    def read_context(self) -> DocumentContext:
        return note_blanks(replace(self.bare, statements=read_run_statements(self.run.folder)))

    def rows(self, *, patiently: bool = False) -> Rows:
        home = layout.find_workspace(self.run.folder)
        key = home and stamp_files(home / layout.CONFIG)
        return self._rows.get(key, partial(self._read_rows, home), patiently=patiently)

    def explorer(self, detector: str) -> Explorer:
        return self._explorer.get(detector, partial(self._explore, detector))

    def list_own_crops(self, media: MediaWorkers) -> set[str]:
        """List the detectors whose own crops can be shown."""
        return self._own_crops.get(None, partial(media.list_own_crops, self.run.folder))

    def report(self, clips_address: str) -> Document:
        """Compose the report, whose findings lead to `clips_address` and their number."""
        key = stamp_files(layout.statements_path(self.run.folder))
        return self._report.get(key, partial(self._compose_report, clips_address))

    def draw(self, picture: Picture) -> bytes:
        from audit.documents.figures.gallery import Gallery  # Loads Matplotlib.

        with _drawing:
            self._gallery = self._gallery or Gallery(self.record)
            return self._gallery.svg(picture)

    def _explore(self, detector: str) -> Explorer:
        return Explorer(self.record, self.rows(patiently=True).study, detector)

    def _compose_report(self, clips_address: str) -> Document:
        from audit.documents.report.compose import compose_report
        from audit.documents.summary.compose import compose_summary

        has_rows = not self.record.overview.reduction
        context = replace(self.read_context(), review=clips_address if has_rows else "")
        return compose_report(context, compose_summary(context)).prepare("screen")

    def _read_rows(self, home: Path | None) -> Rows:
        study = self.run.study()
        if self.record.overview.reduction:
            return Rows(study, None, None, [])
        clips = Clips(self.record, study)
        if home is None:
            return Rows(study, clips, None, [])
        try:
            config = read_config(home)[0]
            if config.videos is None:  # The table's paths start from its own folder.
                return Rows(study, clips, (home / str(config.scores)).parent, clips.names.tolist())
            video_set = config.read_video_set(home)
        except InputError:  # The scores can be read without the files.
            return Rows(study, clips, None, [])
        files = match_names(clips.names, video_set.videos["video"]).fillna(clips.names)
        return Rows(study, clips, video_set.root, files.tolist())
