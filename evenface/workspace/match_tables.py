"""The part of the store that keeps what matching concluded. It holds no face and no embedding."""

from __future__ import annotations

import sqlite3
from collections.abc import Sequence

import pandas as pd

from audit.inputs.data import MATCHING_COLUMNS
from labeling.annotations import ANSWER_COLUMNS
from labeling.same_person import Pair

COLUMNS = ("video", "face_id", "body_id", *MATCHING_COLUMNS)


class MatchTables:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def ids(self) -> pd.DataFrame:
        rows = self._database.execute(f"SELECT {', '.join(COLUMNS)} FROM matches").fetchall()
        return pd.DataFrame(rows, columns=list(COLUMNS), dtype="str")

    def first_clips(self) -> pd.DataFrame:
        """List each id that was ever given out, with the clips that it stood for then."""
        rows = self._database.execute("SELECT person, video FROM first_clips").fetchall()
        return pd.DataFrame(rows, columns=["person", "video"], dtype="str")

    def fingerprint(self) -> str | None:
        """Give the hash of all that the ids were made from."""
        found = self._database.execute("SELECT fingerprint FROM matched_from").fetchone()
        return found[0] if found else None

    def keep(
        self,
        ids: pd.DataFrame,
        first_clips: pd.DataFrame,
        doubtful: Sequence[Pair],
        fingerprint: str,
    ) -> None:
        rows = ids[list(COLUMNS)].to_numpy(dtype=object).tolist()  # SQLite stores NaN as NULL.
        pairs = [(pair.code, *pair, place) for place, pair in enumerate(doubtful)]
        marks = ", ".join("?" * len(COLUMNS))
        insert = f"INSERT INTO matches ({', '.join(COLUMNS)}) VALUES ({marks})"
        with self._database:
            self._database.execute("DELETE FROM matches")
            self._database.executemany(insert, rows)
            self._database.executemany(
                "INSERT OR IGNORE INTO first_clips VALUES (?, ?)", first_clips.to_numpy().tolist()
            )
            # A pair that is no longer doubtful stays, since answers to it may come.
            self._database.execute("UPDATE pairs SET place = NULL")
            self._database.executemany("REPLACE INTO pairs VALUES (?, ?, ?, ?)", pairs)
            self._database.execute("DELETE FROM matched_from")
            self._database.execute("INSERT INTO matched_from VALUES (?)", (fingerprint,))

    def doubtful(self) -> list[Pair]:
        query = "SELECT first, second FROM pairs WHERE place IS NOT NULL ORDER BY place"
        return [Pair(*row) for row in self._database.execute(query)]

    def pairs_by_code(self) -> dict[str, Pair]:
        rows = self._database.execute("SELECT code, first, second FROM pairs")
        return {code: Pair(first, second) for code, first, second in rows}

    def answers(self) -> pd.DataFrame:
        """Return every answer to “same person?”. Its `person` is the pair's code."""
        query = "SELECT * FROM pair_answers ORDER BY 1, 2, 3, 5, 4"
        rows = self._database.execute(query).fetchall()
        return pd.DataFrame(rows, columns=list(ANSWER_COLUMNS), dtype="str")

    def keep_answers(self, answers: pd.DataFrame) -> None:
        with self._database:
            self._database.executemany(
                "INSERT OR IGNORE INTO pair_answers VALUES (?, ?, ?, ?, ?, ?)",
                answers[list(ANSWER_COLUMNS)].itertuples(index=False),
            )
