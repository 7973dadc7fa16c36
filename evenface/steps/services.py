"""Videos to the scores of HTTP services, paying once for each.

Services are called from this process and not from the workers. So their limits hold however many
workers there are, a lost worker repeats no call, and no key goes to a cluster.
"""

from __future__ import annotations

import logging
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from itertools import product
from pathlib import Path

from detectors.errors import DetectorError, NothingToEdit, UnreadableVideo
from detectors.outcome import Outcome, Status
from detectors.recipe import Recipe
from detectors.services.client import CallFailed, Client, Stopped
from detectors.services.declaration import service_of
from detectors.services.replies import outcome_of
from detectors.system.progress import tracked
from detectors.video.conditions import Condition
from evenface.workspace.reply_table import Reply
from evenface.workspace.score_cache import FILE_CHANGED
from evenface.workspace.store import Store

log = logging.getLogger("evenface")

MOST_FAILURES = 10
"""So many in a row are no fault of the videos, and further calls would be wasted."""
TICKET_LIFE = timedelta(days=1)
"""A service that does not know a younger ticket may not know it yet, or be asked wrongly."""

_NO_FILE = Outcome(Status.ERROR, detail="a folder of frames cannot be sent as one file")


@dataclass(frozen=True)
class Clip:
    name: str
    path: Path
    sha256: str


class Services:
    """The services of one command. With `rescore`, the command uses no earlier score."""

    def __init__(self, *, rescore: bool = False) -> None:
        self._clients: dict[str, Client] = {}
        self.rescore = rescore
        self._has_renewed = False

    def outcomes(
        self,
        recipes: Mapping[str, Recipe],
        clips: Mapping[str, Clip],
        condition: Condition | None,
        store: Store,
    ) -> dict[str, dict[str, Outcome]]:
        """Give each service's outcome for each clip, by its hash."""

        # Not before the first new reply, so that a refused key outdates nothing. From then on a
        # run that is interrupted goes on where it was, and never mixes two models' answers.
        def renew() -> None:
            if self.rescore and not self._has_renewed:
                store.replies.supersede(product((r.key for r in recipes.values()), clips))
                self._has_renewed = True

        found = {}
        for name, recipe in recipes.items():
            service = service_of(recipe)
            assert service is not None
            client = self._clients.setdefault(name, Client(name, service))
            key = recipe.key, "" if condition is None else condition.key
            afresh = self.rescore and not self._has_renewed
            stored = {} if afresh else store.replies.standing(*key, service)
            try:
                found[name] = _Round(client, key, condition, store, stored, renew).outcomes(clips)
            except Stopped as stop:
                resume = " To go on, leave out --rescore." if self._has_renewed else ""
                raise DetectorError(f"{stop}{resume}") from None
        return found


