"""Every reply that a service has given, which was paid for and so is never deleted."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal

from detectors.services.declaration import Http
from detectors.services.replies import value_at

State = Literal["answer", "ticket", "expired"]
"""A `ticket` is what a service gave to poll by, and `expired` marks one that it no longer knows."""


@dataclass(frozen=True)
class Reply:
    state: State
    body: str
    age: timedelta = timedelta()


class ReplyTable:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def standing(self, recipe: str, condition: str, service: Http) -> dict[str, Reply]:
        """Return the answer, or else the ticket, of each video that need not be sent again.

        They are read as the declaration now says, so correcting it costs no call.
        """
        rows = self._database.execute(
            "SELECT video_sha256, state, body, received FROM replies "
            "WHERE recipe = ? AND condition = ? AND NOT superseded ORDER BY rowid",
            (recipe, condition),
        )
        found = {}
        for video, state, body, received in rows:
            age = datetime.now(UTC) - datetime.fromisoformat(received)
            if state == "answer" and value_at(service.pending, body):
                continue
            found[video] = Reply(state, body, age)
            is_stale = age / timedelta(days=1) > (service.max_age_days or float("inf"))
            if (
                is_stale
                or state == "expired"
                or (state == "answer" and value_at(service.failed, body))
            ):
                del found[video]
        return found

    def keep(
        self, recipe: str, condition: str, sha256: str, reply: Reply, *, detector: str, video: str
    ) -> None:
        now = datetime.now(UTC).isoformat(timespec="milliseconds")
        row = detector, video, condition, now, reply.state, reply.body, recipe, sha256
        with self._database:
            self._database.execute("INSERT INTO replies VALUES (?, ?, ?, ?, ?, ?, ?, ?, 0)", row)

    def supersede(self, answers: Iterable[tuple[str, str]]) -> None:
        """Outdate the replies for these recipes and videos, under every condition."""
        query = "UPDATE replies SET superseded = 1 WHERE recipe = ? AND video_sha256 = ?"
        with self._database:
            self._database.executemany(query, answers)
