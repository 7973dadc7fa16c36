"""Stand-ins on loopback for three vendors' APIs, as their SDKs and public clients describe them.

A "video" here is a file that holds its own score as text, or `none` for one without a face.
"""

import json
import threading
import time
from contextlib import contextmanager
from email.parser import BytesParser
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qs

KEY = "sk-live/0123456789"


class Api(BaseHTTPRequestHandler):
    def do_POST(self):
        if self.is_turned_away():
            return
        vendor = self.server
        if self.path == "/api/files/aws-presigned":
            (name,) = parse_qs(self.body.decode())["fileName"]
            signed = {"signedUrl": f"{vendor.storage.url}/{name}?signature=abc"}
            self.reply(200, {"requestId": name, "response": signed})
        elif self.path == "/v2/video/sync":
            score = vendor.model(self.file("video"))
            found = {"is_detected": (score or 0) > 0.5, "confidence": score or 0}
            found["no_faces_found"] = score is None
            self.reply(200, {"report": {"deepfake_video": found}, "account": KEY})
        else:
            score = vendor.model(self.file("media"))
            frames = [
                {"classes": [{"class": "none", "score": 1 - p}, {"class": "deepfake", "score": p}]}
                for p in ([] if score is None else [score / 2, score, 0])
            ]
            self.reply(200, {"status": [{"response": {"output": frames}}]})

    def do_PUT(self):
        self.note()
        self.server.files[self.path[1:].partition("?")[0]] = self.body
        self.reply(200, None)

    def do_GET(self):
        if self.is_turned_away():
            return
        polls = sum(seen.path == self.path for seen in self.server.seen)
        if polls == 1:
            self.reply(200, {"overallStatus": "DOWNLOADING", "resultsSummary": None})
        elif polls == 2 or self.server.is_slow:
            self.reply(200, {"resultsSummary": {"status": "ANALYZING"}})
        else:
            score = self.server.model(self.server.storage.files[self.path.rpartition("/")[2]])
            metadata = {} if score is None else {"finalScore": 100 * score}
            self.reply(200, {"resultsSummary": {"status": "FAKE", "metadata": metadata}})

    def is_turned_away(self):
        self.note()
        given = self.headers["X-API-KEY"] or self.headers["Authorization"] or ""
        if not given.endswith(KEY):
            self.reply(401, {"error": f"{given} is not a key"})
        elif self.server.troubles and (trouble := self.server.troubles.pop(0)):
            self.reply(trouble[0], {"error": f"trouble for {given}"}, *trouble[1:])
        else:
            return False
        return True

    def note(self):
        self.body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        seen = {"method": self.command, "path": self.path, "headers": str(self.headers)}
        self.server.seen.append(SimpleNamespace(**seen, body=self.body, at=time.monotonic()))

    def file(self, field):
        form = f"Content-Type: {self.headers['Content-Type']}\r\n\r\n".encode() + self.body
        parts = BytesParser().parsebytes(form).get_payload()
        (part,) = [p for p in parts if p.get_param("name", header="Content-Disposition") == field]
        return part.get_payload(decode=True)

    def reply(self, status, content, headers=()):
        body = json.dumps(content).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **dict(headers)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


class Server(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Api)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.seen = []
        self.files = {}
        self.troubles = []
        """A status and headers for each of the next requests, or None to let one through."""
        self.is_slow = False

    def model(self, video):
        return None if video == b"none" else float(video)

    @property
    def paid(self):
        return sum(seen.method == "POST" for seen in self.seen)


@contextmanager
def serving():
    with Server() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@contextmanager
def vendor_with_storage():
    with serving() as vendor, serving() as storage:
        vendor.storage = storage
        yield vendor
