"""Calling a service within its limits, with retries, and sending its key to no other host."""

from __future__ import annotations

import json
import mimetypes
import random
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import partial
from pathlib import Path
from typing import Any, Literal
from urllib.parse import parse_qsl, quote, urljoin, urlsplit

import tenacity

from detectors.errors import DetectorError
from detectors.services.declaration import (
    PLACEHOLDER,
    HttpDeclaration,
    Secrets,
    is_http_url,
    is_secret,
    is_secret_name,
    parse_host,
)
from detectors.services.replies import is_turned_away, mentions_quota_or_payment, search_reply
from detectors.system.exchange import HttpReply, NoReply, exchange
from detectors.video.formats import SOUND_TYPES

LONGEST_BACKOFF = 60
POLLS_OF_AN_UNKNOWN_JOB = 30
"""A service may answer 404 for a job that it has only just taken."""
PROMPT_SECONDS = 10
"""A 503 that takes longer is a gateway that gave up waiting, while the service may have gone on."""

_BUSY = (408, 425, 429, 503)
_REFUSED = {401: "the key", 402: "the call for want of payment", 403: "the key"}

_CallKind = Literal["upload", "announcement", "storage", "poll"]
"""`upload` POSTs the video. `announcement` POSTs only the fields, and `storage` then PUTs the video
to the address in the reply. `poll` asks for the result."""


class CallFailed(Exception):
    """A call failed, so one video got no reply."""

    def __init__(
        self, message: str, *, is_outage: bool = False, may_be_charged: bool = False
    ) -> None:
        super().__init__(message)
        self.is_outage = is_outage
        """The cause is the service, and not this video."""
        self.may_be_charged = may_be_charged
        """The service got all of the video, and did not say that it turned it away."""


class _TransientFailure(CallFailed):
    """A call failed that may be repeated, since it cannot have a video charged for twice."""


class ServiceStopped(DetectorError):
    """No further video may be sent to the service. The message says why."""


class VideoRedirected(ServiceStopped):
    """The service got all of a video and pointed to another address, so it may have charged."""


