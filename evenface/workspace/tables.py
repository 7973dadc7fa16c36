"""Writing tables as CSV that a spreadsheet or a terminal can safely open."""

from __future__ import annotations

import pandas as pd

from audit.inputs.data import as_names
from audit.text import reveal_controls
from evenface.readers.formats.cells import map_distinct
from evenface.readers.formats.tidying import escape_formulas
from evenface.readers.scores.measurements import find_measurement_columns

_KEYS = ("video", "source_video", "face_id", "body_id", "person", "detector")
"""Tables are joined by these columns, so in a file that is read back their text must be exact."""


def as_csv(table: pd.DataFrame, *, is_read_back: bool = True) -> bytes:
    """Write a table as CSV. If it `is_read_back`, its ids and groups survive reading exactly."""
    quantities = {"score", *find_measurement_columns(table.columns).values()}
    columns = {}
    for name, column in table.items():
        if pd.api.types.is_bool_dtype(column):
            columns[name] = column.map({True: "true", False: "false"})
        elif pd.api.types.is_numeric_dtype(column):
            # A manifest's own column may hold groups, and the group 1 must not come back as 1.0.
            is_label = is_read_back and "video" in table and name not in quantities
            columns[name] = as_names(column) if is_label else column
        elif is_read_back and name in _KEYS:
            columns[name] = escape_formulas(column.astype("str"))
        else:
            columns[name] = escape_formulas(map_distinct(column.astype("str"), reveal_controls))
    header = escape_formulas(pd.Series(list(table.columns), dtype="str")).tolist()
    text = pd.DataFrame(columns).to_csv(index=False, header=header, lineterminator="\n")
    return text.encode()
