"""Every reply that a service has given, which was paid for and so is never deleted."""

from __future__ import annotations

import sqlite3
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal

State = Literal["answer", "pending", "failure"]
"""`pending` is what a service gave to poll by. After a `failure` the video is sent again."""


@dataclass(frozen=True)
class Reply:
    state: State
    body: str


class ReplyTable:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def current(self, recipe: str, condition: str, max_age_days: float | None) -> dict[str, Reply]:
        """Return each video's last reply, by its hash, unless that is too old or superseded."""
        oldest = _stamp(timedelta(days=min(max_age_days, 36500))) if max_age_days else ""
        rows = self._database.execute(
            "SELECT video_sha256, state, body FROM replies WHERE recipe = ? AND condition = ? "
            "AND received > ? AND NOT superseded ORDER BY rowid",
            (recipe, condition, oldest),
        )
        return {video: Reply(state, body) for video, state, body in rows}

    def keep(
        self, recipe: str, condition: str, sha256: str, reply: Reply, *, detector: str, video: str
    ) -> None:
        row = detector, video, condition, _stamp(), reply.state, reply.body, recipe, sha256
        with self._database:
            self._database.execute("INSERT INTO replies VALUES (?, ?, ?, ?, ?, ?, ?, ?, 0)", row)

    def supersede(self, recipe: str) -> None:
        with self._database:
            self._database.execute("UPDATE replies SET superseded = 1 WHERE recipe = ?", (recipe,))


def _stamp(ago: timedelta = timedelta()) -> str:
    return (datetime.now(UTC) - ago).isoformat(timespec="milliseconds")
