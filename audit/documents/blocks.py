"""The typed blocks that every document is made of, whichever format it is rendered in.

All text in them is plain. A renderer never reads it as markup, so users' text stays text.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

from audit.documents.text.tables import Cell, TextTable
from audit.record.comparison import Verdict
from audit.text import plural

PlotKind = Literal[
    "rates",
    "finding",
    "ranking",
    "scores",
    "roc",
    "det",
    "thresholds",
    "remedies",
    "trend",
    "history",
]
Output = Literal["screen", "paper"]


@dataclass(frozen=True)
class Link:
    target: str
    """A section's anchor after a `#`, or the address of a page beside the document."""
    text: str
    on_paper: bool = True


@dataclass(frozen=True)
class Paragraph:
    text: str
    lead: str = ""
    """The first words, in bold."""
    links: tuple[Link, ...] = ()
    style: Literal["plain", "caption", "note", "aside", "statement", "blank"] = "plain"
    """A caption stays with the next block. A blank stands for a statement that nobody has made."""


@dataclass(frozen=True)
class Items:
    items: Sequence[Paragraph]
    numbered: bool = False

    @classmethod
    def of(cls, texts: Iterable[str], *, numbered: bool = False) -> Items:
        return cls([Paragraph(text) for text in texts], numbered)


@dataclass(frozen=True)
class Picture:
    """A figure of the record, which is drawn only once a renderer asks for it."""

    plot: PlotKind
    description: str
    detector: str | None = None
    attribute: str | None = None
    finding: int = 1


@dataclass(frozen=True)
class Pictures:
    """Figures that stand side by side where there is room."""

    pictures: Sequence[Picture]


@dataclass(frozen=True)
class Beside:
    block: Paragraph | TextTable
    picture: Picture


@dataclass(frozen=True)
class Faces:
    """JPEGs by person. Word and Markdown leave them out, since `purge` does not search those."""

    thumbnails: Sequence[tuple[str, bytes]]


@dataclass(frozen=True)
class ForestLine:
    name: str
    figure: str
    verdict: Cell
    band: tuple[float, float]
    interval: tuple[float, float]
    estimate: float
    """These three are positions across the plot, in percent."""


@dataclass(frozen=True)
class Forest:
    """Ratios with their intervals, against the band that the policy allows."""

    ticks: Sequence[tuple[float, str]]
    panels: Sequence[tuple[str, Sequence[ForestLine]]]

    def as_table(self) -> TextTable:
        rows = [
            [heading, line.name, line.figure, line.verdict]
            for heading, lines in self.panels
            for line in lines
        ]
        return TextTable(["Measure", "Group", "Ratio (interval)", "Verdict"], rows)


@dataclass(frozen=True)
class Answer:
    """What a document opens with."""

    outcome: Verdict
    headline: str
    points: Sequence[Paragraph] = ()
    choice: str = ""


@dataclass(frozen=True)
class Contents:
    links: Sequence[Link]


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]
    anchor: str = ""
    style: Literal["plain", "summary", "card", "folded", "unfolded"] = "plain"
    """On paper, a summary has pages of its own, and what is folded is left out."""
    only_on: Output | None = None


Block = (
    Paragraph | Items | TextTable | Pictures | Beside | Faces | Forest | Answer | Contents | Section
)


@dataclass(frozen=True)
class Document:
    title: str
    created: datetime
    blocks: Sequence[Block]
    banner: str = ""
    standing: str = ""
    """Whether it is signed off."""
    byline: str = ""

    def prepare(self, output: Output) -> Document:
        """Leave out what is empty or not for this output, and the links that then lead nowhere."""
        blocks = list(_select(self.blocks, output))
        sections = (block for block in walk(blocks) if isinstance(block, Section))
        anchors = {f"#{section.anchor}" for section in sections}
        return replace(self, blocks=[_relink(block, anchors, output) for block in blocks])


def walk(blocks: Iterable[Block]) -> Iterator[Block]:
    for block in blocks:
        yield block
        if isinstance(block, Section):
            yield from walk(block.blocks)
        elif isinstance(block, Beside):
            yield block.block


def _select(blocks: Iterable[Block], output: Output) -> Iterator[Block]:
    for block in blocks:
        match block:
            case Section(style="folded") | Contents() if output == "paper":
                pass
            case Section():
                kept = list(_select(block.blocks, output))
                if kept and block.only_on in (None, output):
                    yield replace(block, blocks=kept)
            case TextTable(rows=[_, *_], left_out=left_out) if left_out:
                more = plural(left_out, "more row")
                yield block
                yield Paragraph(f"Left out: {more}. See {block.rest_in}.", style="note")
            case TextTable(rows=[]) | Items(items=[]) | Pictures(pictures=[]) | Forest(panels=[]):
                pass
            case Paragraph(text="", lead="") | Faces(thumbnails=[]):
                pass
            case _:
                yield block


def _relink(block: Block, anchors: set[str], output: Output) -> Block:
    def keep(links: Iterable[Link]) -> tuple[Link, ...]:
        return tuple(
            link
            for link in links
            if link.on_paper or output == "screen"
            if link.target in anchors or not link.target.startswith("#")
        )

    def mend(paragraph: Paragraph) -> Paragraph:
        return replace(paragraph, links=keep(paragraph.links))

    match block:
        case Paragraph():
            return mend(block)
        case Beside(block=Paragraph() as paragraph):
            return replace(block, block=mend(paragraph))
        case Answer():
            return replace(block, points=list(map(mend, block.points)))
        case Contents():
            return Contents(keep(block.links))
        case Section():
            return replace(block, blocks=[_relink(each, anchors, output) for each in block.blocks])
    return block
