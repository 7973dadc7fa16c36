import time

import pytest

from detectors.system import exchange as exchanging
from detectors.system.exchange import NoReply, exchange
from tests.support.vendors import Api, serving

VIDEO = {"video": ("a.mp4", bytes(40_000_000))}  # More than the system's buffers take.


class SlowLine(Api):
    def do_POST(self):
        left = int(self.headers["Content-Length"])
        while left and not self.path.endswith(f"/{left // 10_000_000}"):
            left -= len(self.rfile.read(min(left, 1_000_000)))
            time.sleep(0.04)
        if not left:
            self.reply(200, "whole")


def test_an_upload_may_take_longer_than_any_limit_while_it_goes_on(monkeypatch):
    monkeypatch.setattr(exchanging, "CONNECT_SECONDS", 1)
    with serving(SlowLine) as server:
        assert exchange("POST", f"{server.url}/all", 1, files=VIDEO).content == b'"whole"'


def test_an_upload_that_breaks_off_has_not_arrived():
    with serving(SlowLine) as server, pytest.raises(NoReply) as raised:
        exchange("POST", f"{server.url}/3", 60, files=VIDEO)
    assert not raised.value.has_arrived
