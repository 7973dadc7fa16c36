"""The store's table of services' replies. They were paid for, so none is ever deleted."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal

from detectors.services.declaration import HttpDeclaration
from detectors.services.replies import is_turned_away, read_model_version, search_reply

State = Literal["answer", "ticket", "expired", "unanswered"]
"""A `ticket` is what a service gave to poll by, and `expired` marks one that it no longer knows.
A video is `unanswered` if it may have been charged for and has no reply that can be used. The body
of these last two says why."""


@dataclass(frozen=True)
class Reply:
    state: State
    body: str
    age: timedelta = timedelta()


class ReplyTable:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def read_latest(
        self, recipe: str, condition: str, service: HttpDeclaration
    ) -> dict[str, Reply]:
        """Return the latest reply for each video, if it keeps the video from being sent again.

        Replies are read as the declaration now says, so correcting it costs no call.
        """
        rows = self._database.execute(
            "SELECT video_sha256, state, body, received FROM replies "
            "WHERE recipe = ? AND condition = ? AND NOT superseded ORDER BY rowid",
            (recipe, condition),
        )
        found = {}
        for video, state, body, received in rows:
            age = datetime.now(UTC) - datetime.fromisoformat(received)
            if state == "answer" and search_reply(service.pending, body):
                continue
            found[video] = Reply(state, body, age)
            is_stale = age / timedelta(days=1) > (service.max_age_days or float("inf"))
            if is_stale or (state == "answer" and is_turned_away(body, service)):
                del found[video]
        return found

    def find_latest_model(self, recipe: str, service: HttpDeclaration) -> str | None:
        """Name the model of the last answer that names one, under any condition."""
        bodies = self._database.execute(
            "SELECT body FROM replies WHERE recipe = ? AND state = 'answer' AND NOT superseded "
            "ORDER BY rowid DESC",
            (recipe,),
        )
        return next(filter(None, (read_model_version(body, service) for (body,) in bodies)), None)

    def list_changed_variables(self, recipe: str, hashes: Mapping[str, str]) -> list[str]:
        """List the variables that had another value when the service first answered."""
        query = "SELECT variable, sha256 FROM service_variables WHERE recipe = ? ORDER BY variable"
        stored = self._database.execute(query, (recipe,))
        return [variable for variable, sha256 in stored if hashes.get(variable, sha256) != sha256]

    def remember_variables(self, recipe: str, hashes: Mapping[str, str]) -> None:
        rows = ((recipe, *each) for each in hashes.items())
        with self._database:
            insert = "INSERT OR IGNORE INTO service_variables VALUES (?, ?, ?)"
            self._database.executemany(insert, rows)

    def list_videos_sent(self) -> set[str]:
        """List the names and the hashes of all videos that any service was ever sent."""
        query = "SELECT video FROM replies UNION SELECT video_sha256 FROM replies"
        return {each for (each,) in self._database.execute(query)}

    def save(
        self, recipe: str, condition: str, sha256: str, reply: Reply, *, detector: str, video: str
    ) -> int:
        """Store a reply, and return its row's number."""
        name = video.encode(errors="replace").decode()
        row = detector, name, condition, _now(), reply.state, reply.body, recipe, sha256
        with self._database:
            insert = "INSERT INTO replies VALUES (?, ?, ?, ?, ?, ?, ?, ?, 0)"
            return int(self._database.execute(insert, row).lastrowid or 0)

    def finish_upload(self, row: int, reply: Reply | None) -> None:
        """Record the reply to an upload, or with None forget one that cannot have been charged."""
        with self._database:
            if reply is None:
                self._database.execute("DELETE FROM replies WHERE rowid = ?", (row,))
            else:
                self._database.execute(
                    "UPDATE replies SET received = ?, state = ?, body = ?, superseded = 0 "
                    "WHERE rowid = ?",
                    (_now(), reply.state, reply.body, row),
                )

    def take_newer_from(self, other: ReplyTable) -> None:
        """Copy the replies that another store has received since this one's last on each video."""
        last = "SELECT recipe, condition, video_sha256, max(received) FROM replies GROUP BY 1, 2, 3"
        latest = {tuple(key): received for *key, received in self._database.execute(last)}
        rows = other._database.execute(
            "SELECT recipe, condition, video_sha256, received, * FROM replies ORDER BY rowid"
        )
        newer = (row[4:] for row in rows if row[3] > latest.get(row[:3], ""))
        with self._database:
            insert = "INSERT INTO replies VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"
            self._database.executemany(insert, newer)

    def supersede(self, answers: Iterable[tuple[str, str]]) -> None:
        """Outdate the replies for these recipes and videos, under every condition."""
        query = "UPDATE replies SET superseded = 1 WHERE recipe = ? AND video_sha256 = ?"
        with self._database:
            self._database.executemany(query, answers)


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")
