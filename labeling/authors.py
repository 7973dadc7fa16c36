"""Whose answer it is. An annotation keeps its first author, whatever the server says later."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import NamedTuple

import pandas as pd

from labeling.annotations import ANNOTATION_KEY, ANSWER_COLUMNS, DELETED, as_times
from labeling.subjects import code_of

Authors = Mapping[tuple[str, str], str]
"""By `ANNOTATION_KEY`."""

_NAMELESS = "None"
"""What the first release stored as the annotator once an account was deleted."""

_SAME_ANSWER = ["person", "attribute", "annotator", "answered", "value"]


class Account(NamedTuple):
    id: int
    email: str
    joined: str
    """Tells it from an account that had the same number on an earlier server."""


def first_authors(found: pd.DataFrame) -> Authors:
    """Name each annotation's author by its earliest answer that has one."""
    named = found[found["annotator"] != ""]
    order = as_times(named["answered"]).sort_values(kind="stable").index
    first = named.loc[order].drop_duplicates(ANNOTATION_KEY)
    return dict(zip(_keys(first), first["annotator"], strict=True))


def traced_authors(found: pd.DataFrame, stored: pd.DataFrame, present: Collection[str]) -> Authors:
    """Find the authors of deleted accounts' annotations among answers that were stored before.

    The first release did not store which annotation an answer came from, but it stored its time.
    That is the annotation's own time, or lies within its life if it has been corrected since.
    """
    orphans = found[found["annotator"] == ""].drop_duplicates(ANNOTATION_KEY)
    known = stored["annotator"].isin([*present, _NAMELESS]) | stored["annotator"].str.startswith(
        DELETED
    )
    gone = stored.loc[~known, ["person", "annotator", "answered"]].drop_duplicates()
    pairs = orphans.drop(columns="annotator").merge(gone, on="person", suffixes=("", "_then"))
    then, made, last = (as_times(pairs[name]) for name in ("answered_then", "created", "answered"))
    pairs = pairs.assign(distance=(then - made).where(then != last, pd.Timedelta(0)))
    authors: dict[tuple[str, str], str] = {}
    taken = set()
    for pair in pairs[(made <= then) & (then <= last)].sort_values("distance").to_dict("records"):
        key, voter = (pair["annotation"], pair["created"]), (pair["person"], pair["annotator"])
        if key not in authors and voter not in taken:
            authors[key] = pair["annotator"]
            taken.add(voter)
    return authors


def under_authors(found: pd.DataFrame, authors: Authors) -> pd.DataFrame:
    """Put answers under their annotations' authors, and leave out `ANNOTATION_KEY`.

    Nothing links the annotations of a deleted account that was never seen, so each is a voter.
    """
    names = [authors.get(key) or f"{DELETED} (annotation {key[0]})" for key in _keys(found)]
    author = pd.Series(names, found.index, dtype="str")
    named = found["annotator"]
    taken_over = (named != "") & (named != author) & (found["edited_by"] == "")
    editor = found["edited_by"].mask(taken_over, named)
    return found.assign(annotator=author, edited_by=editor)[list(ANSWER_COLUMNS)]


def together(*tables: pd.DataFrame) -> pd.DataFrame:
    """Join tables of answers, the earliest first, so that each answer is there once.

    The earliest copy is kept, since the server forgets an editor whose account is deleted.
    """
    answers = pd.concat(tables, ignore_index=True)
    # An answer is pulled under its task's code while its person is not in the set.
    ids = {code_of(person): person for person in answers["person"].unique()}
    answers["person"] = answers["person"].map(ids).fillna(answers["person"]).astype("str")
    answers = answers.drop_duplicates(_SAME_ANSWER)
    nameless = answers["annotator"] == _NAMELESS
    moments = pd.MultiIndex.from_frame(answers[["person", "answered"]])
    twice = nameless & moments.isin(moments[~nameless.to_numpy()])
    names = answers["annotator"].mask(nameless, f"{DELETED} (" + answers["answered"] + ")")
    return answers.assign(annotator=names)[~twice]


def _keys(found: pd.DataFrame) -> list[tuple[str, str]]:
    return list(zip(found["annotation"], found["created"], strict=True))