class ServiceClient:
    """The client of one service in one command. Its limits hold across conditions and threads."""

    def __init__(self, name: str, service: HttpDeclaration) -> None:
        self.name = name
        self.service = service
        self.calls = 0
        self.closing = threading.Event()
        """Once it is set, nothing more is sent, and nothing waits."""
        self._secrets = Secrets(name)
        self._lock = threading.Lock()
        self._not_before = 0.0

    def require_key(self) -> None:
        """Raise if a variable is not set, before any work is done."""
        self._build_headers()
        self._build_fields("")
        url = self._secrets.expand_variables(self.service.url)
        for name, value in parse_qsl(urlsplit(url).query):
            if is_secret_name(name):
                self._secrets.register(value)

    def submit(self, path: Path, name: str) -> str:
        """Send a video, and return the reply: the answer, or a ticket to poll with."""
        service = self.service
        url = self._secrets.expand_variables(service.url)
        fields = self._build_fields(name)
        kind = SOUND_TYPES.get(Path(name).suffix) or mimetypes.guess_type(name)[0]
        kind = kind or "application/octet-stream"

        if service.file_field:
            files = {service.file_field: (name, path.read_bytes(), kind)}
            post = partial(self._send, "POST", url, self._build_headers(), data=fields, files=files)
            return self._redact_reply(self._call(post, "upload"), may_be_charged=True)
        body = {"json" if service.fields_as == "json" else "data": fields}
        post = partial(self._send, "POST", url, self._build_headers(), **body)
        response = self._call(post, "announcement")
        ticket = self._redact_reply(response)
        if not is_turned_away(ticket, service):
            # From the reply as it came, since a signature may hold the key.
            self._upload_to_storage(path, kind, search_reply(service.upload_to, response.content))
        return ticket

    def result(self, ticket: str) -> str:
        """Poll with a ticket until the service has finished, and return its answer."""
        url = self._build_poll_url(ticket)
        stated = map(self._secrets.expand_variables, (self.service.url, self.service.poll or ""))
        is_ours = _parse_origin(url) in set(map(_parse_origin, stated))
        get = partial(self._send, "GET", url, self._build_headers() if is_ours else {})
        deadline = time.monotonic() + self.service.timeout
        unknown = 0
        while True:
            response = self._call(get, "poll")
            if response.status == 404:
                unknown += 1
                if unknown >= POLLS_OF_AN_UNKNOWN_JOB or time.monotonic() > deadline:
                    raise CallFailed(self._describe_reply(response, "poll"))
            elif not search_reply(self.service.pending, reply := self._redact_reply(response)):
                return reply
            elif time.monotonic() > deadline:
                raise CallFailed(f"no result in {self.service.timeout:g} s", is_outage=True)
            self._wait(self.service.poll_every)

    def _upload_to_storage(self, path: Path, kind: str, signed: object) -> None:
        if not isinstance(signed, str) or not is_http_url(signed):
            raise CallFailed(f"the reply has no address at {self.service.upload_to}")
        if signed.startswith("http:") and self.service.url.startswith("https:"):
            raise ServiceStopped(
                f"{self.service.host} wants the video sent to {parse_host(signed)} unencrypted, "
                "which Evenface does not do. Ask the vendor for an https address."
            )

        def put() -> HttpReply:
            with path.open("rb") as file:
                # The address is signed, and may be anybody's storage. It never gets the key.
                return self._send("PUT", signed, {"Content-Type": kind}, content=file)

        try:
            self._call(put, "storage")
        except CallFailed as error:
            if not error.may_be_charged:  # If it may be, polling shows whether it has arrived.
                raise

    def _build_poll_url(self, ticket: str) -> str:
        template = self._secrets.expand_variables(self.service.poll or "")

        def value(place: str) -> str:
            if not isinstance(found := search_reply(place, ticket), str | int):
                raise ServiceStopped(f"The reply has nothing at {place} to poll by. Correct poll.")
            if template == f"{{{place}}}":
                return str(found)
            return quote(str(found), safe="", errors="replace")

        address = PLACEHOLDER.sub(lambda found: value(found[1]), template)
        try:
            return urljoin(self._secrets.expand_variables(self.service.url), address)
        except ValueError:
            raise CallFailed("the reply has no address to poll", is_outage=True) from None

    def _call(self, send: Callable[[], HttpReply], kind: _CallKind) -> HttpReply:
        """Make a call, and repeat it after each transient failure, up to `retries` times."""
        backoff = tenacity.wait_exponential(self.service.backoff, max=LONGEST_BACKOFF)
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(_TransientFailure),
            stop=tenacity.stop_after_attempt(self.service.retries + 1),
            wait=lambda state: backoff(state) * random.uniform(1, 1.25),
            sleep=self._wait,
            reraise=True,
        )
        return retrying(self._call_once, send, kind)

    def _call_once(self, send: Callable[[], HttpReply], kind: _CallKind) -> HttpReply:
        """Make one attempt, and decide whether a failure may have been charged for."""
        has_video = kind in ("upload", "storage")
        if kind != "storage":
            self._wait_for_rate_limit(is_paid=kind != "poll")
        try:
            response = send()
        except NoReply as error:
            problem, may_be_charged = f"the service gave {error}", has_video and error.has_arrived
        else:
            if response.status < 300 or (kind == "poll" and response.status == 404):
                return response
            self._raise_unless_transient(response, kind)
            problem = self._describe_reply(response, kind)
            may_be_charged = has_video and not _is_busy(response)
            if not may_be_charged:
                self._obey_retry_after(response)
        if may_be_charged:
            raise CallFailed(problem, is_outage=True, may_be_charged=True)
        raise _TransientFailure(problem, is_outage=True)

    def _describe_reply(self, response: HttpReply, kind: _CallKind) -> str:
        said = " ".join(self._secrets.redact(response.text).split())[:200]
        who = "upload address" if kind == "storage" else "service"
        return f"the {who} answered {response.status}" + (f": {said}" if said else "")

    def _raise_unless_transient(self, response: HttpReply, kind: _CallKind) -> None:
        status, host = response.status, self.service.host
        is_post = kind in ("upload", "announcement")
        if status in _BUSY or status >= 500:
            return
        problem = self._describe_reply(response, kind)
        if is_post and status >= 400 and mentions_quota_or_payment(problem):
            raise ServiceStopped(
                f"{host} refused the account: {problem}. Check its quota and payment."
            )
        # For a poll, 403 may only mean that this one job has expired.
        if status in _REFUSED and (is_post or (kind == "poll" and status != 403)):
            variables = " and ".join(self._secrets.variables) or "its headers"
            raise ServiceStopped(
                f"{host} refused {_REFUSED[status]} ({status}). Check {variables}."
            )
        if kind != "storage" and status < 400:
            target = self._secrets.redact(parse_host(response.headers.get("Location", "")))
            # Unlike 307 and 308, these do not ask for the same request again.
            stop = VideoRedirected if kind == "upload" and status in (302, 303) else ServiceStopped
            raise stop(
                f"{host} redirects to {target or 'another path'} ({status}). That is not "
                "followed, since the key and the video would go there. Declare the final address."
            )
        if is_post and status in (404, 405):
            raise ServiceStopped(f"{host} takes no upload at that address ({status}). Correct url.")
        raise CallFailed(problem)

    def _obey_retry_after(self, response: HttpReply) -> None:
        """Make every thread wait for as long as `Retry-After` says."""
        with suppress(KeyError, ValueError, OverflowError):
            stated = response.headers["Retry-After"]
            is_number = stated.replace(".", "", 1).isdecimal()
            until = None if is_number else parsedate_to_datetime(stated).timestamp()
            seconds = float(stated) if until is None else until - time.time()
            if seconds > self.service.timeout:
                raise ServiceStopped(
                    f"{self.service.host} asks for a pause of {seconds:,.0f} s, which is longer "
                    "than timeout. Run this again after that."
                )
            with self._lock:
                self._not_before = max(self._not_before, time.monotonic() + seconds)

    def _wait_for_rate_limit(self, *, is_paid: bool) -> None:
        service = self.service
        while True:
            with self._lock:
                if is_paid and service.max_calls is not None and self.calls >= service.max_calls:
                    raise ServiceStopped(
                        f"It has made all the calls that max_calls allows: {service.max_calls:,}. "
                        "Run this again for as many more, or raise max_calls."
                    )
                early = self._not_before - time.monotonic()
                if early <= 0 and not self.closing.is_set():
                    self.calls += is_paid
                    rate = service.requests_per_minute
                    self._not_before = time.monotonic() + (60 / rate if rate else 0)
                    return
            self._wait(early)

    def _wait(self, seconds: float) -> None:
        if self.closing.wait(max(seconds, 0)):
            raise ServiceStopped("It was stopped.")

    def _send(self, method: str, url: str, headers: dict[str, str], **body: Any) -> HttpReply:
        return exchange(method, url, self.service.timeout, headers=headers, **body)

    def _build_headers(self) -> dict[str, str]:
        headers = {}
        for name, stated in self.service.headers.items():
            headers[name] = value = self._secrets.expand_variables(stated).strip()
            if not (value.isascii() and value.isprintable()):
                raise DetectorError(
                    f"{self.name}: the header {name} has a character that HTTP does not allow. "
                    "Copy its value again."
                )
            if is_secret(name, value):
                self._secrets.register(value.rpartition(" ")[2])
        return headers

    def _build_fields(self, file_name: str) -> dict[str, Any]:
        fields = dict(self.service.fields)
        for name, value in fields.items():
            if isinstance(value, str):
                # Another field may name a model or a class, which replies must keep.
                value = self._secrets.expand_variables(value, is_key=is_secret_name(name + value))
                fields[name] = value.replace("{name}", file_name)
                if is_secret_name(name):
                    self._secrets.register(value)
        if self.service.fields_as == "json":
            return fields
        return {name: self._format_for_form(name, value) for name, value in fields.items()}

    def _format_for_form(self, name: str, value: object) -> list[str]:
        """Spell a field as stored replies were asked for: httpx would send `True` as `true`."""
        values = value if isinstance(value, list) else [value]
        if any(isinstance(each, dict | list) for each in values):
            raise DetectorError(
                f"{self.name}: the field {name} is nested, which a form cannot hold. Write it as "
                "one string, in the format that the service asks for."
            )
        return list(map(str, values))

    def _redact_reply(self, response: HttpReply, *, may_be_charged: bool = False) -> str:
        try:
            return json.dumps(self._secrets.redact_json(json.loads(response.content)))
        except (ValueError, RecursionError):
            begins = self._secrets.redact(response.text)[:300]
            raise CallFailed(
                f"the reply is not JSON that can be read. It begins {begins!r}",
                is_outage=True,
                may_be_charged=may_be_charged,
            ) from None


def _is_busy(response: HttpReply) -> bool:
    """Whether the service says that it did nothing with the request."""
    is_prompt = response.seconds < PROMPT_SECONDS
    return is_prompt if response.status == 503 else response.status in _BUSY


def _parse_origin(url: str) -> tuple[str, str]:
    return url.partition(":")[0].lower(), parse_host(url)
