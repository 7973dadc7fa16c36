"""What matching stores: its conclusions in the store, and the embeddings in a file of their own.

Embeddings and thumbnails are biometric, so `purge` deletes their file. The store holds neither.
"""

from __future__ import annotations

import logging
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import pandas as pd

from audit.inputs.data import MATCHING_COLUMNS
from audit.nouns import Nouns
from detectors.matching.linkage import Singles
from detectors.matching.quality import FaceQuality
from detectors.outcome import Outcome, Status
from detectors.recipe import Recipe
from evenface.errors import InputError
from evenface.workspace.face_index import FaceIndex
from evenface.workspace.layout import EMBEDDINGS
from evenface.workspace.privacy import keep_private
from evenface.workspace.sinks import Sink
from labeling.same_person import Pair

log = logging.getLogger("evenface")

COLUMNS = ("video", "face_id", "body_id", *MATCHING_COLUMNS)

_EMBEDDINGS_SCHEMA = """
CREATE TABLE IF NOT EXISTS sightings (
    recipe TEXT NOT NULL, video_sha256 TEXT NOT NULL, status TEXT NOT NULL, detail TEXT NOT NULL,
    eye_distance REAL, brightness REAL, turn REAL, crowding REAL, wander REAL,
    embedding BLOB, thumbnail BLOB,
    PRIMARY KEY (recipe, video_sha256)
)
"""


class MatchTables:
    """The store's tables of estimated ids, doubtful pairs and the auditor's decisions."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def ids(self) -> pd.DataFrame:
        rows = self._database.execute(f"SELECT {', '.join(COLUMNS)} FROM matches").fetchall()
        return pd.DataFrame(rows, columns=list(COLUMNS), dtype="str")

    def read_first_clips(self) -> pd.DataFrame:
        """List each id that was ever given out, with the clips that it stood for then."""
        rows = self._database.execute("SELECT person, video FROM first_clips").fetchall()
        return pd.DataFrame(rows, columns=["person", "video"], dtype="str")

    def read_fingerprint(self) -> str | None:
        """Give the hash of all that the ids were made from."""
        found = self._database.execute("SELECT fingerprint FROM matched_from").fetchone()
        return found[0] if found else None

    def save(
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

    def list_doubtful_pairs(self) -> list[Pair]:
        query = "SELECT first, second FROM pairs WHERE place IS NOT NULL ORDER BY place"
        return [Pair(*row) for row in self._database.execute(query)]

    def read_pairs(self) -> dict[str, Pair]:
        rows = self._database.execute("SELECT code, first, second FROM pairs")
        return {code: Pair(first, second) for code, first, second in rows}

    def read_decisions(self) -> list[tuple[Pair, bool | None]]:
        """List the auditor's answers to “same person?”, oldest first. None is a withdrawal."""
        rows = self._database.execute("SELECT * FROM match_decisions ORDER BY rowid")
        return [(Pair(a, b), None if same is None else bool(same)) for a, b, same in rows]

    def decide(self, first: str, second: str, same: bool | None) -> None:
        row = *sorted((first, second)), same
        with self._database:
            self._database.execute("REPLACE INTO match_decisions VALUES (?, ?, ?)", row)

    def forget_decision(self, first: str, second: str) -> None:
        query = "DELETE FROM match_decisions WHERE first = ? AND second = ?"
        with self._database:
            self._database.execute(query, sorted((first, second)))


class EmbeddingSink(Sink[tuple[pd.DataFrame, Singles]]):
    """One embedder's embeddings, with each face's quality measures and thumbnail."""

    activity = "Matching"

    def __init__(self, database: sqlite3.Connection, recipe: Recipe) -> None:
        super().__init__(recipe, condition=None)
        self._database = database
        self.index = FaceIndex(database)

    def lacks(self, sha256: str) -> bool:
        # A failure can pass, so its video is tried again.
        query = "SELECT 1 FROM sightings WHERE recipe = ? AND video_sha256 = ? AND status != ?"
        return not self._database.execute(query, (self.recipe.key, sha256, Status.ERROR)).fetchone()

    def add(self, path: Path, sha256: str, outcome: Outcome) -> None:
        quality = map(outcome.values.get, FaceQuality._fields)
        face = outcome.embedding or None, outcome.thumbnail or None
        row = self.recipe.key, sha256, outcome.status.value, outcome.detail, *quality, *face
        with self._database:
            self._database.execute(f"REPLACE INTO sightings VALUES ({', '.join('?' * 11)})", row)

    def results(self, hashes: Sequence[str | None]) -> tuple[pd.DataFrame, Singles]:
        """Return each video's status and quality measures, and its embedding."""
        columns = ("video_sha256", "status", "detail", *FaceQuality._fields, "embedding")
        query = f"SELECT {', '.join(columns)} FROM sightings WHERE recipe = ?"
        rows = self._database.execute(query, (self.recipe.key,)).fetchall()
        table = pd.DataFrame(rows, columns=list(columns)).set_index("video_sha256")
        table = table.reindex(list(hashes)).reset_index(drop=True)
        blobs = table.pop("embedding")
        has_face = blobs.notna().to_numpy()
        values = np.frombuffer(b"".join(blobs[has_face]), "<f4")
        embeddings = np.zeros((len(table), len(values) // max(has_face.sum(), 1)), np.float32)
        embeddings[has_face] = values.reshape(has_face.sum(), embeddings.shape[1])
        table = table.astype(dict.fromkeys(FaceQuality._fields, "float64"))
        return table.fillna({"status": Status.UNREADABLE.value}), embeddings

    def announce(self, lacking: int, done: int, nouns: Nouns) -> None:
        log.info("%s to look at for matching.", nouns.count_items(lacking))


@contextmanager
def open_embeddings(folder: Path, recipe: Recipe) -> Iterator[EmbeddingSink]:
    path = folder / EMBEDDINGS
    path.parent.mkdir(parents=True, exist_ok=True)
    keep_private(folder, [EMBEDDINGS, f"{EMBEDDINGS}-journal"])
    path.touch(mode=0o600)
    try:
        with closing(sqlite3.connect(path, timeout=60)) as database:
            database.execute(_EMBEDDINGS_SCHEMA)
            yield EmbeddingSink(database, recipe)
    except sqlite3.DatabaseError as error:
        raise InputError(
            f"Cannot use {path}: {error}. Check the disk's space. If the file is damaged, delete "
            "it: the embeddings are then made again."
        ) from error
