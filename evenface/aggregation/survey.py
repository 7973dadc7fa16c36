"""The first passes over a log: the kinds of row that it has, its people, and its repeats."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from audit.inputs.data import NO_VALUE, UNKNOWN
from evenface.aggregation.columns import NOBODY, LogColumns
from evenface.aggregation.engine import NotInPlace
from evenface.readers.formats.cells import NO_LABEL_WORDS
from evenface.readers.formats.conventions import Conventions
from evenface.readers.formats.parquet import as_frame

MOST_KINDS = 20_000
MOST_REPEATS = 3
NO_FACE, NO_BODY, IS_SWAP, NO_WEIGHT, HAS_SOURCE = (1 << bit for bit in range(5))
"""Bits of a kind's `traits`."""
TOKENS = 2**40


def survey_kinds(columns: LogColumns) -> pd.DataFrame:
    """List the kinds of row, in an order that does not depend on the engine."""
    engine, alike = columns.table.engine, columns.list_kind_columns()
    ends = "".join(f", min({s}) AS low_{s}, max({s}) AS high_{s}" for s in columns.scores)
    listed = ", ".join(alike)
    people = engine.estimate_distinct("ids")
    grouped = (
        f"SELECT {listed}, count(*) AS videos, {people} AS people, "
        f"min(weight) AS lightest, max(weight) AS heaviest{ends} FROM log GROUP BY {listed}"
    )
    query = f"SELECT *, {engine.hash(*alike)} AS kind FROM ({grouped}) t LIMIT {MOST_KINDS + 1}"
    with engine.pass_over("Listing the kinds of row"):
        kinds = as_frame(engine.fetch_arrow(query))
    if len(kinds) > MOST_KINDS:
        most = max(alike, key=lambda column: kinds[column].astype("str").nunique())
        raise NotInPlace(
            f"over {MOST_KINDS:,} kinds of row, most of them for {_name_column(columns, most)}"
        )
    if not kinds["kind"].is_unique:
        raise NotInPlace("two kinds of row with one hash")
    order = kinds[alike].astype("str").sort_values(alike).index
    return kinds.loc[order].reset_index(drop=True)


def _name_column(columns: LogColumns, column: str) -> str:
    if column not in columns.table.columns:
        return "scores that are no plain numbers"
    return f"the values of {columns.table.headings[columns.table.columns.index(column)]}"


def survey_people(columns: LogColumns, kinds: pd.DataFrame) -> None:
    """Keep `seen`: the videos of each id, role and kind, and the ends of their scores."""
    ends = "".join(f", min({s}) AS low_{s}, max({s}) AS high_{s}" for s in columns.scores)
    engine = columns.table.engine
    is_unnamed = kinds["traits"] & (NO_FACE | NO_BODY) > 0
    engine.expect_groups(int(kinds["people"].mask(is_unnamed, kinds["videos"]).sum()))
    queries = (
        f"SELECT {role} AS id, {number} AS role, kind, count(*) AS videos{ends} "
        f"FROM log WHERE {condition} GROUP BY {role}, kind"
        for number, role in enumerate(columns.roles)
        for condition in engine.slice(role)
    )
    with engine.pass_over("Listing the people"):
        engine.keep("seen", *queries)


def find_marks(columns: LogColumns, conventions: Conventions) -> list[str]:
    """Find what stands in the columns of ids to say that there is none."""
    engine = columns.table.engine
    stated = (conventions.list_unknown_codes(name) for name in ("person", "face_id", "body_id"))
    words = {"", UNKNOWN, *NO_VALUE, *NO_LABEL_WORDS, *(c.lower() for each in stated for c in each)}
    listed = ", ".join(map(engine.quote, sorted(words)))
    ids = "SELECT DISTINCT id FROM seen WHERE"
    said = engine.fetch(f"{ids} lower(trim(id)) IN ({listed})")["id"]
    negative = engine.fetch(f"{ids} id LIKE '-%' AND try_cast(id AS DOUBLE) < 0 LIMIT 2")["id"]
    if len(negative) > 1:  # Among hashes, which are ids, many are negative.
        return sorted(said)
    return sorted([*said, *negative])


def write_person(text: str, conventions: Conventions) -> str:
    """Write the key of an id: spellings that differ in case or by `.0` are one person."""
    if conventions.is_as_is("ids"):
        return f"trim({text})"
    bare = f"trim({text})"
    is_float = f"{bare} LIKE '%.0' AND try_cast({bare} AS DOUBLE) >= 0"
    bare = f"CASE WHEN {is_float} THEN substr({bare}, 1, length({bare}) - 2) ELSE {bare} END"
    is_folded = f"length({bare}) > 2 AND {text} NOT LIKE '{NOBODY}%'"
    return f"CASE WHEN {is_folded} THEN lower({bare}) ELSE {bare} END"


def describe_kinds(columns: LogColumns, kinds: pd.DataFrame) -> pd.DataFrame:
    """Give each kind, in each role, a token for what it says of that person's labels."""
    is_unnamed = (kinds["traits"] & (NO_FACE | NO_BODY)) > 0
    described = []
    for number, role in enumerate(columns.roles):
        said = pd.DataFrame({"role": number, "is_unnamed": is_unnamed})
        for name, column in columns.labels.items():
            is_own = len(columns.roles) == 1 or name.startswith("body_") == (role == "body")
            said[name] = kinds[column].astype("str").where(is_unnamed | is_own)
        described.append(said.assign(kind=kinds["kind"]))
    table = pd.concat(described, ignore_index=True)
    codes = table.groupby([c for c in table if c != "kind"], dropna=False).ngroup().to_numpy()
    tokens = np.random.default_rng(0).integers(TOKENS, size=codes.max() + 1)
    return table[["kind", "role"]].assign(token=tokens[codes])


def find_repeats(columns: LogColumns) -> Sequence[str | None]:
    """Find a few videos that one detector has twice, and give None for a row without a name."""
    engine = columns.table.engine
    key = ["video", *columns.detector]
    hashed = engine.hash(*key)
    with engine.pass_over("Looking for repeated videos"):
        repeated = engine.find_repeated(
            f"SELECT CASE WHEN video IS NOT NULL THEN {hashed} END AS hashed FROM log"
        )
        if not repeated or None in repeated:
            return [None] if repeated else []
        # Among a billion hashes two may meet by chance, so the names decide.
        found = engine.fetch(
            f"SELECT video FROM log WHERE {hashed} IN ({', '.join(map(str, repeated))}) "
            f"GROUP BY {', '.join(key)} HAVING count(*) > 1 ORDER BY video LIMIT {MOST_REPEATS}"
        )
    return list(found["video"])


def require_same_videos(columns: LogColumns) -> None:
    """Require that each detector has a row for every video, and says the same of the video."""
    engine, detector = columns.table.engine, columns.detector
    if not detector:
        return
    about = [columns.table.find(columns.head, n) for n in ("label", "split") if n in columns.head]
    hashed = engine.hash("video", "face", "body", "weight", *about, *columns.strata.values())
    sums = f"SELECT count(*) AS videos, bit_xor({hashed}) AS hashed FROM log GROUP BY {detector[0]}"
    with engine.pass_over("Comparing the detectors' videos"):
        if engine.fetch_number(f"SELECT count(*) FROM (SELECT DISTINCT * FROM ({sums}) a) b") > 1:
            raise NotInPlace("detectors that have other videos, or say other things of them")
