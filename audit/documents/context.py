"""A record together with the auditor's statements, from which every document is made."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from audit.documents.statements import FindingResponse, Statements, make_finding_key
from audit.documents.text.disparities import Disparity, number_findings
from audit.documents.text.findings import Findings
from audit.record.comparison import Comparison
from audit.record.schema import Record

SHORT_HASH = 16


@dataclass(frozen=True, eq=False)
class DocumentContext:
    """All that a document is made from."""

    record: Record
    sha256: str = ""
    statements: Statements = field(default_factory=Statements)
    faces: Mapping[str, str] = field(default_factory=dict)
    """Data URLs by person, where the auditor has asked for them."""
    review: str = ""
    """The address of the page of errors, if there is one beside the report."""

    @property
    def short_hash(self) -> str:
        return self.sha256[:SHORT_HASH]

    @property
    def signed(self) -> bool:
        stated = self.statements.sign_off
        quoted = stated.record.strip().lower()
        return bool(stated.name) and len(quoted) >= SHORT_HASH and self.sha256.startswith(quoted)

    @property
    def standing(self) -> str:
        stated = self.statements.sign_off
        if self.signed:
            return f"Signed off by {stated.name}{f' on {stated.date}' if stated.date else ''}."
        if stated.name and stated.record:
            return (
                f"Draft: the sign-off by {stated.name} has lapsed, since it is for another record."
            )
        return "Draft: not signed off."

    @cached_property
    def numbered(self) -> list[Disparity]:
        return number_findings(self.record)

    @cached_property
    def findings(self) -> dict[str, Findings]:
        return {d.name: Findings.in_record(self.record, d) for d in self.record.detectors}

    def response(self, row: Comparison) -> FindingResponse:
        return self.statements.findings.get(make_finding_key(row), FindingResponse())
