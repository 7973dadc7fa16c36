"""The user's statement that a set is all genuine, held against what its tables say."""

from __future__ import annotations

import pandas as pd

from audit.inputs.data import NO_VALUE
from audit.inputs.strata import ATTACK_COLUMNS
from audit.nouns import Nouns
from evenface.errors import InputError, join_some
from evenface.readers.formats import cells
from evenface.readers.formats.table import InputTable
from evenface.readers.sets.folders import find_folder_labels
from evenface.readers.sets.true_labels import read_class

_CONTRADICTS = "though --all-real says that nothing is fake"


def describe_all_real(nouns: Nouns) -> str:
    return f"Every {nouns.item} is real, as stated."


def take_all_for_real(table: InputTable, label: pd.Series[str]) -> pd.Series[str]:
    """Label every row as real, unless its label, its folder or its attack says otherwise."""
    table.reject(
        label == "fake",
        "label",
        f"means fake, {_CONTRADICTS}. Leave that out. If the column is the detector's answer, "
        f"pass --column decision={table.heading('label')}.",
    )
    filed = find_folder_labels(cells.normalise_paths(table.column("video")))
    problem = f"lies in a folder of fakes, {_CONTRADICTS}. Give each row its label."
    table.reject(label.isna() & (filed == "fake"), "video", problem)
    for column in ATTACK_COLUMNS:
        values = table.column(column)[label.isna()].dropna().unique()
        kinds = [v for v in values if v.lower() not in NO_VALUE and read_class(v) != "real"]
        # One name throughout, such as `A00`, may be a set's word for no attack.
        if len(kinds) > 1 or (kinds and len(values) > 1):
            raise InputError(
                f"{table.name} has {join_some(kinds)} under {table.heading(column)}, "
                f"{_CONTRADICTS}. Give each row its label. If those are no kinds of fake, pass "
                f"--ignore {table.heading(column)}."
            )
    return label.fillna("real")


def label_set_as_real(videos: pd.DataFrame) -> pd.DataFrame:
    """Label a set that no table describes, such as a bare folder."""
    if len(fakes := videos["video"][videos["label"] == "fake"]):
        raise InputError(f"{fakes.iloc[0]} is a fake in its set, {_CONTRADICTS}. Leave that out.")
    return videos.assign(label=videos["label"].fillna("real"))
