"""A reverse proxy on loopback, which like most does not pass on the Host header."""

import http.client
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Relay(BaseHTTPRequestHandler):
    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {k: v for k, v in self.headers.items() if k.lower() not in ("host", "connection")}
        upstream = http.client.HTTPConnection("127.0.0.1", self.server.upstream)
        upstream.request(self.command, self.path, body, headers)
        answer = upstream.getresponse()
        content = answer.read()
        if self.server.lose_answer_to and self.server.lose_answer_to in self.path:
            self.server.lose_answer_to = None
            return self.send_error(502)
        self.send_response_only(answer.status)
        for name, value in answer.getheaders():
            if name.lower() not in ("transfer-encoding", "connection"):
                self.send_header(name, value)
        self.end_headers()
        return self.wfile.write(content)

    do_GET = do_POST = do_PATCH = do_DELETE = relay

    def log_message(self, *_):
        pass


@contextmanager
def proxy_to(port):
    """Set `lose_answer_to` to part of a path: the next such request lands, and gets a 502."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Relay) as server:
        server.upstream, server.lose_answer_to = port, None
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def free_port():
    with ThreadingHTTPServer(("127.0.0.1", 0), Relay) as server:
        return server.server_port
