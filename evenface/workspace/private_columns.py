"""Keeping names, addresses and the like out of a run, which is handed to reviewers.

A run keeps the other columns that its audit did not use, so that another policy can be tried.
"""

from __future__ import annotations

from dataclasses import replace

import pandas as pd

from audit.inputs.data import AuditData
from audit.record.reading import Reading
from evenface.readers.formats.cells import parse_numbers


def drop_private_columns(data: AuditData, reading: Reading | None) -> AuditData:
    """Drop the unused columns of text that single people out, and so could never form groups."""
    if reading is None or data.is_reduced:
        return data
    unused = {heading for table in reading.tables for heading in table.unused}
    unused -= {heading for table in reading.tables for heading in table.columns}

    def drop_from(table: pd.DataFrame, people: pd.Series[str]) -> pd.DataFrame:
        candidates = [name for name in table.columns if name in unused]
        return table.drop(columns=[n for n in candidates if _singles_out(table[n], people)])

    shown = data.videos["face_id"].fillna(data.videos["video"])
    return replace(
        data,
        videos=drop_from(data.videos, shown),
        people=drop_from(data.people, data.people["person"]),
    )


def _singles_out(column: pd.Series, people: pd.Series[str]) -> bool:
    """Tell whether most of a column is text that only one person has."""
    values = column.dropna()
    if not pd.api.types.is_string_dtype(values) or parse_numbers(values).notna().mean() > 0.5:
        return False
    sharers = people[values.index].groupby(values).transform("nunique")
    return bool((sharers == 1).mean() > 0.5)
