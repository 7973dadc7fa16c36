"""A record together with the auditor's statements, from which every document is made."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from audit.documents.blocks import Block, Document
from audit.documents.statements import SHORT_HASH, FindingResponse, Statements, make_finding_key
from audit.documents.text.disparities import Disparity
from audit.documents.text.findings import Findings, find_all, order_by_rank
from audit.documents.text.formatting import join_with_and
from audit.documents.text.gap_lists import list_likely_gaps, list_possible_gaps, number_findings
from audit.documents.wording import Wording
from audit.record.comparison import Comparison
from audit.record.schema import DetectorRecord, Record


@dataclass(frozen=True, eq=False)
class DocumentContext:
    """All that a document is made from."""

    record: Record
    sha256: str = ""
    statements: Statements = field(default_factory=Statements)
    faces: Mapping[str, bytes] = field(default_factory=dict)
    """Thumbnails as JPEG by person, where the auditor has asked for them."""
    review: str = ""
    """The address of a finding's clips but for its number, if some page shows them."""
    unanswered: tuple[str, ...] = ()
    """What is blank in the statements, as in "27 of the datasheet’s questions"."""

    @property
    def short_hash(self) -> str:
        return self.sha256[:SHORT_HASH]

    @property
    def signed(self) -> bool:
        return self.statements.sign_off.covers(self.sha256)

    @property
    def standing(self) -> str:
        stated = self.statements.sign_off
        if self.signed:
            signed = f"Signed off by {stated.name}{f' on {stated.date}' if stated.date else ''}"
            blank = join_with_and(self.unanswered)
            return f"{signed}. No answer was given to {blank}." if blank else f"{signed}."
        if stated.name and stated.record:
            return f"Draft: not signed off. The sign-off by {stated.name} is for another record."
        return "Draft: not signed off."

    @cached_property
    def numbered(self) -> list[Disparity]:
        return number_findings(self.record, self.findings)

    @cached_property
    def likely(self) -> list[Disparity]:
        return list_likely_gaps(self.record, self.findings)

    @cached_property
    def possible(self) -> list[Disparity]:
        return list_possible_gaps(self.record, self.findings)

    @cached_property
    def findings(self) -> dict[str, Findings]:
        return find_all(self.record)

    @cached_property
    def words(self) -> Wording:
        return Wording(self.record.nouns)

    @cached_property
    def by_rank(self) -> list[DetectorRecord]:
        return order_by_rank(self.record)

    def make_document(self, title: str, blocks: Sequence[Block]) -> Document:
        record = self.record
        byline = f"Audit ID {record.audit_id}, of {record.created:%Y-%m-%d}."
        return Document(
            title, record.created, blocks, self.statements.banner, self.standing, byline
        )

    def response(self, row: Comparison) -> FindingResponse:
        return self.statements.findings.get(make_finding_key(row), FindingResponse())
