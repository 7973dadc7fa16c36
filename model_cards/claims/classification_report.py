"""The report that scikit-learn prints, which many cards paste as it is."""

from __future__ import annotations

import re
from collections.abc import Iterator

from detectors.external.hub_labels import meaning_of

_HEADER = re.compile(r"precision +recall +f1-score +support", re.IGNORECASE)
_ROW = re.compile(r" *(?P<name>\S.*?)(?P<figures>(?: +[01]\.\d+){1,3}) +\d+ *")
_COLUMNS = ("precision", "recall", "f1-score")
_AVERAGES = {("macro avg", "recall"): "balanced accuracy", ("weighted avg", "recall"): "accuracy"}


def starts_report(text: str) -> bool:
    return _HEADER.search(text) is not None


def split_report(text: str) -> tuple[list[tuple[str, str]], str]:
    """Give each figure of a report as a phrase and as it is to be quoted, and the other text."""
    lines = _HEADER.sub("", text).expandtabs().split("\n")
    rows = [_ROW.fullmatch(line) for line in lines]
    figures = [figure for row in rows if row for figure in _figures(row["name"], row["figures"])]
    return figures, "\n".join(line for line, row in zip(lines, rows, strict=True) if not row)


def _figures(name: str, cells: str) -> Iterator[tuple[str, str]]:
    values = cells.split()
    if len(values) < len(_COLUMNS):
        yield f"{name} {values[-1]}", f"{name}: {values[-1]}"
        return
    for column, value in zip(_COLUMNS, values, strict=True):
        if name.endswith(" avg"):
            # The others are averages of figures that have rows of their own.
            if measure := _AVERAGES.get((name, column)):
                yield f"{measure} {value}", f"{name}, {column}: {value}"
        else:
            # A class called 0 or 1 may be either, and stays unread.
            whose = meaning_of(name) or f"unnamed class {name}"
            yield f"{column} on {whose} videos {value}", f"{name}, {column}: {value}"
