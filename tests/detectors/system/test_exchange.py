import gzip
import logging
import ssl
import time
import tracemalloc

import pytest

from detectors.system import exchange as exchanging
from detectors.system.exchange import LARGEST_REPLY, NoReply, exchange
from tests.support.nginx import certificate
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


@pytest.mark.slow
def test_an_upload_may_take_longer_than_any_limit_while_it_goes_on(monkeypatch):
    monkeypatch.setattr(exchanging, "CONNECT_SECONDS", 1)
    with serving(SlowLine) as server:
        assert exchange("POST", f"{server.url}/all", 1, files=VIDEO).content == b'"whole"'


def test_an_upload_that_breaks_off_has_not_arrived():
    with serving(SlowLine) as server, pytest.raises(NoReply) as raised:
        exchange("POST", f"{server.url}/3", 60, files=VIDEO)
    assert not raised.value.has_arrived


class Recorder(Api):
    def do_POST(self):
        self.note()
        if not self.has_trouble():
            self.reply(200, "fine")

    do_GET = do_POST


@pytest.fixture
def server(monkeypatch):
    for kind in ("http", "https", "all", "no"):
        for name in (f"{kind}_proxy", f"{kind}_proxy".upper()):
            monkeypatch.delenv(name, raising=False)
    with serving(Recorder) as running:
        yield running


def gzipped(content, layers=1):
    for _ in range(layers - 1):
        content = gzip.compress(content)
    return lambda api: api.reply(200, content, {"Content-Encoding": ", ".join(["gzip"] * layers)})


@pytest.mark.parametrize("layers", [1, 2])
def test_a_compressed_reply_is_unpacked_only_up_to_the_limit(server, layers):
    bomb = gzip.compress(bytes(LARGEST_REPLY)) * 30
    server.troubles = [gzipped(gzip.compress(b"small"), layers), gzipped(bomb, layers)]
    assert exchange("GET", server.url, 60).content == b"small"
    tracemalloc.start()
    try:
        with pytest.raises(NoReply, match="over 10 MB"):
            exchange("GET", server.url, 60)
        assert tracemalloc.get_traced_memory()[1] < 4 * LARGEST_REPLY
    finally:
        tracemalloc.stop()


def test_the_address_is_not_logged_and_its_password_is_sent(server, caplog):
    caplog.set_level(logging.DEBUG)
    exchange("POST", server.url.replace("//", "//me:hunter2@") + "/?key=a%2Fsecret", 60, json={})
    (seen,) = server.seen
    assert (seen.path, seen.body) == ("/?key=a%2Fsecret", b"{}")
    assert "Basic bWU6aHVudGVyMg==" in seen.headers
    assert "chunked" not in seen.headers
    assert ("secret" in caplog.text, "hunter2" in caplog.text) == (False, False)


@pytest.mark.parametrize(
    ("no_proxy", "is_proxied"),
    [("", True), ("10.0.0.0/8,fd00::/8", True), ("127.0.0.1", False), ("a.b, 127.0.0.0/8", False)],
)
def test_the_proxy_is_used_except_for_no_proxy(server, monkeypatch, no_proxy, is_proxied):
    monkeypatch.setenv("http_proxy", server.url.removeprefix("http://"))
    monkeypatch.setenv("no_proxy", no_proxy)
    exchange("GET", f"{server.url}/x", 60)
    assert server.seen[0].path == (f"{server.url}/x" if is_proxied else "/x")


def test_a_proxy_that_cannot_be_used_is_named_without_its_password(server, monkeypatch):
    monkeypatch.setenv("http_proxy", server.url.replace("http://", "gopher://me:hunter2@"))
    with pytest.raises(NoReply, match="proxy cannot be used") as raised:
        exchange("GET", server.url, 60)
    assert "hunter2" not in str(raised.value)


def test_a_port_that_is_too_high_does_not_wrap_round(server):
    with pytest.raises(NoReply):
        exchange("GET", f"http://127.0.0.1:{server.server_port + 65536}", 60)
    assert server.seen == []


def test_a_certificate_is_trusted_once_it_is_named(server, tmp_path, monkeypatch):
    files = certificate(tmp_path)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*files)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    url = server.url.replace("http", "https")
    with pytest.raises(NoReply, match="SSL_CERT_FILE") as raised:
        exchange("POST", url, 60, content=b"video")
    assert not raised.value.has_arrived
    monkeypatch.setenv("SSL_CERT_FILE", str(files[0]))
    assert exchange("POST", url, 60, content=b"video").status == 200
