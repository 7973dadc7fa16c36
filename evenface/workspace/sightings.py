"""The embeddings and thumbnails of a set. They are biometric, so they have a file of their own."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import pandas as pd

from detectors.matching.linkage import Singles
from detectors.matching.sighting import Sighting
from detectors.outcome import Outcome, Status
from detectors.recipe import Recipe
from evenface.errors import InputError
from evenface.workspace.layout import EMBEDDINGS
from evenface.workspace.privacy import keep_private

_MEASURED = ("eye_distance", "brightness", "turn", "crowding", "wander")
_SCHEMA = """
CREATE TABLE IF NOT EXISTS sightings (
    recipe TEXT NOT NULL, video_sha256 TEXT NOT NULL, status TEXT NOT NULL, detail TEXT NOT NULL,
    eye_distance REAL, brightness REAL, turn REAL, crowding REAL, wander REAL,
    embedding BLOB, thumbnail BLOB,
    PRIMARY KEY (recipe, video_sha256)
)
"""


class Sightings:
    """What one matcher has seen, by the hash of each video."""

    def __init__(self, database: sqlite3.Connection, recipe: Recipe) -> None:
        self._database = database
        self.recipe = recipe

    def seen(self) -> set[str]:
        """List the videos that need no other look. A failure can pass, so it is tried again."""
        query = "SELECT video_sha256 FROM sightings WHERE recipe = ? AND status != ?"
        return {row[0] for row in self._database.execute(query, (self.recipe.key, Status.ERROR))}

    def add(self, video_sha256: str, outcome: Outcome) -> None:
        names = (*_MEASURED, "embedding", "thumbnail")
        found = [getattr(outcome, n) if isinstance(outcome, Sighting) else None for n in names]
        row = self.recipe.key, video_sha256, outcome.status.value, outcome.detail, *found
        with self._database:
            self._database.execute(f"REPLACE INTO sightings VALUES ({', '.join('?' * 11)})", row)

    def of(self, hashes: list[str | None]) -> tuple[pd.DataFrame, Singles]:
        """Give a row and an embedding for each video. One that has no hash is unreadable."""
        columns = ("video_sha256", "status", "detail", *_MEASURED, "embedding")
        query = f"SELECT {', '.join(columns)} FROM sightings WHERE recipe = ?"
        rows = self._database.execute(query, (self.recipe.key,)).fetchall()
        table = pd.DataFrame(rows, columns=list(columns)).set_index("video_sha256").reindex(hashes)
        blobs = table.pop("embedding")
        has_face = blobs.notna().to_numpy()
        values = np.frombuffer(b"".join(blobs[has_face]), "<f4")
        embeddings = np.zeros((len(table), len(values) // max(has_face.sum(), 1)), np.float32)
        embeddings[has_face] = values.reshape(has_face.sum(), embeddings.shape[1])
        table = table.astype(dict.fromkeys(_MEASURED, "float64")).reset_index(drop=True)
        return table.fillna({"status": Status.UNREADABLE.value}), embeddings

    def thumbnail(self, video_sha256: str | None) -> bytes | None:
        query = "SELECT thumbnail FROM sightings WHERE recipe = ? AND video_sha256 = ?"
        found = self._database.execute(query, (self.recipe.key, video_sha256)).fetchone()
        return found[0] if found else None


@contextmanager
def open_sightings(folder: Path, recipe: Recipe) -> Iterator[Sightings]:
    path = folder / EMBEDDINGS
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(mode=0o600)
    keep_private(folder, [EMBEDDINGS, f"{EMBEDDINGS}-journal"])
    try:
        with closing(sqlite3.connect(path, timeout=60)) as database:
            database.execute(_SCHEMA)
            yield Sightings(database, recipe)
    except sqlite3.DatabaseError as error:
        raise InputError(
            f"Cannot use {path}: {error}. Check the disk's space. If the file is damaged, delete "
            "it: the embeddings are then made again."
        ) from error
