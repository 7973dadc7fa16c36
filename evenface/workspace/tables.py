"""Writing tables as CSV that a spreadsheet can safely open."""

from __future__ import annotations

import pandas as pd


def as_csv(table: pd.DataFrame) -> bytes:
    booleans = {
        name: table[name].map({True: "true", False: "false"})
        for name in table.select_dtypes("bool").columns
    }
    return table.assign(**booleans).to_csv(index=False, lineterminator="\n").encode()


def without_formulas(table: pd.DataFrame) -> pd.DataFrame:
    """Spreadsheets run text that starts like a formula. A leading apostrophe keeps it text."""
    guarded = {
        name: table[name].str.replace(r"^(?=[=@\t\r]|[+-](?![\d.]*$))", "'", regex=True)
        for name in table.columns
        if isinstance(table[name].dtype, pd.StringDtype)
    }
    return table.assign(**guarded)
