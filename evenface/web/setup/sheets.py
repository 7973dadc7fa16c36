"""A workspace's tables as the app shows them: their first rows, and what each column is read as."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import pandas as pd

from audit.documents.text.formatting import truncate
from audit.inputs.data import ROLES, as_names
from audit.inputs.policy import Policy
from audit.inputs.strata import ATTACK_COLUMNS
from audit.record.reading import Reading
from detectors.video.formats import is_sound, is_video
from evenface.errors import InputError
from evenface.readers.formats.conventions import Conventions
from evenface.readers.formats.first_rows import read_first_rows
from evenface.readers.formats.header import ALIASES, OUR_COLUMNS, normalise_column_name
from evenface.readers.formats.table import read_table
from evenface.readers.scores.columns import find_score_columns
from evenface.readers.sets.video_rows import find_label_column
from evenface.readers.sets.video_set import LISTINGS, MANIFEST
from evenface.workspace.config import Config

ROWS_SHOWN = 6
MOST_VALUES = 21

Kind = Literal["scores", "videos", "people"]

NOT_USED, GROUPS, NUMBER, SCORE, ANOTHER_SCORE = "", "groups", "number", "score", "another score"

_OF_ANY = {
    NOT_USED: "Not used",
    GROUPS: "Groups to compare",
    NUMBER: "Number to compare, such as age",
    "video": "Name of the clip",
    "person": "Id of the person",
}
_OF_CLIPS = _OF_ANY | {
    "label": "Truth: real or fake",
    "face_id": "Id of the face",
    "body_id": "Id of the body",
    "source_video": "Original of a fake",
    "method": "Kind of fake",
    "split": "Split: train or test",
}
USES: dict[Kind, dict[str, str]] = {
    "people": _OF_ANY,
    "videos": _OF_CLIPS,
    "scores": {NOT_USED: "Not used", SCORE: "Score", ANOTHER_SCORE: "Score of one more detector"}
    | _OF_CLIPS
    | {
        "detector": "Name of the detector",
        "prediction": "The detector's decision",
        "status": "Status of the answer",
        "frame": "Number of the frame",
        "date": "Date of the score",
        "sampling_rate": "Chance of being labelled",
        "weight": "Sampling weight",
    },
}
"""What a column can be read as, in each kind of table. Most keys are our names for columns."""

RESERVED = frozenset(
    {*OUR_COLUMNS, *ATTACK_COLUMNS, *USES["scores"], "decision"}.union(*ALIASES.values())
)
"""The names that an attribute cannot be given."""

_KEYS = {"scores": ("video", "score"), "videos": ("video",), "people": ("person", "video")}
_SAME_USE = {**dict.fromkeys(ATTACK_COLUMNS, "method"), "decision": "prediction"}


@dataclass(frozen=True, eq=False)
class Column:
    heading: str
    use: str
    cells: pd.Series[str]
    """Of a large table, only its start."""
    called: str = ""
    """The name that the settings give it, if they give one."""

    @property
    def name(self) -> str:
        return normalise_column_name(self.heading)

    @property
    def values(self) -> list[str]:
        """The first few of its distinct values."""
        return self.cells.dropna().drop_duplicates().head(MOST_VALUES).tolist()

    @property
    def attribute(self) -> str:
        """The attribute that it gives, if it is compared. `face_race` gives `race`."""
        name = self.called or self.name
        role, _, rest = name.partition("_")
        return rest if role in ROLES and rest else name


@dataclass(frozen=True, eq=False)
class Sheet:
    kind: Kind
    file: str
    columns: list[Column]
    rows: list[list[str]]

    @property
    def uses(self) -> dict[str, str]:
        return USES[self.kind]

    def find(self, *uses: str) -> list[Column]:
        return [column for column in self.columns if column.use in uses]

    def read_as(self, reading: Reading) -> Sheet:
        """Show the uses that a whole reading gave, in place of those that the headings suggest."""
        for table in reading.tables:
            if table.role == self.kind:
                uses = [table.columns.get(each.name, NOT_USED) for each in self.columns]
                columns = [
                    replace(each, use=_name_use(use, each.use))
                    for each, use in zip(self.columns, uses, strict=True)
                ]
                return replace(self, columns=columns)
        return self


def _name_use(use: str, by_heading: str) -> str:
    return by_heading if use == "strata" and by_heading else _SAME_USE.get(use, use)


def list_tables(folder: Path, config: Config) -> Iterator[tuple[Kind, Path]]:
    if config.scores:
        yield "scores", folder / config.scores
    if config.videos:
        videos = folder / config.videos
        listed = folder / config.manifest if config.manifest else videos / MANIFEST
        if config.manifest or listed.is_file():
            yield "videos", listed
        elif videos.is_file() and not (
            videos.name in LISTINGS or is_video(videos) or is_sound(videos)
        ):
            yield "videos", videos
    if config.people:
        yield "people", folder / config.people


def read_sheet(kind: Kind, path: Path, conventions: Conventions, policy: Policy) -> Sheet:
    """Read a table's start, even if the readers refuse it, since it then needs correcting."""
    keys = *_KEYS[kind], *map(normalise_column_name, conventions.score_column)
    frame = read_first_rows(path, kind, keys, conventions)
    frame = frame.loc[:, [str(name).strip() not in ("", "_") for name in frame.columns]]
    uses = _guess_uses(frame, kind, conventions)
    own_names = {
        theirs: ours for ours, theirs in conventions.columns.items() if ours not in RESERVED
    }
    columns = []
    for heading, cells in frame.items():
        called = own_names.get(normalise_column_name(str(heading)), "")
        column = Column(str(heading), NOT_USED, as_names(cells), called)
        use = uses.get(column.name, NOT_USED)
        if (
            stated := policy.attributes.get(column.attribute)
        ) and column.name not in conventions.ignore:
            use = GROUPS if stated.kind == "category" else NUMBER
        columns.append(replace(column, use=use))
    tops = (each.cells.head(ROWS_SHOWN).fillna("") for each in columns)
    rows = [[truncate(cell, 80) for cell in row] for row in zip(*tops, strict=True)]
    return Sheet(kind, path.name, columns, rows)


def _guess_uses(frame: pd.DataFrame, kind: Kind, conventions: Conventions) -> dict[str, str]:
    """Find what the readers would take each column for, by its heading."""
    scores: list[str] = []
    uses = {theirs: ours for ours, theirs in conventions.columns.items()}
    with suppress(InputError):
        table = read_table(frame, kind, _KEYS[kind], conventions, needs_key=False)
        if kind == "scores":
            with suppress(InputError):
                table, found = find_score_columns(table, conventions, has_truth=False)
                scores = [each.column for each in found]
        if kind != "people":
            table = find_label_column(table, scores)
        uses = {table.heading(name): name for name in table.rows.columns}
        uses |= {table.heading(name): SCORE for name in scores}
    known = {name: _SAME_USE.get(use, use) for name, use in uses.items()}
    # A bare `weight` is no sampling weight, and a heading may be `groups` or `number`.
    unstated = {"weight", GROUPS, NUMBER} - conventions.columns.keys()
    return {name: use for name, use in known.items() if use in USES[kind].keys() - unstated}
