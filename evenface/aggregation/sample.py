"""The rows of a log that the readers see. They are the same on every engine.

They are a random sample of people, more people of the small groups, and witnesses: a row of every
kind, the rows with each kind's highest and lowest scores, and a person of every signature.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow

from evenface.aggregation.columns import LogColumns
from evenface.aggregation.engine import LOTS
from evenface.aggregation.people import MOST_A_PERSON

SAMPLED_VIDEOS = 100_000
FOR_SMALL_GROUPS = 20_000
SURE_DRAWS = 30
"""With so many rows expected, at least one is drawn but for one time in 10 to the 13."""
_ROUNDED_ID = "id LIKE '%+%' AND try_cast(id AS DOUBLE) > 1e9"

ABOUT_THE_ROW = ("video", "kind", "face", "body", "is_drawn")


def fetch_sample(
    columns: LogColumns,
    kinds: pd.DataFrame,
    signatures: pd.DataFrame,
    repeats: Sequence[str | None],
) -> pyarrow.Table:
    """Fetch the rows, with the log's own columns and those `ABOUT_THE_ROW`, by their names."""
    engine = columns.table.engine
    _keep_chosen(columns, kinds, signatures)
    wanted = ", ".join(f"l.{name}" for name in (*columns.table.columns, *ABOUT_THE_ROW[:-1]))
    wanted += "".join(f", l.{score}" for score in columns.scores)
    by_role = (_select_rows(columns, wanted, number) for number in range(len(columns.roles)))
    query = " UNION ALL ".join(by_role)
    if repeats or columns.detector or len(columns.roles) > 1:
        # All of a video's rows belong together, and each comes once.
        more = (f" UNION ALL SELECT {engine.quote(video)}, false" for video in repeats if video)
        names = f"SELECT video, is_drawn FROM ({query}) a{''.join(more)}"
        named = f"SELECT video, bool_or(is_drawn) AS is_drawn FROM ({names}) b GROUP BY video"
        engine.keep("sampled", named)
        query = f"SELECT {wanted}, is_drawn FROM log l JOIN sampled s ON l.video = s.video"
    with engine.pass_over("Drawing a sample to check"):
        rows = engine.fetch_arrow(query)
        if None in repeats:  # A row without a name can be neither drawn nor joined.
            unnamed = f"SELECT {wanted}, false AS is_drawn FROM log l WHERE video IS NULL LIMIT 1"
            rows = pyarrow.concat_tables([rows, engine.fetch_arrow(unnamed).cast(rows.schema)])
    return rows.sort_by([(name, "ascending") for name in ("video", *columns.detector)])


def _keep_chosen(columns: LogColumns, kinds: pd.DataFrame, signatures: pd.DataFrame) -> None:
    """Keep `chosen`: the ids, roles and kinds to take rows of, and the share to take."""
    engine = columns.table.engine
    for_everyone = int(min(SAMPLED_VIDEOS / signatures["videos"].sum(), 1) * LOTS)
    shares = np.minimum(FOR_SMALL_GROUPS / len(signatures) / signatures["videos"].clip(lower=1), 1)
    last_lots = np.maximum((shares * LOTS).astype(np.int64), signatures["first_lot"])
    engine.put("limits", signatures[["signature"]].assign(last_lot=last_lots))
    ends = [f"{end}_{score}" for score in columns.scores for end in ("low", "high")]
    engine.put("ends", kinds[["kind", *ends]].astype(dict.fromkeys(ends, "float64")))
    engine.define(
        "lots",
        "SELECT s.*, lot, signature, as_face, is_plainest FROM seen s JOIN people p ON s.id = p.id",
    )
    firsts = [
        "min(lot) AS first_lot",
        *(f"min(CASE WHEN s.{end} = e.{end} THEN lot END) AS first_{end}" for end in ends),
        f"min(CASE WHEN {_ROUNDED_ID} THEN lot END) AS first_rounded",
        "min(CASE WHEN NOT is_plainest THEN lot END) AS first_twin",
    ]
    holders = (
        f"SELECT s.kind, {', '.join(firsts)} FROM lots s JOIN ends e ON s.kind = e.kind "
        "GROUP BY s.kind"
    )
    held = "".join(f", CASE WHEN lot = first_{end} THEN {end} END AS {end}" for end in ends)
    witnesses = ", ".join(each.rpartition(" ")[2] for each in firsts)
    is_sampled = f"lot <= greatest(last_lot, {for_everyone})"
    engine.keep(
        "chosen",
        f"""SELECT id, role, s.kind, role = 0 AND lot <= {for_everyone} AS is_random,
            CASE WHEN {is_sampled} AND role = 0
                THEN CAST({MOST_A_PERSON * LOTS} AS DOUBLE) / as_face ELSE 0 END AS taken,
            CAST({SURE_DRAWS * LOTS} AS DOUBLE) / videos AS sure{held}
        FROM lots s JOIN limits g ON s.signature = g.signature
            JOIN ({holders}) h ON s.kind = h.kind
        WHERE {is_sampled} OR lot IN ({witnesses})""",
    )


def _select_rows(columns: LogColumns, wanted: str, role: int) -> str:
    """Select the chosen share of the rows, and at least the first of each kind and end."""
    lot = columns.table.engine.draw_lot("video")
    ends = [(score, f"{end}_{score}") for score in columns.scores for end in ("low", "high")]
    cases = " ".join(f"WHEN l.{s} = c.{end} THEN {n}" for n, (s, end) in enumerate(ends, 1))
    joined = (
        f"SELECT l.*, is_random, taken, sure, {lot} AS lot, CASE {cases} ELSE 0 END AS at_end "
        f"FROM log l JOIN chosen c ON l.{columns.roles[role]} = c.id AND l.kind = c.kind "
        f"WHERE c.role = {role}"
    )
    ranked = (
        f"SELECT *, row_number() OVER (PARTITION BY {columns.roles[role]}, kind, at_end "
        f"ORDER BY lot, video) AS place FROM ({joined}) j WHERE lot < greatest(taken, sure) "
        "OR at_end > 0"
    )
    return (
        f"SELECT {wanted}, is_random AND lot < taken AS is_drawn FROM ({ranked}) l "
        "WHERE lot < taken OR place = 1"
    )
