"""Rows that have a score, though another column says that the detector failed on them."""

from __future__ import annotations

import pandas as pd

from audit.inputs.data import as_names, holds_numbers
from evenface.errors import elide_middle
from evenface.readers.checks.evidence import Evidence
from evenface.readers.doubts import Doubt
from evenface.readers.formats import cells
from evenface.readers.formats.conventions import ANY_VALUE

MOST_NAMED = 5

_SAYS_FAILURE = (
    r"\werror:|exception\b|^error\b|\bfailed (?:to|with)\b|\btime[ d_]*out\b"
    r"|\bno[ _]faces?(?:\b|_)|face[ _]not[ _](?:found|detected)|^fail(?:ed|ure)$"
)
_MARKS_BY_HEADING = {
    r"((n|num|number_of|has)_)?faces?(_(count|found|detected))?|success": r"0(\.0)?|false|no|\[\]",
    r"(http|status|response|error)(_(status|code))+": r"[45]\d\d",
}
"""What says that there was no face or no reply, in a column with such a heading."""


def question_failures(evidence: Evidence) -> Doubt | None:
    if evidence.is_as_is("pile"):
        return None
    for heading, column in evidence.others.items():
        headed = (m for h, m in _MARKS_BY_HEADING.items() if evidence.is_headed(str(heading), h))
        pattern = next(headed, None)
        if pattern is None and holds_numbers(column):
            continue
        text = cells.blank_missing(as_names(column.drop_duplicates())).dropna()
        said = text.str.lower()
        marks = text[said.str.fullmatch(pattern) if pattern else said.str.contains(_SAYS_FAILURE)]
        if marks.empty:
            continue
        failed = as_names(column).isin(marks)
        # A check of liveness says `failed` of every video that it flags.
        if not failed.all() and not _is_decision(failed, evidence):
            values = [ANY_VALUE] if len(marks) == len(text) else list(marks[:MOST_NAMED])
            return _describe_failures(evidence, str(heading), as_names(column)[failed], values)
    return None


def _is_decision(failed: pd.Series[bool], evidence: Evidence) -> bool:
    return bool(evidence.score[failed].min() >= evidence.score[~failed].max())


def _describe_failures(
    evidence: Evidence, heading: str, marks: pd.Series[str], values: list[str]
) -> Doubt:
    return Doubt(
        f"{len(marks):,} of {evidence.subject} stand beside a sign of failure in the column "
        f"{heading}, such as {elide_middle(marks.iloc[0], 60)!r}. A failure that counts as a "
        "score makes errors that the detector never made.",
        [
            evidence.choose_failure("If they are no answers", heading, values),
            evidence.choose_as_is("pile", "If they are real scores"),
        ],
    )
