"""What only a person can write: the content of `statements.toml`."""

from __future__ import annotations

from typing import Annotated

from pydantic import BeforeValidator, Field

from audit.model import Model
from audit.record.comparison import Comparison

UNANSWERED = "Not answered."
SHORT_HASH = 16


class SignOff(Model):
    name: str = ""
    date: Annotated[str, BeforeValidator(str)] = ""
    record: str = ""
    """The start of the SHA-256 of the `record.json` that was read."""

    def covers(self, sha256: str) -> bool:
        """Say whether this signs the record with that hash."""
        quoted = self.record.strip().lower()
        return bool(self.name) and len(quoted) >= SHORT_HASH and sha256.startswith(quoted)


class FindingResponse(Model):
    """What the auditor and counsel say of one finding."""

    auditor: str = ""
    counsel: str = ""


class Statements(Model):
    format: int = 1
    banner: str = ""
    sign_off: SignOff = SignOff()
    dataset: dict[str, str] = Field(default_factory=dict)
    models: dict[str, dict[str, str]] = Field(default_factory=dict)
    findings: dict[str, FindingResponse] = Field(default_factory=dict)


def make_finding_key(row: Comparison) -> str:
    """Name a finding alike in every run, so that a response outlasts a new audit."""
    return " / ".join(filter(None, (row.detector, *row.topic)))
