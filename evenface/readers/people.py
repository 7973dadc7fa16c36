"""Tables of people's labels, and of the votes that those labels came from."""

from __future__ import annotations

import pandas as pd

from audit.data import UNKNOWN, VOTE_COLUMNS
from evenface.errors import InputError
from evenface.readers import cells
from evenface.readers.table import ColumnMap, Table, TableSource, column_name, read_table


def read_people(source: TableSource, columns: ColumnMap | None = None) -> Table:
    """Keyed by `person`, or else by `video`."""
    return read_table(source, "people", ("person", "video"), columns)


def labels_by(table: Table, key: str, audited: set[str]) -> pd.DataFrame:
    """One row for each `key`. A key may recur, with a photograph a row, say, if its rows agree.

    Columns that do not agree are left out, unless they are `audited`.
    """
    table.reject(table.column(key).isna(), key, f"names no {key}. Fill it or drop the row.")
    keys = cells.file_names(table.column(key)) if key == "video" else table.column(key)
    others = [name for name in table.rows.columns if name not in ("person", "video")]
    values = pd.DataFrame(
        {name: cells.categories(table.column(name)) for name in others}, keys.index
    )
    values = values.mask(values == UNKNOWN)
    first = values.groupby(keys).transform("first")
    for name in others:
        torn = values[name].notna() & (values[name] != first[name])
        if name in audited:
            table.reject(torn, name, f"conflicts with an earlier row for the same {key}. Keep one.")
        elif torn.any():
            first = first.drop(columns=name)
    rows = pd.concat([keys.rename(key), first], axis=1)
    return rows.drop_duplicates(key).sort_values(key, ignore_index=True)


def check_join(table: Table, listed: pd.Series[str], appearing: set[str]) -> None:
    """Count the people on either side that the other lacks, and stop if the ids look mangled."""
    unlabelled, absent = appearing - set(listed), set(listed) - appearing
    loosely = {_loose(person): person for person in absent}
    for person in sorted(unlabelled):
        if twin := loosely.get(_loose(person)):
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
    if unlabelled:
        table.notices.append(
            f"{len(unlabelled):,} of {len(appearing):,} people have no row in the table of people."
        )
    if absent:
        table.notices.append(f"{len(absent):,} people in the table of people appear in no video.")


def read_votes(source: TableSource) -> tuple[Table, pd.DataFrame]:
    table = read_table(source, "votes", ("annotator",))
    table.require(*VOTE_COLUMNS)
    for column in VOTE_COLUMNS:
        table.reject(table.column(column).isna(), column, "leaves the vote incomplete. Fill it in.")
    votes = table.rows[list(VOTE_COLUMNS)].assign(
        attribute=lambda v: v["attribute"].map(column_name)
    )
    twice = votes.duplicated(["person", "attribute", "annotator"])
    table.reject(twice, "annotator", "votes twice on this person and attribute. Keep one vote.")
    return table, votes.sort_values(list(VOTE_COLUMNS), ignore_index=True)


def with_majorities(people: pd.DataFrame, votes: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Fill in missing labels by majority, a tie being unknown. Votes are spelt as the labels."""
    labels, votes = people.set_index("person"), votes.copy()
    labels = labels.reindex(labels.index.union(pd.Index(votes["person"].unique())))
    for attribute in votes["attribute"].unique():
        cast = votes["attribute"] == attribute
        given = (
            labels[attribute] if attribute in labels else pd.Series(index=labels.index, dtype="str")
        )
        spelt = cells.categories(pd.concat([given, votes["value"][cast]], ignore_index=True))
        votes.loc[cast, "value"] = spelt.iloc[len(given) :].to_numpy()
        majority = votes[cast].groupby("person")["value"].agg(_majority)
        labels[attribute] = spelt.iloc[: len(given)].set_axis(labels.index).fillna(majority)
    return labels.rename_axis("person").reset_index().astype("str"), votes


def _majority(values: pd.Series[str]) -> str:
    commonest = values.mode()
    return str(commonest.iloc[0]) if len(commonest) == 1 else UNKNOWN


def _loose(person: str) -> str:
    return person.casefold().removesuffix(".0").lstrip("0") or "0"
