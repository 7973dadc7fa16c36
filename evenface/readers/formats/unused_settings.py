"""Refusing a stated reading that has no effect, since the user would believe that it had."""

from __future__ import annotations

import difflib
from collections.abc import Collection, Iterator, Sequence

from audit.inputs.data import ROLES
from audit.inputs.strata import SITE_COLUMNS, VIDEO_KIND_COLUMNS
from detectors.measurements.catalogue import MEASUREMENTS
from evenface.errors import InputError
from evenface.readers.doubts import Doubt
from evenface.readers.formats.conventions import Conventions
from evenface.readers.formats.header import ALIASES, OUR_COLUMNS, USUAL_ATTRIBUTES
from evenface.readers.formats.table import InputTable

_KNOWN = (
    *(*OUR_COLUMNS, *VIDEO_KIND_COLUMNS, *SITE_COLUMNS, *MEASUREMENTS, *USUAL_ATTRIBUTES),
    *(alias for aliases in ALIASES.values() for alias in aliases),
    *("prediction", "decision", "folder", "faces", "detail", "annotator", "attribute", "value"),
    *("age", "weight", "sampling_rate", "date"),
)


def check_flags_were_used(conventions: Conventions, tables: Sequence[InputTable]) -> None:
    """Refuse a column or a header that no table has.

    A misspelt name would leave another column standing in for the one that was meant.
    """
    renamed = {theirs for table in tables for theirs in table.original_names.values()}
    for ours, theirs in conventions.columns.items():
        if theirs not in renamed:
            raise InputError(f"No table has the column {theirs!r}, given for {ours}. Correct it.")
    for ignored in conventions.ignore:
        if not any(ignored in table.headings for table in tables):
            raise InputError(f"No table has the column {ignored!r}, to be ignored. Correct it.")
    if len(conventions.header) > sum(table.has_stated_header for table in tables):
        raise InputError(
            "--header is for a file that has no header line and just that many columns, and one "
            "that was given fits no such file. To read a column by another name, use --column."
        )


def question_column_names(conventions: Conventions, named: Collection[str] = ()) -> Iterator[Doubt]:
    """Find the mappings to a name that means nothing. `named` are the attributes and strata."""
    for ours, theirs in conventions.columns.items():
        bare = next((ours.removeprefix(f"{r}_") for r in ROLES if ours.startswith(f"{r}_")), ours)
        if {ours, bare} & {*_KNOWN, *named}:
            continue
        if close := difflib.get_close_matches(ours, [*_KNOWN, *named], n=1):
            advice = f"Did you mean {close[0]}?"
        else:
            advice = (
                "Its own name comes first, as in score=p_fake: video, label, score, person and the "
                "like, or an attribute that is audited."
            )
        yield Doubt(
            f"The column {theirs} is mapped to {ours!r}, and Evenface has no use for that name. "
            f"{advice}"
        )
