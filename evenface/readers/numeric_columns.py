"""Parsing the columns of text that a policy uses as numbers.

Only the policy can tell the quantity 1.10 from a group of that name, so a text file's other
columns stay as they were written.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from audit.errors import AuditError
from audit.inputs.data import ROLES, AuditData, as_names, holds_numbers
from audit.inputs.policy import Attribute, Policy
from audit.inputs.strata import list_strata_columns, read_strata_column
from audit.inputs.video_labels import find_label_columns, label_videos
from audit.rule import MOST_UNBANDED
from evenface.errors import InputError
from evenface.readers.formats import cells
from evenface.readers.formats.cells import mark_ambiguous_commas, mark_unknown, parse_numbers
from evenface.readers.formats.header import NAME_COLUMNS
from evenface.readers.formats.table import InputTable


def parse_numeric_attributes(
    data: AuditData, attributes: Mapping[str, Attribute], tables: Sequence[InputTable] = ()
) -> AuditData:
    """Parse the numeric attributes. An error names the row, if it is in one of `tables`."""
    for name, stated in attributes.items():
        if stated.kind != "number":
            continue
        columns = _list_columns(data, name)
        if not all(holds_numbers(each) and not np.isinf(each).any() for each in columns):
            _check_numbers(data, name, tables)
            data = _parse_label(data, name)
    return data


def parse_numeric_strata(data: AuditData, policy: Policy) -> AuditData:
    """Parse the columns of strata that have so many numbers that they are cut into bands."""
    for name in list_strata_columns(data, policy):
        if name in policy.attributes or all(map(holds_numbers, _list_columns(data, name))):
            continue
        distinct = read_strata_column(data, name, as_names)["face"].drop_duplicates()
        known = distinct[~mark_unknown(distinct)]
        if len(known) > MOST_UNBANDED and parse_numbers(known).notna().all():
            data = _parse_label(data, name)
    return data


def parse_stored_rows(data: AuditData, policy: Policy) -> AuditData:
    """Parse a run's rows for a policy, which may use other columns as numbers than the run did.

    Up to version 0.2, runs stored every label and measurement as text.
    """
    measured = {each.column: parse_numbers(data.videos[each.column]) for each in data.measurements}
    data = replace(data, videos=data.videos.assign(**measured))
    if len(data.votes):
        data = replace(data, votes=data.votes.assign(number=parse_numbers(data.votes["value"])))
    return parse_numeric_strata(parse_numeric_attributes(data, policy.attributes), policy)


def _list_columns(data: AuditData, name: str) -> list[pd.Series]:
    of_videos = [data.videos[column] for column in find_label_columns(data, name).values()]
    if data.measurement(name):
        of_videos = [data.videos[name]]
    return of_videos + ([data.people[name]] if name in data.people.columns[1:] else [])


def _parse_label(data: AuditData, name: str) -> AuditData:
    if name in NAME_COLUMNS:
        return data
    columns = find_label_columns(data, name)
    parsed = {column: parse_numbers(data.videos[column]) for column in columns.values()}
    people = data.people
    if name in people.columns[1:]:
        numbers = parse_numbers(people[name])
        # Unlike an empty cell, a stated "unknown" is not filled in from the videos' columns.
        unknown = people["person"][numbers.isna() & people[name].notna()]
        for role, column in columns.items():
            parsed[column] = parsed[column].mask(data.person(role).isin(unknown))
        people = people.assign(**{name: numbers})
    return replace(data, videos=data.videos.assign(**parsed), people=people)


def _check_numbers(data: AuditData, name: str, tables: Sequence[InputTable]) -> None:
    """Refuse a label that is no number. One that no video takes does not matter."""
    try:
        used = list(label_videos(data, name).values())
    except AuditError:  # A person has two values, as is right for a measurement of each video.
        used = [as_names(column) for column in _list_columns(data, name)]
    for labels in used:
        text = labels.dropna().drop_duplicates()
        if len(wrong := text[parse_numbers(text).isna() & ~mark_unknown(text)]):
            raise InputError(
                f"{_locate(wrong.iloc[0], name, tables)}{name!r} is to be a number, but has the "
                f"value {wrong.iloc[0]!r}. Leave unknown values empty, or audit it as a category "
                f"with --group {name}."
            )
        if len(unclear := text[mark_ambiguous_commas(text)]):
            raise InputError(
                f"{_locate(unclear.iloc[0], name, tables)}In {name!r}, the comma of "
                f"{unclear.iloc[0]!r} may mark thousands or decimals. Write it without the comma, "
                "or with a point."
            )


def _locate(value: str, name: str, tables: Sequence[InputTable]) -> str:
    """Start a message with the first cell that gives an attribute this value, if there is one."""
    for table in tables:
        for column in (name, *(f"{role}_{name}" for role in ROLES)):
            codes = cells.map_distinct(table.column(column), cells.normalise_code)
            found = codes == cells.normalise_code(value)
            if found.any():
                return f"{table.name}, row {found.idxmax()}, column {column}: "
    return ""
