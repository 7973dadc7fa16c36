"""Rendering a run's documents again, and a datasheet before there is a run."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path

from audit.documents.statements import DocumentContext
from audit.engine import make_record
from audit.record.anonymous import anonymous as without_names
from audit.record.provenance import Provenance, without_examples
from evenface.errors import InputError, as_input_errors
from evenface.readers.policy_layers import Groups, PolicySource, from_flags, read_policy
from evenface.readers.table import TableSource
from evenface.readers.video_set import read_video_set
from evenface.steps.footage import footage_of
from evenface.steps.rendering import render_datasheet_files, write_documents
from evenface.workflows.check import load_run
from evenface.workflows.plan import unscored_set
from evenface.workflows.score import PathLike
from evenface.workspace import layout
from evenface.workspace.config import read_config
from evenface.workspace.document_folder import DocumentFolder
from evenface.workspace.statements_file import offer_statements, read_statements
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
    """Render a run's documents again from its record, and return the report's path.

    `anonymous` ones go into a folder of that name, apart from the record and its rows.
    `faces` adds thumbnails of the people behind each gap, from `videos` or the run's workspace.
    """
    if faces and anonymous:
        raise InputError("A report with faces is not anonymous. Ask for one or the other.")
    opened = load_run(run)
    thumbnails = _thumbnails(opened, videos) if faces else {}
    folder = (
        Path(out) if out is not None else opened.folder / layout.ANONYMOUS if anonymous else None
    )
    return write_documents(opened, folder, anonymous=anonymous, faces=thumbnails)


@as_input_errors()
def datasheet(
    videos: PathLike = ".",
    *,
    out: PathLike = ".",
    groups: Groups = (),
    numeric: str | Iterable[str] = (),
    labels: TableSource | None = None,
    policy: PolicySource | None = None,
    columns: Mapping[str, str] | None = None,
    anonymous: bool = False,
) -> Path:
    """Write the datasheet of a workspace or a video set before any scoring, and return its path."""
    folder = DocumentFolder(Path(out), run=None, inputs=[videos, labels, policy])
    if layout.REPORT in folder.present():
        raise InputError(f"{out} holds a report, with its own datasheet. Choose another --out.")
    folder.require_replaceable([layout.DATASHEET, layout.CROISSANT])
    found = unscored_set(videos, labels, columns, read_policy(policy), from_flags(groups, numeric))
    space, reader = found.workspace, found.reader
    home = space.folder if space else Path(out)
    provenance = Provenance(
        title=space.config.title
        if space
        else Path(videos).resolve().stem
        if not anonymous
        else "Video set",
        about=space.config.about if space else "",
        inputs=reader.inputs,
        notices=reader.notices,
        notices_without_examples=without_examples(reader.notices),
        dataset=reader.dataset,
        footage=footage_of(found.video_set, home),
    )
    record = make_record(found.data, found.policy, provenance)
    statements = read_statements(home / layout.STATEMENTS)
    offer_statements(home / layout.STATEMENTS, record)
    shown = without_names(record) if anonymous else record
    folder.replace(render_datasheet_files(DocumentContext(shown, "", statements)))
    return Path(out, layout.DATASHEET)


def _thumbnails(run: Run, videos: PathLike | None) -> dict[str, str]:
    from labeling.media import thumbnail  # Loads torch.
    from labeling.subjects import subjects_of

    if videos is None:
        if (folder := layout.workspace_of(run.folder)) is None:
            raise InputError("Faces come from the videos. Say where they are with --videos.")
        videos = folder / read_config(folder)[0].videos
    root = read_video_set(videos).root
    drivers = (each for detector in run.record.detectors for each in detector.explanations.drivers)
    # Without ids, the statistics call a person by their clip.
    wanted = {
        each.person.removeprefix("clip "): each.person for gap in drivers for each in gap.people
    }
    found = {
        wanted[subject.person]: thumbnail([root / video for video in subject.videos])
        for subject in subjects_of(run.data())
        if subject.person in wanted
    }
    return {person: url for person, url in found.items() if url}
