"""Scoring videos with HTTP services, and paying once for each.

Services are called from this process and not from the workers. So their limits hold however many
workers there are, a lost worker repeats no call, and no key goes to a cluster.
"""

from __future__ import annotations

import logging
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import product
from pathlib import Path

from audit.text import plural
from detectors.errors import DetectorError, NothingToEdit, UnreadableVideo
from detectors.outcome import Outcome, Status
from detectors.recipe import Recipe
from detectors.services.client import CallFailed, ServiceClient, ServiceStopped, VideoRedirected
from detectors.services.declaration import HttpDeclaration, get_service
from detectors.services.replies import is_turned_away, read_model_version, read_outcome
from detectors.system.progress import track
from detectors.video.conditions import Condition
from detectors.video.formats import is_sound
from evenface.scoring.footage import HashedSet
from evenface.workspace.lost_store import require_earlier_replies
from evenface.workspace.reply_table import Reply
from evenface.workspace.sinks import ABSENT, Sink
from evenface.workspace.store import Store

log = logging.getLogger("evenface")

MOST_FAILURES = 10
"""So many failures in a row are not caused by the videos, so the calls stop."""
TICKET_LIFE = timedelta(days=1)
"""A ticket expires only after this time. Before, the service may not know it yet, or be asked
wrongly."""

_NO_FILE = Outcome(Status.ERROR, detail="a folder of frames cannot be sent as one file")
_IN_FLIGHT = Reply("unanswered", "Evenface was stopped while the video was on its way")
_FILE_CHANGED = Reply("unanswered", "the file was changed while it was being sent")


@dataclass
class Services:
    """What the calls of one command share: each service's client, and the models that it named."""

    resend: bool = False
    """Send again the videos that may have been charged for and have no answer that can be used."""
    clients: dict[str, ServiceClient] = field(default_factory=dict)
    models: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    """Each service's answers, counted by the model that they name."""
    has_superseded: bool = False

    def make_sinks(
        self,
        store: Store,
        recipes: Mapping[str, Recipe],
        videos: HashedSet,
        condition: Condition | None,
        rescore: bool,
    ) -> dict[str, Sink[list[Outcome]]]:
        """Make a sink for each of the recipes that is a service."""
        services = {name: http for name, each in recipes.items() if (http := get_service(each))}
        if services and condition is None and not (rescore or self.resend):
            require_earlier_replies(store, services, videos.names)
        for name, service in services.items():
            self.clients.setdefault(name, ServiceClient(name, service))

        # Not before the first new reply, so that a refused key outdates nothing. From then on a
        # run that is interrupted goes on where it was, and never mixes two models' answers.
        def supersede() -> None:
            if rescore and not self.has_superseded:
                store.replies.supersede(product((recipes[n].key for n in services), videos.names))
                self.has_superseded = True

        return {
            name: _ServiceSink(
                self, name, store, recipes[name], videos, condition, rescore, supersede
            )
            for name in services
        }

    def read_reusable(
        self, store: Store, key: tuple[str, str], service: HttpDeclaration
    ) -> dict[str, Reply]:
        """Return the stored replies that keep their videos from being sent, by hash."""
        stored = store.replies.read_latest(*key, service)
        if not self.resend:
            return stored
        models = None, store.replies.find_latest_model(key[0], service)

        def can_be_used(reply: Reply) -> bool:
            if reply.state != "answer":
                return reply.state == "ticket"
            is_answered = read_outcome(reply.body, service).status is not Status.ERROR
            return is_answered and read_model_version(reply.body, service) in models

        return {sha256: reply for sha256, reply in stored.items() if can_be_used(reply)}


@dataclass(frozen=True)
class _VideoCall:
    """One call for one video: an upload, or a poll with its ticket."""

    sha256: str
    path: Path
    upload_row: int | None
    """For an upload, the row in the store that says that it is under way."""


