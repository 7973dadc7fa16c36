"""The SQLite store of a workspace: each score, under what produced it."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from audit.files import refuse_newer
from detectors.outcome import Outcome, Status
from detectors.weights import sha256_of
from evenface.errors import InputError

STORE = "evenface.sqlite"
FORMAT = 1

_SCHEMA = f"""
BEGIN;
CREATE TABLE scores (
    video_sha256 TEXT NOT NULL,
    recipe TEXT NOT NULL,
    status TEXT NOT NULL,
    score REAL,
    faces INTEGER,
    detail TEXT NOT NULL,
    PRIMARY KEY (recipe, video_sha256)
);
CREATE TABLE file_hashes (path BLOB PRIMARY KEY, signature TEXT NOT NULL, sha256 TEXT NOT NULL);
PRAGMA user_version = {FORMAT};
COMMIT;
"""


class Store:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def content_hash(self, path: Path) -> str:
        """The file's SHA-256, read again only if the file may have changed."""
        stat, key = path.stat(), os.fsencode(path.resolve())
        # Copying tools can keep the size and the modification time, but not the change time.
        signature = f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"
        query = "SELECT sha256 FROM file_hashes WHERE path = ? AND signature = ?"
        if known := self._database.execute(query, (key, signature)).fetchone():
            return str(known[0])
        sha256 = sha256_of(path)
        with self._database:
            self._database.execute(
                "REPLACE INTO file_hashes VALUES (?, ?, ?)", (key, signature, sha256)
            )
        return sha256

    def outcomes(self, recipe: str) -> dict[str, Outcome]:
        """By the video's hash."""
        query = "SELECT video_sha256, status, score, faces, detail FROM scores WHERE recipe = ?"
        return {
            video: Outcome(Status(status), score, faces, detail)
            for video, status, score, faces, detail in self._database.execute(query, (recipe,))
        }

    def save(self, video_sha256: str, outcomes: Mapping[str, Outcome]) -> None:
        """Keep one video's outcomes, by recipe. An error may be passing, so it is tried again."""
        rows = [
            (
                video_sha256,
                recipe,
                outcome.status.value,
                outcome.score,
                outcome.faces,
                outcome.detail,
            )
            for recipe, outcome in outcomes.items()
            if outcome.status is not Status.ERROR
        ]
        with self._database:
            self._database.executemany("REPLACE INTO scores VALUES (?, ?, ?, ?, ?, ?)", rows)


@contextmanager
def open_store(folder: Path) -> Iterator[Store]:
    """For one process at a time. The lock goes with the process, however that ends."""
    path = folder / STORE
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(folder / f".{STORE}.lock", timeout=0), closing(sqlite3.connect(path)) as db:
            _prepare(db, path)
            yield Store(db)
    except Timeout as error:
        raise InputError(
            f"Another Evenface is scoring into {folder}. Wait for it to end."
        ) from error
    except sqlite3.OperationalError as error:
        raise InputError(
            f"Cannot use {path}: {error}. Check the disk's space and the folder's permissions, "
            "then run again: the scores so far are kept."
        ) from error
    except sqlite3.DatabaseError as error:
        raise InputError(f"{path} is damaged ({error}). Move it away and run again.") from error


def _prepare(database: sqlite3.Connection, path: Path) -> None:
    (found,) = database.execute("PRAGMA user_version").fetchone()
    refuse_newer(path, found, FORMAT)
    if found == 0:
        database.executescript(_SCHEMA)
