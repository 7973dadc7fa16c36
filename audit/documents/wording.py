"""Blocks made of Evenface's own sentences, put into the nouns of what was audited."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

from audit.documents.blocks import Items, Paragraph
from audit.documents.statements import UNANSWERED
from audit.documents.text.formatting import join_sentences
from audit.documents.text.tables import TextTable
from audit.nouns import Nouns

PRINTED_ROWS = 40
FOLDED_ROWS = 200


@dataclass(frozen=True)
class Wording:
    """No text that is given here may hold a user's own, except the rows of a table."""

    nouns: Nouns

    def paragraph(self, *sentences: str, lead: str = "") -> Paragraph:
        return Paragraph(self.nouns.adapt(join_sentences(*sentences)), self.nouns.adapt(lead))

    def caption(self, *sentences: str) -> Paragraph:
        return replace(self.paragraph(*sentences), style="caption")

    def note(self, *sentences: str) -> Paragraph:
        return replace(self.paragraph(*sentences), style="note")

    def items(self, texts: Iterable[str]) -> Items:
        return Items.of(map(self.nouns.adapt, texts))

    def table(self, table: TextTable, most: int = PRINTED_ROWS) -> TextTable:
        return replace(table, headers=list(map(self.nouns.adapt, table.headers))).limit_rows(most)


def quote_statement(question: str, answer: str | None) -> Paragraph:
    """Show what a person wrote in answer to a question, or that nobody did."""
    if answer and answer.strip():
        return Paragraph(answer, question, style="statement")
    return Paragraph(UNANSWERED, question, style="blank")