class _ServiceSink(Sink[list[Outcome]]):
    """One service's scores of some videos. `fetch` leaves none for the workers to make."""

    activity = "Asking"

    def __init__(
        self,
        services: Services,
        name: str,
        store: Store,
        recipe: Recipe,
        videos: HashedSet,
        condition: Condition | None,
        rescore: bool,
        before_storing: Callable[[], None],
    ) -> None:
        super().__init__(recipe, condition)
        self._services = services
        self._client = services.clients[name]
        self._service = self._client.service
        self._variables = self._service.hash_setting_variables()
        self._models = services.models[name]
        self._store = store
        self._videos = videos
        self._nouns = videos.video_set.nouns
        self._rescore = rescore
        self._before_storing = before_storing
        self._stored: dict[str, Reply] = {}
        self._found: dict[str, Outcome] = {}
        self._held: set[str] = set()
        """The videos without an answer that the next run will not send."""
        self._has_answered = False
        self._failures = 0

    def lacks(self, sha256: str) -> bool:
        return sha256 not in self._found

    def add(self, path: Path, sha256: str, outcome: Outcome) -> None:
        """Take an outcome that cost nothing. It is not stored, since only replies are."""
        self._found[sha256] = outcome

    def results(self, hashes: Sequence[str | None]) -> list[Outcome]:
        return [self._found[sha256] if sha256 else ABSENT for sha256 in hashes]

    def fetch(self) -> None:
        """Read the stored replies, and call the service for the other videos."""
        paths = self._videos.paths
        self._require_same_variables()
        # Not earlier: another sink may have stored or superseded replies since this one was made.
        if not self._rescore or self._services.has_superseded:
            self._stored = self._services.read_reusable(self._store, self._key, self._service)
        self._found = {sha256: _NO_FILE for sha256, path in paths.items() if path.is_dir()}
        for sha256 in paths.keys() & self._stored.keys():
            self._read_reply(sha256, self._stored[sha256])
        self._failures = 0  # Those of earlier runs say nothing of the service as it is now.
        waiting = deque(filter(self.lacks, paths))
        name, host = self._client.name, self._service.host
        to_send = self._nouns.count_items(len(waiting))
        log.info("%s: %s to send to %s, %d already answered.", name, to_send, host, self._answered)
        try:
            if stop := self._check_models():
                raise stop
            if waiting:
                self._client.require_key()
                for _ in track(self._ask(waiting), len(waiting), f"{self.activity} {host}"):
                    pass
        except ServiceStopped as stop:
            resume = " To go on, leave out --rescore." if self._services.has_superseded else ""
            raise DetectorError(
                f"{name} stopped with {self._answered:,} of {self._nouns.count_items(len(paths))} "
                f"answered, and those are kept. {stop}{resume}"
            ) from None
        finally:
            self._warn_of_held()

    def _require_same_variables(self) -> None:
        if changed := self._store.replies.list_changed_variables(self.recipe.key, self._variables):
            raise DetectorError(
                f"{self._client.name} gave its stored replies with another value of "
                f"{' and '.join(changed)}, so they may be those of another model. Restore that "
                "value. Or give the detector a new `version` in audit.toml, and everything is "
                "sent again."
            )

    @property
    def _answered(self) -> int:
        return sum(outcome.status is not Status.ERROR for outcome in self._found.values())

    def _warn_of_held(self) -> None:
        if self._held:
            item = self._nouns.item
            log.warning(
                self._nouns.adapt(
                    "%s may have charged for %s without an answer that can be used. Such a video "
                    "has the status error, and is sent again only with --resend."
                ),
                self._client.name,
                plural(len(self._held), item if self.condition is None else f"edited {item}"),
            )

    def _ask(self, waiting: deque[str]) -> Iterator[None]:
        """Make the calls, and yield as each video is done. A stop still stores those under way."""
        running: dict[Future[Reply | Outcome], _VideoCall] = {}
        stop: ServiceStopped | None = None
        pool = ThreadPoolExecutor(self._service.at_once)
        try:
            while running or (waiting and not stop):
                # One call goes first, so that a wrong key or declaration costs no more.
                room = self._service.at_once if self._has_answered else 1
                while waiting and not stop and len(running) < room:
                    call = self._prepare_call(waiting.popleft())
                    running[pool.submit(self._call, call)] = call
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    call = running.pop(future)
                    try:
                        self._handle_result(call, future)
                    except ServiceStopped as error:
                        stop = stop or error
                    if self.lacks(call.sha256):
                        waiting.appendleft(call.sha256)
                    else:
                        yield
                stop = stop or self._check_models() or (self._check_failures() if waiting else None)
        except BaseException:
            self._finish(running)
            raise
        finally:
            pool.shutdown(wait=False)
        if stop:
            raise stop

    def _finish(self, running: Mapping[Future[Reply | Outcome], _VideoCall]) -> None:
        """Keep the replies that are on their way, as after Ctrl-C. They are paid for."""
        self._client.closing.set()
        if running:
            log.info("Waiting for the calls that are under way: %d.", len(running))
        for future, call in running.items():
            with suppress(ServiceStopped):
                self._handle_result(call, future)

    def _prepare_call(self, sha256: str) -> _VideoCall:
        path = self._videos.paths[sha256]
        if sha256 in self._stored:  # It has a ticket.
            return _VideoCall(sha256, path, upload_row=None)
        # Stored before the upload begins, so that it is not repeated even after a kill.
        return _VideoCall(sha256, path, self._insert_reply(sha256, _IN_FLIGHT))

    def _insert_reply(self, sha256: str, reply: Reply) -> int:
        names = {"detector": self._client.name, "video": self._videos.names[sha256]}
        return self._store.replies.save(*self._key, sha256, reply, **names)

    def _call(self, call: _VideoCall) -> Reply | Outcome:
        if call.upload_row is None:
            return Reply("answer", self._client.result(self._stored[call.sha256].body))
        try:
            body = self._send(call)
        except NothingToEdit:
            return Outcome(Status.NOT_EDITED)
        except UnreadableVideo as error:
            return Outcome(Status.UNREADABLE, detail=str(error))
        except OSError as error:
            return Outcome.failed(error)
        is_ticket = self._service.poll and not is_turned_away(body, self._service)
        return Reply("ticket" if is_ticket else "answer", body)

    def _send(self, call: _VideoCall) -> str:
        # A file's own name often says whether it is fake, and who is in it.
        name = call.sha256[:32]
        if self.condition is None:
            if is_sound(call.path):  # A service may charge for an empty file, and score it.
                from detectors.video.sound import check_sound  # Loads FFmpeg.

                check_sound(call.path)
            return self._client.submit(call.path, name + call.path.suffix.lower())
        from detectors.running.scorer import write_edited_copy  # Loads FFmpeg and torch.

        with write_edited_copy(call.path, self.condition) as copy:
            return self._client.submit(copy, name + copy.suffix)

    def _handle_result(self, call: _VideoCall, future: Future[Reply | Outcome]) -> None:
        try:
            result = future.result()
        except ServiceStopped as stop:
            is_held = isinstance(stop, VideoRedirected)
            self._save_reply(call, Reply("unanswered", str(stop)) if is_held else None)
            raise
        except CallFailed as error:
            self._handle_failure(call, error)
            return
        if isinstance(result, Outcome):
            self._save_reply(call, None)
            self.add(call.path, call.sha256, result)
        else:
            has_changed = call.upload_row and self._store.has_changed_since_hash(call.path)
            self._save_reply(call, _FILE_CHANGED if has_changed else result)

    def _handle_failure(self, call: _VideoCall, error: CallFailed) -> None:
        ticket = self._stored.get(call.sha256)
        if call.upload_row and error.may_be_charged:
            self._save_reply(call, Reply("unanswered", str(error)))
        elif ticket and ticket.age > TICKET_LIFE and not error.is_outage:
            self._save_reply(call, Reply("expired", str(error)))
        else:
            self._save_reply(call, None)
            self.add(call.path, call.sha256, Outcome(Status.ERROR, detail=str(error)))
            # Once the service has answered, a video that it refuses says nothing of the next.
            self._failures += error.is_outage or not self._has_answered

    def _save_reply(self, call: _VideoCall, reply: Reply | None) -> None:
        """Store a call's reply, and read it. The reply is None for a call that cost nothing."""
        if reply:
            self._before_storing()
        if call.upload_row:
            self._store.replies.finish_upload(call.upload_row, reply)
        elif reply:
            self._insert_reply(call.sha256, reply)
        if reply:
            self._stored[call.sha256] = reply
            self._read_reply(call.sha256, reply)

    def _read_reply(self, sha256: str, reply: Reply) -> None:
        if reply.state == "ticket":
            return
        if reply.state == "answer":
            outcome = read_outcome(reply.body, self._service)
        else:
            outcome = Outcome(Status.ERROR, detail=reply.body)
        self._found[sha256] = outcome
        if outcome.status is Status.ERROR:
            self._failures += 1
            if reply.state != "answer" or not is_turned_away(reply.body, self._service):
                self._held.add(sha256)
            return
        if not self._has_answered:  # Not earlier, so that a mistyped value can be corrected.
            self._store.replies.remember_variables(self.recipe.key, self._variables)
        self._has_answered = True
        self._failures = 0
        if model := read_model_version(reply.body, self._service):
            self._models[model] += 1

    def _check_failures(self) -> ServiceStopped | None:
        if self._failures < MOST_FAILURES:
            return None
        last = next(reversed(self._found.values()))
        return ServiceStopped(
            f"{self._failures:,} {self._nouns.items} in a row failed. Of the last: {last.detail}"
        )

    def _check_models(self) -> ServiceStopped | None:
        if len(self._models) < 2:
            return None
        counts = " and ".join(f"{n:,} by {model!r}" for model, n in self._models.most_common(4))
        return ServiceStopped(
            f"Its answers name different models, {counts}, and an audit is of one. With --resend, "
            "the videos that an earlier model answered are sent again. If that place in its "
            "replies does not name the model, correct model_version."
        )
