"""A video set's datasheet, before any detector has run."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path

from audit.documents.context import DocumentContext
from audit.engine import make_record
from audit.record.redaction import anonymise as without_names
from evenface.arguments import PathLike
from evenface.errors import InputError, as_input_errors
from evenface.people.unscored_set import read_unscored_set
from evenface.readers.description import describe_reading
from evenface.readers.formats.table import TableSource
from evenface.readers.settings import Groups, PolicySource, read_flags, read_policy
from evenface.scoring.footage import describe_footage
from evenface.workspace import layout
from evenface.workspace.document_folder import DocumentFolder
from evenface.workspace.statements_file import offer_statements, read_statements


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
    """Write the datasheet of a video set, before any detector has run.

    Parameters
    ----------
    videos : path
        A workspace, a known data set, a folder or a manifest.
    out : path
        The folder to write the datasheet, in each format, and `croissant.json` to.
    groups : str, list of str or mapping
        The categorical attributes, as in `["race=White", "gender"]` or `{"race": "White"}`. The
        default reference is the group with the most people.
    numeric : str or list of str
        The numeric attributes, such as `age`.
    labels : path or DataFrame, optional
        People's labels: `person`, and a column for each attribute.
    policy : path or mapping, optional
        A policy in TOML, or its keys. The other arguments override it.
    columns : mapping, optional
        Maps Evenface's name for a column to your name, as in `{"video": "clip"}`.
    anonymous : bool
        Leave out file names and person ids.

    Returns
    -------
    Path
        The datasheet in Markdown.

    Examples
    --------
    >>> evenface.datasheet("workspace", out="described").name
    'datasheet.md'
    """
    folder = DocumentFolder(Path(out), run=None, inputs=[videos, labels, policy])
    if layout.REPORT in folder.present():
        raise InputError(f"{out} holds a report, with its own datasheet. Choose another --out.")
    folder.require_replaceable(layout.DATASHEET_FILES)
    found = read_unscored_set(
        videos, labels, columns, read_policy(policy), read_flags(groups, numeric)
    )
    space = found.workspace
    home = space.folder if space else Path(out)
    if space:
        title = space.config.title
    else:
        title = found.data.nouns.adapt("Video set") if anonymous else Path(videos).resolve().stem
    about = space.config.about if space else ""
    footage = describe_footage(found.video_set, home)
    reading = describe_reading(found.reader, found.data, found.policy)
    provenance = found.reader.make_provenance(reading, title=title, about=about, footage=footage)
    record = make_record(found.data, found.policy, provenance)
    statements = read_statements(home / layout.STATEMENTS)
    offer_statements(home / layout.STATEMENTS, record)
    shown = without_names(record) if anonymous else record
    from evenface.publishing.documents import render_datasheet  # Loads Matplotlib.

    folder.replace(render_datasheet(DocumentContext(shown, "", statements)))
    return Path(out, layout.DATASHEET)
