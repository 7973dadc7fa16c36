"""One HTTP request, with limits on the whole reply's time and size.

requests limits only each read, and does not say whether a failed request had been sent whole.
"""

from __future__ import annotations

import io
import threading
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, wait
from dataclasses import dataclass
from typing import IO, Any

import requests
import urllib3

CONNECT_SECONDS = 30
LARGEST_REPLY = 10_000_000
"""In bytes, once it is unpacked."""

_PART = 1 << 16


@dataclass(frozen=True)
class Response:
    status: int
    headers: Mapping[str, str]
    content: bytes
    seconds: float
    """From the end of the request to the end of the reply."""

    @property
    def text(self) -> str:
        return self.content.decode(errors="replace")


class NoReply(OSError):
    """A request got no reply that can be used. The message holds no address, and so no key."""

    def __init__(self, message: str, *, has_arrived: bool) -> None:
        super().__init__(message)
        self.has_arrived = has_arrived
        """All of its body was sent, so the server may have acted on it."""


def exchange(method: str, url: str, timeout: float, **parts: Any) -> Response:
    """Make a request, and follow no redirect. `parts` are as `requests.Request` takes them.

    Sending may take any time while it goes on. It may stall for `timeout` seconds, and the whole
    reply may take as long again.
    """
    call = _Call(timeout)
    request = requests.Request(method, url, **parts)
    # In a thread of its own, which can be left behind whatever the server does.
    threading.Thread(target=call.make, args=(request,), daemon=True).start()
    return call.response()


class _Session(requests.Session):
    def get_redirect_target(self, resp: requests.Response) -> None:
        """Give none. Even told not to follow one, requests would parse it and read its body."""


class _Call:
    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._deadline = time.monotonic() + CONNECT_SECONDS
        self._has_arrived = False
        self._is_over = False
        self._lock = threading.Lock()
        self._result: Future[Response] = Future()

    def response(self) -> Response:
        while not wait([self._result], min(self._deadline - time.monotonic(), 1)).done:
            with self._lock:
                self._is_over = time.monotonic() > self._deadline
                if self._is_over:
                    raise self._timed_out()
        return self._result.result()

    def make(self, request: requests.Request) -> None:
        try:
            self._result.set_result(self._sent(request))
        except NoReply as error:
            self._result.set_exception(error)
        except (OSError, ValueError, urllib3.exceptions.HTTPError) as error:
            self._result.set_exception(self._failure(f"no reply ({type(error).__name__})"))
        except BaseException as error:
            self._result.set_exception(error)

    def _sent(self, request: requests.Request) -> Response:
        with _Session() as session:
            prepared = session.prepare_request(request)
            content = prepared.body.encode() if isinstance(prepared.body, str) else prepared.body
            if content:
                file = io.BytesIO(content) if isinstance(content, bytes) else content
                prepared.body = self._in_parts(file)  # type: ignore[assignment]
            else:
                self._deadline = time.monotonic() + self._timeout
            settings = session.merge_environment_settings(prepared.url, {}, True, None, None)
            # Our deadline comes first. This one only ends a thread that was left behind.
            longest = max(self._timeout, CONNECT_SECONDS) + 1
            with session.send(
                prepared, allow_redirects=False, timeout=longest, **settings
            ) as reply:
                whole = self._content(reply)
        seconds = self._timeout - (self._deadline - time.monotonic())
        return Response(reply.status_code, reply.headers, whole, seconds)

    def _in_parts(self, file: IO[bytes]) -> Iterator[bytes]:
        part = file.read(_PART)
        while part:
            following = file.read(_PART)
            self._allow(self._timeout, is_last=not following)
            yield part
            part = following

    def _allow(self, seconds: float, *, is_last: bool = False) -> None:
        """Move the deadline, unless it has passed. From then on nothing more may be sent."""
        with self._lock:
            if self._is_over:
                raise self._timed_out()
            self._deadline = time.monotonic() + seconds
            self._has_arrived = is_last

    def _content(self, reply: requests.Response) -> bytes:
        content = bytearray()
        while not self._is_over and (part := reply.raw.read1(_PART, decode_content=True)):
            content += part
            if len(content) > LARGEST_REPLY:
                raise self._failure(f"a reply of over {LARGEST_REPLY / 1e6:g} MB")
        return bytes(content)

    def _timed_out(self) -> NoReply:
        return self._failure("no whole reply in time" if self._has_arrived else "no reply in time")

    def _failure(self, message: str) -> NoReply:
        return NoReply(message, has_arrived=self._has_arrived)
