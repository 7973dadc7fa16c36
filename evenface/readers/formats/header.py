"""What a table's columns are called, and finding the header among the first rows of a file."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from audit.inputs.data import MATCHING_COLUMNS, NO_VALUE

ALIASES = {
    "video": ("filename", "file", "path", "video_id", "video_name"),
    "person": ("person_id", "subject_id", "subject", "speaker_id", "speaker", "spk_id"),
    "source_video": ("original",),
}
"""Other names that a column is known by, used only where its own is absent."""

LIKELY_NAMES = {
    "video": (
        "files",
        "file_name",
        "image_path",
        "img_path",
        "video_path",
        "clip_name",
        "clip_id",
        "name",
        "audio_path",
        "audio_file_name",
        "utterance_id",
        "utt_id",
        "utterance",
    ),
    "label": ("correct_label", "labels", "is_fake"),
    "score": ("prob_class_1", "pred"),
}
"""What research code calls the columns. Taking one of these is a guess, and gets a notice."""

ID_COLUMNS = ("person", "face_id", "body_id", "source_video")
NAME_COLUMNS = frozenset(
    {"video", *ID_COLUMNS, *MATCHING_COLUMNS}
    | {"split", "augmentation", "detector", "status", "model_revision"}
)
"""These hold names, so they are text even where a typed table has numbers in them."""
OUR_COLUMNS = NAME_COLUMNS - {"augmentation"} | {"label", "score", "frame"}
"""These mean something to the readers, whatever is audited."""

USUAL_ATTRIBUTES = ("race", "ethnicity", "gender", "sex", "skin_tone", "age_band")

HEAD_OF_THRESHOLD = r"((decision|detection|score|model)_)?(thresh(old)?|cut_?off|operating_point)"
FILE_NAME = r".+\.(?:[A-Za-z]\w{1,3}|3gp)"
ROWS_ABOVE_HEADER = 30

_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?([eE][+-]?\d+)?%?")

Rows = Sequence[Sequence[str]]


def normalise_column_name(text: str) -> str:
    """Normalise a header, flag or setting that names a column: ` Face ID` is `face_id`."""
    return re.sub(r"[\s-]+", "_", unicodedata.normalize("NFKC", text).strip().lower())


@dataclass(frozen=True)
class Layout:
    """Where a table's values start among a file's rows, and what its columns are called."""

    start: int
    names: Sequence[str] | None
    """None if the file has no header line, and the user has given none that fits."""
    is_stated: bool = False
    """Whether the names are from `--header`."""


@dataclass(frozen=True)
class Header:
    """The columns by which a table is recognised in a file."""

    keys: Sequence[str]
    """The table has at least one of these columns. The first names its rows."""
    mapped: Mapping[str, str]
    value: str = "value"
    """The column for the values of a file that maps each name to one bare value."""
    stated: Rows = ()
    """The names for files without a header line. Each is for those with that many columns."""

    @property
    def key(self) -> str:
        return self.keys[0]

    def find_named(self, readings: Mapping[str, Rows]) -> dict[str, Layout]:
        """Find the header in each sheet, or under each delimiter, that has one of the best fit.

        It is the first row that fits, unless that is a one-word title above a wider one.
        """
        fits = {key: list(map(self._rate_fit, rows)) for key, rows in readings.items()}
        best = max((fit for of_rows in fits.values() for fit in of_rows), default=0)
        found = {}
        for key, rows in readings.items():
            fitting = [number for number, fit in enumerate(fits[key]) if fit == best > 0]
            wide = [number for number in fitting if _count_filled(rows[number]) > 1]
            if fitting:
                row = (wide or fitting)[0]
                found[key] = Layout(row + 1, rows[row])
        return found

    def find_by_shape(self, rows: Rows) -> Layout | None:
        """Find a table that names none of our columns, as the rows that are of one width."""
        if (width := find_usual_width(rows)) < 2:
            return None
        ends_empty = not any(row[-1].strip() for row in rows if len(row) == width)
        if stated := self.find_stated(width) or (ends_empty and self.find_stated(width - 1)):
            # Only a lone cell is a title here, since a row that is skipped may be a video.
            first = next(number for number, row in enumerate(rows) if _measure(row))
            return Layout(first + _are_headings(rows[first], rows[first + 1 :]), stated, True)
        first = next(number for number, row in enumerate(rows) if _measure(row) == width)
        if not _holds_values(rows[first]):
            return Layout(first + 1, rows[first])
        above = rows[first - 1] if first else ()
        # A column of row names has no heading.
        is_header = _measure(above) == width - 1 > 1 and not _holds_values(above)
        return Layout(first, above if is_header else None)

    def find_stated(self, width: int) -> Sequence[str] | None:
        return next((names for names in self.stated if len(names) == width), None)

    def has_key(self, cells: Iterable[str]) -> bool:
        return not self._names(self.key).isdisjoint(map(normalise_column_name, cells))

    def names_rows(self, cells: Iterable[str]) -> bool:
        """Tell whether any of these columns says whom or what a row is about."""
        keys = (key for key in self.keys if key in (self.key, "video"))
        return not self._names(*keys).isdisjoint(map(normalise_column_name, cells))

    def count_known(self, cells: Iterable[str]) -> int:
        """Count the columns among `cells` that a table of this kind would have."""
        named = set(map(normalise_column_name, cells))
        wanted = {*self.keys, *self.mapped, "label"}
        return sum(not self._names(column).isdisjoint(named) for column in wanted)

    def _rate_fit(self, cells: Sequence[str]) -> int:
        """Rate a row as the header: 0 if it is none, and 1 if it has only a likely name.

        A title such as `Files,48` has one too, so a row with one of our own names comes first.
        """
        named = self._names(*self.keys).intersection(map(normalise_column_name, cells))
        # In a file without a header, a column of the kind of medium may say `video`.
        if len(named) < 2 and self.find_stated(len(cells)) and _holds_values(cells):
            return 0
        likely = {name for key in self.keys for name in LIKELY_NAMES.get(key, ())}
        return 2 if named - (likely - set(self.mapped.values())) else int(bool(named))

    def _names(self, *columns: str) -> set[str]:
        names = set(columns)
        for ours in columns:
            names |= {self.mapped.get(ours, ours), *ALIASES.get(ours, ())}
            # A title above the table may say "Name".
            names |= set(LIKELY_NAMES.get(ours, ())) - {"name"}
        return names


def find_usual_width(rows: Rows) -> int:
    """Find how many cells most of these rows have, or 0 if there is no majority."""
    widths = Counter(_measure(row) for row in rows if _count_filled(row))
    width, count = max(widths.items(), key=lambda pair: pair[::-1], default=(0, 0))
    return width if 2 * count >= widths.total() else 0


def _measure(row: Sequence[str]) -> int:
    return len(row) if _count_filled(row) > 1 else 0


def _count_filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _holds_values(row: Sequence[str]) -> bool:
    """Tell whether a row has a number or a file name, as headings do not."""
    cells = (cell.strip() for cell in row)
    return any(_NUMBER.fullmatch(cell) or re.fullmatch(FILE_NAME, cell) for cell in cells)


def _are_headings(row: Sequence[str], below: Rows) -> bool:
    """Tell a header in other words from a first row that has no score."""
    is_short = len(row) < find_usual_width(below)
    has_gap = is_short or any(cell.strip().lower() in ("", *NO_VALUE) for cell in row)
    recurs = any(a == b for other in below for a, b in zip(row, other, strict=False))
    return any(map(_holds_values, below)) and not (_holds_values(row) or has_gap or recurs)
