"""The tables that every kind of document lays out: tables of text, and the battery."""

from __future__ import annotations

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, replace
from typing import Self

from audit.documents.text.formatting import format_limits, format_percent, format_share
from audit.inputs.measures import MEASURES
from audit.record.comparison import Comparison
from audit.record.fields import Interval

PADDING = 3
NEVER_WRAPPED = 20
"""Both in letters."""


class Cell(str):
    """A cell's text, with what a richer document can add to it."""

    small: str
    """A second line, such as an interval."""
    tone: str
    """A verdict or one of the battery's colours, by which the cell is coloured."""
    link: str
    """The anchor that it leads to in the report."""

    def __new__(cls, text: str, small: str = "", *, tone: str = "", link: str = "") -> Self:
        cell = super().__new__(cls, text)
        cell.small = small
        cell.tone = tone
        cell.link = link
        return cell

    @classmethod
    def of(cls, text: str) -> Cell:
        return text if isinstance(text, Cell) else cls(text)


@dataclass(frozen=True)
class TextTable:
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    left_out: int = 0
    """How many more rows there are."""
    rest_in: str = "tables.xlsx and record.json"
    is_dense: bool = False
    """Whether it has so many columns of figures that it is set in smaller type."""

    def limit_rows(self, rows: int) -> TextTable:
        more = max(len(self.rows) - rows, 0)
        return replace(self, rows=self.rows[:rows], left_out=self.left_out + more)

    def split_lines(self, cell: str) -> list[str]:
        """Give a cell's lines on paper. Only a dense table has its small text beneath."""
        small = Cell.of(cell).small
        if not small:
            return [cell]
        return [cell, small] if self.is_dense else [f"{cell} ({small})"]

    def share_width(self, room: float) -> list[float]:
        """Share out a line of so many letters. Columns of a few words are squeezed last."""
        # A header can wrap between its words, so only its longest one counts. Bold type is wider.
        words = [max(header.split(), key=len, default="") + " " for header in self.headers]
        wanted = [
            max(len(line) for cell in column for line in self.split_lines(cell)) + PADDING
            for column in zip(words, *self.rows, strict=True)
        ]
        unwrapped = [max(w, len(h) + PADDING) for w, h in zip(wanted, self.headers, strict=True)]
        if sum(unwrapped) <= room:
            return list(map(float, unwrapped))
        narrow = sum(width for width in wanted if width <= NEVER_WRAPPED)
        wide = sum(wanted) - narrow
        squeeze = min(1, (room - narrow) / max(wide, 1))
        widths = [w if w <= NEVER_WRAPPED else max(w * squeeze, NEVER_WRAPPED) for w in wanted]
        return [width * min(1, room / sum(widths)) for width in widths]


def make_interval_cell(
    found: Interval, show: Callable[[float | None], str] = format_percent
) -> Cell:
    """Make a cell of a value, with its interval beneath."""
    limits = "" if found.low is None else f"{show(found.low)} to {show(found.high)}"
    return Cell(show(found.value), limits)


def make_share_cell(found: Interval) -> Cell:
    """Make a cell of a share to three digits, with its interval beneath."""
    return Cell(format_share(found.value), format_limits(found))


BATTERY_HEADINGS = {
    name: each.battery_heading for name, each in MEASURES.items() if each.battery_heading
}


@dataclass(frozen=True)
class Battery:
    """The conventional battery as IQT Labs laid it out, with groups down and measures across."""

    measures: list[str]
    lines: list[dict[str, Comparison]]
    """For each group and role, its comparisons by measure."""

    @classmethod
    def of(cls, rows: Sequence[Comparison], split: str, attributes: Container[str]) -> Battery:
        lines: dict[tuple[object, ...], dict[object, dict[str, Comparison]]] = {}
        for row in rows:
            is_wanted = row.split == split and row.attribute in attributes
            if is_wanted and row.measure in BATTERY_HEADINGS:
                roles = lines.setdefault((row.attribute, row.group, row.reference), {})
                roles.setdefault(row.role, {})[row.measure] = row
        flat = [line for roles in lines.values() for line in roles.values()]
        shown = {name for line in flat for name, row in line.items() if not row.is_moot}
        return cls([name for name in BATTERY_HEADINGS if name in shown], flat)


def find_t_test(row: Comparison) -> float | None:
    """Give the p-value of the conventional t-test, unless a side has too few people to test."""
    return None if row.low is None else row.p_per_video
