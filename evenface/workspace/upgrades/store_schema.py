"""The store's schema, as the steps that lead from each format to the next."""

from __future__ import annotations

import sqlite3
from pathlib import Path

from evenface.errors import refuse_newer

_TO_FORMAT_1 = """
CREATE TABLE IF NOT EXISTS scores (
    video_sha256 TEXT NOT NULL,
    recipe TEXT NOT NULL,
    condition TEXT NOT NULL,
    status TEXT NOT NULL,
    score REAL,
    faces INTEGER,
    detail TEXT NOT NULL,
    PRIMARY KEY (recipe, condition, video_sha256)
);
CREATE TABLE IF NOT EXISTS file_hashes (
    path BLOB PRIMARY KEY, signature TEXT NOT NULL, sha256 TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS formats (video_sha256 TEXT PRIMARY KEY, format TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS answers (
    person TEXT NOT NULL,
    attribute TEXT NOT NULL,
    annotator TEXT NOT NULL,
    value TEXT NOT NULL,
    answered TEXT NOT NULL,
    edited_by TEXT NOT NULL,
    PRIMARY KEY (person, attribute, annotator, answered, value)
);
CREATE TABLE IF NOT EXISTS annotators (
    server TEXT NOT NULL, id INTEGER NOT NULL, email TEXT NOT NULL, PRIMARY KEY (server, id)
);
CREATE TABLE IF NOT EXISTS decisions (
    person TEXT NOT NULL, attribute TEXT NOT NULL, value TEXT NOT NULL,
    PRIMARY KEY (person, attribute)
);
CREATE TABLE IF NOT EXISTS workspace AS SELECT lower(hex(randomblob(8))) AS mark;
"""

_TO_FORMAT_2 = """
CREATE TABLE authors (
    annotation TEXT NOT NULL, created TEXT NOT NULL, annotator TEXT NOT NULL,
    PRIMARY KEY (annotation, created)
);
ALTER TABLE annotators ADD COLUMN joined TEXT NOT NULL DEFAULT '';
CREATE TABLE matches (
    video TEXT PRIMARY KEY, face_id TEXT, body_id TEXT, id_source TEXT NOT NULL, unmatched TEXT,
    earlier_ids TEXT,
    stricter_face_id TEXT, stricter_body_id TEXT, looser_face_id TEXT, looser_body_id TEXT
);
CREATE TABLE first_clips (person TEXT NOT NULL, video TEXT NOT NULL, PRIMARY KEY (person, video));
CREATE TABLE matched_from (fingerprint TEXT NOT NULL);
CREATE TABLE pairs (
    code TEXT PRIMARY KEY, first TEXT NOT NULL, second TEXT NOT NULL, place INTEGER
);
CREATE TABLE pair_answers (
    person TEXT NOT NULL,
    attribute TEXT NOT NULL,
    annotator TEXT NOT NULL,
    value TEXT NOT NULL,
    answered TEXT NOT NULL,
    edited_by TEXT NOT NULL,
    PRIMARY KEY (person, attribute, annotator, answered, value)
);
"""

_TO_FORMAT_3 = """
CREATE TABLE measurements (
    video_sha256 TEXT NOT NULL, recipe TEXT NOT NULL, condition TEXT NOT NULL, json TEXT NOT NULL,
    PRIMARY KEY (recipe, condition, video_sha256)
);
"""

# The formats are read again from the files, so that they say which are HDR or anamorphic.
_TO_FORMAT_4 = """
DELETE FROM formats;
CREATE TABLE replies (
    detector TEXT NOT NULL, video TEXT NOT NULL, condition TEXT NOT NULL, received TEXT NOT NULL,
    state TEXT NOT NULL, body TEXT NOT NULL,
    recipe TEXT NOT NULL, video_sha256 TEXT NOT NULL, superseded INTEGER NOT NULL
);
CREATE INDEX replies_by_video ON replies (recipe, video_sha256);
"""

# From this format on, a reply's state can also be `unanswered`.
# `outdated_scores.py` empties this table.
_TO_FORMAT_5 = """
CREATE TABLE unchecked (
    recipe TEXT NOT NULL, condition TEXT NOT NULL, video_sha256 TEXT NOT NULL,
    PRIMARY KEY (recipe, condition, video_sha256)
);
INSERT INTO unchecked SELECT recipe, condition, video_sha256 FROM scores
UNION SELECT recipe, condition, video_sha256 FROM measurements WHERE condition != ''
UNION SELECT recipe, condition, video_sha256 FROM replies WHERE condition != '' AND NOT superseded;
"""

# `same` is NULL where a file's decision on the pair has been withdrawn.
_TO_FORMAT_6 = """
CREATE TABLE match_decisions (
    first TEXT NOT NULL, second TEXT NOT NULL, same INTEGER, PRIMARY KEY (first, second)
);
"""

_TO_FORMAT_7 = """
CREATE TABLE service_variables (
    recipe TEXT NOT NULL, variable TEXT NOT NULL, sha256 TEXT NOT NULL,
    PRIMARY KEY (recipe, variable)
);
"""

STEPS: tuple[str, ...] = (
    *(_TO_FORMAT_1, _TO_FORMAT_2, _TO_FORMAT_3),
    *(_TO_FORMAT_4, _TO_FORMAT_5, _TO_FORMAT_6, _TO_FORMAT_7),
)
"""Step n takes a store from format n to n + 1, and an empty file is format 0. To change the
schema, add a step. A released step is never edited, and has no semicolon inside a statement."""


def is_current(database: sqlite3.Connection, path: Path) -> bool:
    return _read_format(database, path) == len(STEPS)


def migrate(database: sqlite3.Connection, path: Path) -> None:
    """Bring a store up to date. If any step fails, the store stays as it was."""
    if is_current(database, path):
        return
    with database:
        database.execute("BEGIN IMMEDIATE")
        # Read again, since another process may have migrated it while this one waited.
        for step in STEPS[_read_format(database, path) :]:
            for statement in step.split(";"):
                database.execute(statement)
        database.execute(f"PRAGMA user_version = {len(STEPS)}")


def _read_format(database: sqlite3.Connection, path: Path) -> int:
    (found,) = database.execute("PRAGMA user_version").fetchone()
    refuse_newer(path, found, len(STEPS))
    return int(found)
