"""Calling a service: within its limits, with retries, and with its key for nobody else."""

from __future__ import annotations

import json
import mimetypes
import random
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, quote, urljoin, urlsplit

import requests
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from detectors.errors import DetectorError
from detectors.services.declaration import PLACEHOLDER, Http, host_of, is_secret, names_a_key
from detectors.services.replies import value_at
from detectors.services.secrets import Secrets

LONGEST_BACKOFF = 60
CONNECT_SECONDS = 30

_PASSING = (408, 425, 429, 500, 502, 503, 504)
_REFUSED = {401: "the key", 402: "the call for want of payment", 403: "the key"}


class CallFailed(Exception):
    """One video got no reply, and the next run asks again."""

    def __init__(self, message: str, *, is_outage: bool = False) -> None:
        super().__init__(message)
        self.is_outage = is_outage
        """The cause is the service, and not this video."""


class Stopped(DetectorError):
    """No further video is to be sent."""


class Client:
    """One service for one command, so that its limits hold across conditions and threads."""

    def __init__(self, name: str, service: Http) -> None:
        self.name = name
        self.service = service
        self.calls = 0
        self.closing = threading.Event()
        """Once it is set, nothing more is sent, and nothing waits."""
        self._secrets = Secrets(name)
        self._lock = threading.Lock()
        self._not_before = 0.0

    def require_key(self) -> None:
        """Find a variable that is not set, before any work."""
        self._headers()
        self._fields("")
        for name, value in parse_qsl(urlsplit(self._secrets.filled(self.service.url)).query):
            if names_a_key(name):
                self._secrets.keep(value)

    def submit(self, path: Path, name: str) -> str:
        """Send a video, and give the reply: its answer, or what `result` polls by."""
        service = self.service
        url = self._secrets.filled(service.url)
        fields = self._fields(name)
        kind = mimetypes.guess_type(name)[0] or "application/octet-stream"

        def post() -> requests.Response:
            if service.file_field is None:
                body = {"json" if service.fields_as == "json" else "data": fields}
                return self._send("POST", url, self._headers(), **body)
            with path.open("rb") as file:
                files = {service.file_field: (name, file, kind)}
                return self._send("POST", url, self._headers(), data=fields, files=files)

        response = self._retried(post, is_paid=True)
        reply = self._json(response)
        if service.upload_to:
            # From the reply as it came, since a signature may hold the key.
            self._upload(path, kind, value_at(service.upload_to, response.text))
        return reply

    def result(self, ticket: str) -> str:
        """Poll until the service has finished with the video that it gave this reply for."""
        url = self._address_to_poll(ticket)
        stated = (self.service.url, self.service.poll or "")
        is_ours = _origin(url) in {_origin(self._secrets.filled(each)) for each in stated}
        headers = self._headers() if is_ours else {}
        deadline = time.monotonic() + self.service.timeout
        while True:
            reply = self._json(self._retried(lambda: self._send("GET", url, headers)))
            if not value_at(self.service.pending, reply):
                return reply
            if time.monotonic() > deadline:
                raise CallFailed(f"no result in {self.service.timeout:g} s", is_outage=True)
            self._wait(self.service.poll_every)

    def _upload(self, path: Path, kind: str, signed: object) -> None:
        if not isinstance(signed, str) or not signed.startswith(("https://", "http://")):
            raise CallFailed(f"the reply has no address at {self.service.upload_to}")

        def put() -> requests.Response:
            with path.open("rb") as file:
                # The address is signed, and may be anybody's storage. It never gets the key.
                return self._send("PUT", signed, {"Content-Type": kind}, data=file)

        self._retried(put, is_api=False)

    def _address_to_poll(self, ticket: str) -> str:
        template = self._secrets.filled(self.service.poll or "")

        def value(place: str) -> str:
            if not isinstance(found := value_at(place, ticket), str | int):
                raise Stopped(f"The reply has nothing at {place} to poll by. Correct poll.")
            return str(found) if template == f"{{{place}}}" else quote(str(found), safe="")

        address = PLACEHOLDER.sub(lambda found: value(found[1]), template)
        return urljoin(self._secrets.filled(self.service.url), address)

    def _retried(
        self, send: Callable[[], requests.Response], *, is_paid: bool = False, is_api: bool = True
    ) -> requests.Response:
        service = self.service
        for attempt in range(service.retries + 1):
            if is_api:
                self._take_turn(is_paid=is_paid)
            pause = min(service.backoff * 2**attempt, LONGEST_BACKOFF) * random.uniform(1, 1.25)
            try:
                response = send()
            except requests.RequestException as error:
                # Its own text has the address, and so perhaps the key.
                problem = f"no reply from the service ({type(error).__name__})"
                if is_paid and isinstance(error, requests.ReadTimeout):
                    break  # It has the video, and may charge for it.
            else:
                if response.status_code < 300:
                    return response
                problem = self._problem(response, is_paid=is_paid, is_api=is_api)
                self._hold_back(response)
            if attempt < service.retries:
                self._wait(pause)
        raise CallFailed(problem, is_outage=True)

    def _problem(self, response: requests.Response, *, is_paid: bool, is_api: bool) -> str:
        """Describe a failure that may pass, and raise for any other."""
        status, host = response.status_code, self.service.host
        said = " ".join(self._secrets.hidden_in(response.text).split())[:200]
        problem = f"the {'service' if is_api else 'upload address'} answered {status}: {said}"
        if status in _PASSING:
            return problem
        # For a poll, 403 may only mean that this one job has expired.
        if status in _REFUSED and (is_paid or (is_api and status != 403)):
            variables = " and ".join(self._secrets.variables) or "its headers"
            raise Stopped(f"{host} refused {_REFUSED[status]} ({status}). Check {variables}.")
        if is_api and status < 400:
            target = self._secrets.hidden_in(host_of(response.headers.get("Location", "")))
            raise Stopped(
                f"{host} redirects to {target or 'another path'} ({status}). That is not "
                "followed, since the key and the video would go there. Declare the final address."
            )
        if is_paid and status in (404, 405):
            raise Stopped(f"{host} takes no upload at that address ({status}). Correct url.")
        raise CallFailed(problem)

    def _hold_back(self, response: requests.Response) -> None:
        """Make every thread wait for as long as `Retry-After` says."""
        with suppress(InvalidHeader, KeyError):
            stated = response.headers["Retry-After"]
            is_number = stated.replace(".", "", 1).isdecimal()
            seconds = float(stated) if is_number else Retry().parse_retry_after(stated)
            if seconds > self.service.timeout:
                raise Stopped(
                    f"{self.service.host} asks for a pause of {seconds:,.0f} s, which is longer "
                    "than timeout. Run this again after that."
                )
            with self._lock:
                self._not_before = max(self._not_before, time.monotonic() + seconds)

    def _take_turn(self, *, is_paid: bool) -> None:
        service = self.service
        while True:
            with self._lock:
                if is_paid and service.max_calls is not None and self.calls >= service.max_calls:
                    raise Stopped(
                        f"It has made its {service.max_calls:,} calls. Run this again for as "
                        "many more, or raise max_calls."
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
            raise Stopped("It was stopped.")

    def _send(
        self, method: str, url: str, headers: dict[str, str], **body: Any
    ) -> requests.Response:
        return requests.request(
            method,
            url,
            headers=headers,
            # Without it, an entry in ~/.netrc would replace the key.
            auth=None if urlsplit(url).username else lambda request: request,
            allow_redirects=False,
            timeout=(CONNECT_SECONDS, self.service.timeout),
            **body,
        )

    def _headers(self) -> dict[str, str]:
        headers = {name: self._secrets.filled(v) for name, v in self.service.headers.items()}
        for name, value in headers.items():
            if not (value.isascii() and value.isprintable()):
                raise DetectorError(
                    f"{self.name}: the header {name} has a character that HTTP does not allow. "
                    "Copy its value again."
                )
            if is_secret(name, value):
                self._secrets.keep(value.rpartition(" ")[2])
        return headers

    def _fields(self, file_name: str) -> dict[str, Any]:
        fields = dict(self.service.fields)
        for name, value in fields.items():
            if isinstance(value, str):
                # Another field may name a model or a class, which replies must keep.
                filled = self._secrets.filled(value, is_key=names_a_key(name + value))
                fields[name] = filled.replace("{name}", file_name)
                if names_a_key(name):
                    self._secrets.keep(filled)
        return fields

    def _json(self, response: requests.Response) -> str:
        try:
            return json.dumps(self._secrets.hidden_in_json(response.json()))
        except (ValueError, RecursionError):
            begins = self._secrets.hidden_in(response.text)[:100]
            raise CallFailed(f"the reply is not JSON. It begins {begins!r}") from None


def _origin(url: str) -> tuple[str, str]:
    return urlsplit(url).scheme, host_of(url)
