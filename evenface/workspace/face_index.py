"""What the app shows of a matching: each clip's thumbnail, and the doubtful pairs.

The index lies in the embeddings' file, so it goes with them on `purge`.
"""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import pandas as pd

from evenface.errors import refuse_on
from evenface.workspace.layout import EMBEDDINGS
from evenface.workspace.owned import OwnedFolder

_TABLES = ("faces", "doubts", "decided")

Decided = set[tuple[str, str, bool]]
"""Pairs of clips, each with whether it shows one person."""


class FaceIndex:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def save(self, faces: pd.DataFrame, doubts: pd.DataFrame, decided: Decided) -> None:
        """Replace the index.

        `faces` has each `video` with its `label`, `face_id`, `given_id` and `unmatched`, how far
        it lies `astray` from the middle of its person, and the `recipe` and `video_sha256` of its
        thumbnail. `doubts` has the rows of `pairs.csv`, and `decided` what the auditor had decided.
        """
        faces.set_index("video").to_sql("faces", self._database, if_exists="replace")
        doubts.to_sql("doubts", self._database, if_exists="replace", index=False)
        rows = pd.DataFrame(sorted(decided), columns=["first", "second", "same"])
        rows.to_sql("decided", self._database, if_exists="replace", index=False)

    @property
    def exists(self) -> bool:
        names = self._database.execute("SELECT name FROM sqlite_master").fetchall()
        return all((name,) in names for name in _TABLES)

    def read_faces(self) -> pd.DataFrame:
        query = "SELECT video, label, face_id, given_id, unmatched, astray FROM faces"
        return pd.read_sql(query, self._database)

    def read_doubts(self) -> pd.DataFrame:
        return pd.read_sql("SELECT * FROM doubts", self._database)

    def read_decided(self) -> Decided:
        rows = self._database.execute("SELECT first, second, same FROM decided")
        return {(first, second, bool(same)) for first, second, same in rows}

    def read_thumbnail(self, video: str) -> bytes | None:
        query = (
            "SELECT thumbnail FROM faces JOIN sightings USING (recipe, video_sha256) "
            "WHERE video = ?"
        )
        found = self._database.execute(query, (video,)).fetchone()
        return found[0] if found else None


@contextmanager
def read_face_index(folder: Path) -> Iterator[FaceIndex | None]:
    """Open the index in a folder that matching wrote to. There is none after a purge."""
    path = OwnedFolder(folder).to_read(EMBEDDINGS)
    if not path.is_file():
        yield None
        return
    damaged = f"{path} is damaged. Delete it and match again, and the embeddings are made anew."
    address = f"{path.resolve().as_uri()}?mode=ro"
    with (
        refuse_on(sqlite3.DatabaseError, pd.errors.DatabaseError, message=damaged),
        closing(sqlite3.connect(address, uri=True, timeout=60)) as database,
    ):
        index = FaceIndex(database)
        yield index if index.exists else None
