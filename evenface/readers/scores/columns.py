"""Which column of a score table holds each detector's answers, and in which rows."""

from __future__ import annotations

import re
import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import pandas as pd

from detectors.external.fakefinder_api import MODELS
from evenface.errors import InputError, join_some
from evenface.readers.formats import cells
from evenface.readers.formats.conventions import Conventions
from evenface.readers.formats.header import LIKELY_NAMES, OUR_COLUMNS
from evenface.readers.formats.limits import MOST_DETECTORS
from evenface.readers.formats.table import InputTable, adopt_likely_column

UNNAMED_DETECTOR = "detector"
DECISION_COLUMNS = ("decision", "prediction")


@dataclass(frozen=True, eq=False)
class ScoreColumn:
    """Where one detector's answers stand."""

    detector: str
    column: str
    rows: pd.Series[bool] | None = None
    """None for all of them."""
    fails_with_half: bool = False
    """Whether the file's format says that exactly 0.5 is no answer."""


def find_score_columns(
    table: InputTable, conventions: Conventions, *, has_truth: bool
) -> tuple[InputTable, list[ScoreColumn]]:
    """Find the answers: in a column for each detector, or in `score` with one for the detector."""
    if conventions.score_column:
        return table, _list_stated_columns(table, conventions)
    if "score" not in table and (models := [model for model in MODELS if model in table]):
        return table, _list_fakefinder_columns(table, models)
    table = _adopt_score_column(table, has_truth=has_truth)
    if "score" not in table:
        table.require("score", otherwise=_suggest_score_columns(table))
    names = _read_detectors(table)
    if len(names.cat.categories) == 1:
        return table, [ScoreColumn(names.iloc[0], "score")]
    return table, [ScoreColumn(name, "score", names == name) for name in names.cat.categories]


def find_owners(table: InputTable, columns: Sequence[ScoreColumn]) -> dict[str, str]:
    """Map columns such as `acme_error` to the detector whose column alone has such a word."""
    words = {each.detector: split_heading(table.heading(each.column)) for each in columns}
    counts = Counter(word for own in words.values() for word in own)
    owners = {}
    for name in table.rows.columns:
        telling = {word for word in split_heading(table.heading(name)) if counts[word] == 1}
        if len(named := [d for d, own in words.items() if telling & own]) == 1 < len(columns):
            owners[name] = named[0]
    return owners


def split_heading(heading: str) -> set[str]:
    return set(re.split(r"[_.]+", heading))


def is_submission(table: InputTable) -> bool:
    """Recognise Kaggle's layout: just `video` and `label`, where the label is the prediction."""
    return set(table.rows.columns) == {"video", "label"}


def _list_stated_columns(table: InputTable, conventions: Conventions) -> list[ScoreColumn]:
    if "detector" in table:
        raise InputError(
            f"{table.name} names its detectors in a column, so it has no column for each. Name its "
            "scores with --column score=NAME, or pass --ignore detector."
        )
    found = {}
    for name in conventions.score_column:
        if (column := table.find_column(name)) is None:
            raise InputError(
                f"{table.name} has no column {name!r} of scores; it has "
                f"{join_some(table.headings)}. Correct --score-column, and give it once for each."
            )
        found[column] = ScoreColumn(" ".join(name.split()), column)
    table.limit_distinct(pd.Series(list(found)), "detector", MOST_DETECTORS)
    return list(found.values())


def _list_fakefinder_columns(table: InputTable, models: list[str]) -> list[ScoreColumn]:
    """FakeFinder may give each detector rows of its own, with the other detectors' cells empty."""
    found = []
    video = table.column("video")
    for model in models:
        given = table.rows[model].notna()
        is_unanswered = ~video.isin(video[given]) & ~video.duplicated()
        found.append(ScoreColumn(model, model, given | is_unanswered, fails_with_half=True))
    table.notices.append(
        f"The columns {', '.join(models)} are read as FakeFinder's scores, and no others. "
        "For others, pass --score-column."
    )
    return found


def _adopt_score_column(table: InputTable, *, has_truth: bool) -> InputTable:
    if "score" in table:
        return table
    candidates = ("label",) if has_truth and is_submission(table) else DECISION_COLUMNS
    for column in candidates:
        if column in table:
            table.notices.append(f"The column {column} is read as the detector's answer.")
            if likely := [name for name in LIKELY_NAMES["score"] if name in table]:
                table.notices.append(
                    f"To audit {likely[0]} instead, pass --column score={likely[0]}."
                )
            return table.renamed(column, "score")
    return adopt_likely_column(table, "score")


def _suggest_score_columns(table: InputTable) -> str:
    others = (name for name in table.rows.columns if name not in OUR_COLUMNS)
    tops = {name: cells.parse_numbers(table.rows[name].head(100)).dropna() for name in others}
    fractional = [name for name, numbers in tops.items() if (numbers % 1 != 0).any()]
    if len(fractional) < 2:
        return ""
    flags = " ".join(f"--score-column {shlex.quote(name)}" for name in fractional[:8])
    return f" If each detector has a column, name those, as in {flags}."


def _read_detectors(table: InputTable) -> pd.Series:
    """Read each row's detector. Names that differ only in case are different detectors."""
    if "detector" in table:
        table.reject(table.column("detector").isna(), "detector", "names no detector. Fill it in.")
    spelt = cells.map_distinct(table.column("detector"), lambda name: " ".join(name.split()))
    names = spelt.fillna(UNNAMED_DETECTOR).astype("category")
    table.limit_distinct(names, "detector", MOST_DETECTORS)
    video = table.column("video")
    for first, second in combinations(names.unique(), 2):
        alike = cells.normalise_text(first) == cells.normalise_text(second)
        if alike and not video[names == first].isin(video[names == second]).any():
            raise InputError(
                f"{table.name} has the detectors {first!r} and {second!r}, on different videos. If "
                "they are one, spell it one way. If they are two, name them more differently."
            )
    return names