@dataclass(eq=False)
class _Round:
    """One service's pass over some clips, under one condition."""

    _client: Client
    _key: tuple[str, str]
    _condition: Condition | None
    _store: Store
    _stored: dict[str, Reply]
    _before_keeping: Callable[[], None]

    def __post_init__(self) -> None:
        self._service = self._client.service
        self._found: dict[str, Outcome] = {}
        self._has_answered = False
        self._failures = 0

    def outcomes(self, clips: Mapping[str, Clip]) -> dict[str, Outcome]:
        self._found = {sha256: _NO_FILE for sha256, clip in clips.items() if clip.path.is_dir()}
        folders = len(self._found)
        for sha256 in clips:
            if (reply := self._stored.get(sha256)) and reply.state == "answer":
                self._note(sha256, outcome_of(reply.body, self._service))
        waiting = [clip for sha256, clip in clips.items() if sha256 not in self._found]
        name, host = self._client.name, self._service.host
        log.info(
            "%s: %d videos to send to %s, %d already answered.",
            *(name, len(waiting), host, len(self._found) - folders),
        )
        if not waiting:
            return self._found
        self._client.require_key()
        try:
            for _ in tracked(self._ask(deque(waiting)), len(waiting), f"Asking {host}"):
                pass
        except Stopped as stop:
            kept = sum(outcome.status is not Status.ERROR for outcome in self._found.values())
            raise Stopped(
                f"{name} stopped with {kept:,} of {len(clips):,} videos answered, and those are "
                f"kept. {stop}"
            ) from None
        return self._found

    def _ask(self, waiting: deque[Clip]) -> Iterator[None]:
        """Yield as each clip is done. After a stop, the calls under way are still stored."""
        running: dict[Future[Reply | Outcome], Clip] = {}
        stop: Stopped | None = None
        pool = ThreadPoolExecutor(self._service.at_once)
        try:
            while running or (waiting and not stop):
                stop = stop or (self._hopeless() if waiting else None)
                # One call goes first, so that a wrong key or declaration costs no more.
                room = self._service.at_once if self._has_answered else 1
                while waiting and not stop and len(running) < room:
                    clip = waiting.popleft()
                    running[pool.submit(self._call, clip, self._stored.get(clip.sha256))] = clip
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    clip = running.pop(future)
                    try:
                        self._take(clip, future)
                    except Stopped as error:
                        stop = stop or error
                    if clip.sha256 in self._found:
                        yield
                    else:
                        waiting.appendleft(clip)
        except BaseException:
            self._finish(running)
            raise
        finally:
            pool.shutdown(wait=False)
        if stop:
            raise stop

    def _finish(self, running: Mapping[Future[Reply | Outcome], Clip]) -> None:
        """Keep the replies that are on their way, as after Ctrl-C. They are paid for."""
        self._client.closing.set()
        if running:
            log.info("Waiting for the calls that are under way: %d.", len(running))
        for future, clip in running.items():
            with suppress(Stopped):
                self._take(clip, future)

    def _call(self, clip: Clip, earlier: Reply | None) -> Reply | Outcome:
        """Take a clip one step further: send it, or poll for it."""
        if earlier and earlier.state == "ticket":
            return Reply("answer", self._client.result(earlier.body))
        try:
            body = self._send(clip)
        except NothingToEdit:
            return Outcome(Status.NOT_EDITED)
        except UnreadableVideo as error:
            return Outcome(Status.UNREADABLE, detail=str(error))
        except OSError as error:
            return Outcome.failed(error)
        return Reply("ticket" if self._service.poll else "answer", body)

    def _send(self, clip: Clip) -> str:
        # A file's own name often says whether it is fake, and who is in it.
        name = clip.sha256[:32]
        if self._condition is None:
            return self._client.submit(clip.path, name + clip.path.suffix.lower())
        from detectors.running.one_video import edited_copy  # Loads FFmpeg and torch.

        with edited_copy(clip.path, self._condition) as copy:
            return self._client.submit(copy, name + copy.suffix)

    def _take(self, clip: Clip, call: Future[Reply | Outcome]) -> None:
        try:
            result = call.result()
        except CallFailed as error:
            ticket = self._stored.get(clip.sha256)
            if ticket and ticket.age > TICKET_LIFE and not error.is_outage:
                self._keep(clip, Reply("expired", str(error)))
            failed = Outcome(Status.ERROR, detail=str(error))
            self._note(clip.sha256, failed, is_outage=error.is_outage)
            return
        if isinstance(result, Outcome):
            self._found[clip.sha256] = result
        elif self._store.touched_since_hashed(clip.path):
            self._found[clip.sha256] = FILE_CHANGED
        else:
            self._keep(clip, result)
            if result.state == "answer":
                self._note(clip.sha256, outcome_of(result.body, self._service))

    def _keep(self, clip: Clip, reply: Reply) -> None:
        self._before_keeping()
        self._stored[clip.sha256] = reply
        video = clip.name.encode(errors="replace").decode()
        self._store.replies.keep(
            *self._key, clip.sha256, reply, detector=self._client.name, video=video
        )

    def _note(self, sha256: str, outcome: Outcome, *, is_outage: bool = False) -> None:
        self._found[sha256] = outcome
        if outcome.status is not Status.ERROR:
            self._has_answered = True
            self._failures = 0
        elif is_outage or not self._has_answered:
            self._failures += 1

    def _hopeless(self) -> Stopped | None:
        if self._failures < MOST_FAILURES:
            return None
        last = next(reversed(self._found.values()))
        return Stopped(f"{self._failures:,} videos in a row failed. Of the last, {last.detail}")
