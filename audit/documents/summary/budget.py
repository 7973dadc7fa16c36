"""How much a summary may show, and an estimate of the room that it takes."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass

from audit.documents.blocks import Answer, Beside, Block, Document, Items, Paragraph, Section
from audit.documents.text.formatting import join_sentences
from audit.documents.text.tables import PADDING, TextTable


@dataclass(frozen=True)
class SpaceBudget:
    """How many items of each kind a summary may show."""

    pictures: int
    sentences: int
    """The limit for each of further findings, likely gaps and cautions."""
    detectors: int
    steps: int


BUDGETS = (
    SpaceBudget(pictures=4, sentences=3, detectors=8, steps=8),
    SpaceBudget(pictures=3, sentences=3, detectors=8, steps=7),
    SpaceBudget(pictures=3, sentences=2, detectors=8, steps=7),
    SpaceBudget(pictures=2, sentences=2, detectors=8, steps=6),
    SpaceBudget(pictures=2, sentences=1, detectors=8, steps=6),
    SpaceBudget(pictures=2, sentences=0, detectors=8, steps=5),
    SpaceBudget(pictures=1, sentences=1, detectors=8, steps=5),
    SpaceBudget(pictures=1, sentences=0, detectors=6, steps=4),
    SpaceBudget(pictures=1, sentences=0, detectors=4, steps=4),
    SpaceBudget(pictures=1, sentences=0, detectors=3, steps=3),
    SpaceBudget(pictures=0, sentences=0, detectors=2, steps=3),
)
# Two A4 pages of Word's 9.5 pt Arial, less a margin for other fonts and for what moves to the next
# page.
LINES = 134
LINE = 118
LINE_IN_A_TABLE = 124
BESIDE_A_PICTURE = 68
PICTURE_LINES = 7


def fits_two_pages(document: Document) -> bool:
    """Estimate it, since Word cannot be asked to measure a text."""
    lines = 1.6 * _count_lines(document.title, LINE / 1.7)
    lines += sum(_count_lines(text, LINE) + 0.4 for text in (document.banner, document.standing))
    return lines + _estimate_heights(document.prepare("paper").blocks) <= LINES


def _estimate_heights(blocks: Iterable[Block]) -> float:
    return sum(map(_estimate_height, blocks))


def _estimate_height(block: Block) -> float:
    match block:
        case Section():
            return 2 * bool(block.title) + _estimate_heights(block.blocks)
        case Answer():
            headline = _count_lines(join_sentences(block.headline, block.choice), LINE / 1.4)
            return 1.3 * headline + 1 + _estimate_heights(block.points)
        case Items():
            return sum(_count_lines(item.text, LINE - 6) + 0.1 for item in block.items)
        case TextTable():
            return _estimate_table_height(block)
        case Beside(block=Paragraph() as text):
            words = join_sentences(text.lead, text.text)
            return max(_count_lines(words, BESIDE_A_PICTURE), PICTURE_LINES) + 0.6
        case Paragraph():
            size = 0.85 if block.style in ("note", "aside") else 1
            return size * _count_lines(join_sentences(block.lead, block.text), LINE / size) + 0.3
    return 0


def _estimate_table_height(table: TextTable) -> float:
    widths = table.share_width(LINE_IN_A_TABLE)
    lines = sum(
        max(
            sum(_count_lines(line, width - PADDING + 1) for line in table.split_lines(cell))
            for cell, width in zip(row, widths, strict=True)
        )
        for row in table.rows
    )
    return 0.85 * (lines + 2) + 0.25 * len(table.rows) + 0.6


def _count_lines(text: str, width: float) -> int:
    return math.ceil(len(text) / width)
