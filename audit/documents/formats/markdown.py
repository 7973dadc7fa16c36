"""A document as Markdown, in which every character of the text is escaped as needed."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from urllib.parse import quote

from audit.documents.blocks import (
    Answer,
    Beside,
    Block,
    Document,
    Forest,
    Items,
    Paragraph,
    Picture,
    Pictures,
    Section,
)
from audit.documents.text.formatting import join_sentences
from audit.documents.text.tables import Cell, TextTable

Paths = dict[Picture, str]


def render_markdown(document: Document, pictures: Paths | None = None) -> str:
    """Render a document. `pictures` says where each of its figures is saved."""
    parts = [
        f"> **{_escape(document.banner)}**" if document.banner else "",
        f"# {_escape(document.title)}",
        _escape(document.standing),
        _escape(document.byline),
        *_format_blocks(document.prepare("paper").blocks, 2, pictures or {}),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _format_blocks(blocks: Iterable[Block], level: int, pictures: Paths) -> Iterator[str]:
    for block in blocks:
        match block:
            case Section():
                yield f"{'#' * level} {_escape(block.title)}" if block.title else ""
                yield from _format_blocks(block.blocks, level + bool(block.title), pictures)
            case Answer():
                yield f"**{_escape(join_sentences(block.headline, block.choice))}**"
                yield from map(_format_paragraph, block.points)
            case Paragraph():
                yield _format_paragraph(block)
            case Items():
                mark = "1." if block.numbered else "-"
                yield "\n".join(f"{mark} {_format_paragraph(item)}" for item in block.items)
            case TextTable() | Forest():
                yield _format_table(block.as_table() if isinstance(block, Forest) else block)
            case Beside():
                yield from _format_blocks([block.block, Pictures([block.picture])], level, pictures)
            case Pictures():
                for each in block.pictures:
                    yield f"![{_escape(each.description)}]({quote(pictures[each])})"


def _format_paragraph(paragraph: Paragraph) -> str:
    text = _escape(paragraph.text)
    lead = f"**{_escape(paragraph.lead)}**" if paragraph.lead else ""
    words = join_sentences(lead, f"*{text}*" if paragraph.style == "blank" else text)
    return f"> {words}" if paragraph.style == "aside" else words


def _format_table(table: TextTable) -> str:
    rule = "|" + "---|" * len(table.headers)
    return "\n".join([_format_row(table.headers), rule, *map(_format_row, table.rows)])


def _format_row(row: Sequence[str]) -> str:
    texts = (f"{cell} ({cell.small})" if cell.small else cell for cell in map(Cell.of, row))
    return f"| {' | '.join(map(_escape, texts))} |"


def _escape(text: str) -> str:
    text = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    text = re.sub(
        r"[\\`*\[\]<>|~$]|&(?=#?\w+;)|(?<!\w)_|_(?!\w)|^[#=]|^[-+](?=[-\s])", r"\\\g<0>", text
    )
    return re.sub(r"^(\d+)([.)] )", r"\1\\\2", text)
