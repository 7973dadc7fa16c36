"""Tables of people's labels."""

from __future__ import annotations

from collections.abc import Iterable

import pandas as pd

from audit.inputs.data import UNKNOWN
from evenface.errors import InputError
from evenface.readers.formats import cells
from evenface.readers.formats.conventions import Conventions
from evenface.readers.formats.table import Excerpt, InputTable, TableSource, read_table


def read_people(
    source: TableSource | Excerpt, conventions: Conventions | None = None
) -> InputTable:
    """Read a table of people, keyed by `person`, or else by `video`."""
    return read_table(source, "people", ("person", "video"), conventions)


def read_labels(table: InputTable, key: str, audited: set[str]) -> pd.DataFrame:
    """Make one row of labels for each value of the column `key`.

    A key may recur, as in a table with a row for each photograph. A column on which its rows
    disagree is left out, or refused if it is `audited`.
    """
    table.reject(table.column(key).isna(), key, f"names no {key}. Fill it or drop the row.")
    keys = cells.normalise_paths(table.column(key)) if key == "video" else table.column(key)
    others = [name for name in table.rows.columns if name not in ("person", "video")]
    values = pd.DataFrame(
        {name: cells.unify_spellings(table.rows[name]) for name in others}, keys.index
    )
    values = values.mask(values.isin([UNKNOWN]))
    first = values.groupby(keys).transform("first")
    for name in others:
        torn = values[name].notna() & (values[name] != first[name])
        if name in audited:
            table.reject(torn, name, f"conflicts with an earlier row for the same {key}. Keep one.")
        elif torn.any():
            first = first.drop(columns=name)
    rows = pd.concat([keys.rename(key), first], axis=1)
    return rows.drop_duplicates(key).sort_values(key, ignore_index=True)


def check_join(
    table: InputTable, listed: pd.Series[str], appearing: set[str], others: Iterable[str] = ()
) -> None:
    """Count the people on either side that the other lacks, and stop if the ids look mangled.

    `others` have their labels from another table.
    """
    unlabelled = appearing - set(listed)
    absent = set(listed) - appearing
    loosely = {_normalise_id(person): person for person in absent}
    for person in sorted(unlabelled):
        if twin := loosely.get(_normalise_id(person)):
            raise InputError(
                f"{table.name} has the person {twin!r}, and the videos have {person!r}. Ids are "
                "text and must match exactly. If a spreadsheet has stripped leading zeros or "
                "changed the ids, format the column as text and save it again."
            )
    if unlabelled == appearing:
        raise InputError(
            f"No person in {table.name} appears in the videos: it has ids like {listed.iloc[0]!r}, "
            f"and they have {min(appearing)!r}. The videos need a face_id, body_id or person "
            "column with the same ids."
        )
    nouns = table.nouns
    name = f"the table of {nouns.adapt(table.origin.role)}"
    if unlabelled := unlabelled - set(others):
        have = "has" if len(unlabelled) == 1 else "have"
        table.notices.append(
            f"{len(unlabelled):,} of {len(appearing):,} {nouns.people} {have} no row in {name}."
        )
    if absent:
        appear = "appears" if len(absent) == 1 else "appear"
        table.notices.append(
            f"{nouns.count_people(len(absent))} in {name} {appear} in no {nouns.item}."
        )


def _normalise_id(person: str) -> str:
    """Normalise an id as a spreadsheet, or a file of mixed encodings, might have changed it."""
    return cells.repair_encoding(person).casefold().removesuffix(".0").lstrip("0") or "0"
