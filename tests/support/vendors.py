"""Stand-ins on loopback for three vendors' APIs, written from their SDKs and documentation.

- AI or Not: aiornotinc/aiornot-python at 690a76a (`req_builders.py`, `resp_types.py`), and the
  page "Video" of its API reference.
- Hive: the API references of "AI-Generated Image and Video Detection" and "Deepfake Detection".
- Reality Defender: Reality-Defender/realitydefender-sdk-python at fd341c9 (`upload.py`,
  `results.py`, `http_client.py`, `constants.py`), and the page on a medium's detail.

A "video" here is a file that holds its own score as text, or `none` for one without a face.
"""

import json
import threading
import time
from contextlib import contextmanager, suppress
from email.parser import BytesParser
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

from tests.support.manual import declared_detectors

KEY = "sk-live/0123456789"
HIVE_FACES_KEY = f"faces-{KEY}"
SCORES = [0.125, 0.25, 0.75, 0.875]

DECLARED = declared_detectors("tasks/services")
"""The manual's declarations, which the tests hold to these stand-ins."""


class Api(BaseHTTPRequestHandler):
    def handle(self):
        with suppress(ConnectionError):  # The client may have given up.
            super().handle()

    def do_POST(self):
        if not self.is_turned_away():
            routes = {
                "/v2/video/sync": self.ai_or_not,
                "/api/v2/task/sync": self.hive,
                "/api/files/aws-presigned": self.signed_address,
            }
            routes[urlsplit(self.path).path]()

    def ai_or_not(self):
        asked = parse_qs(urlsplit(self.path).query).get(
            "only", ["ai_video", "ai_voice", "ai_music"]
        )
        report = {name: {"is_detected": False, "confidence": 0.01} for name in asked}
        if "deepfake_video" in asked:
            score = self.server.model(self.file("video"))
            found = {"is_detected": (score or 0) > 0.5, "confidence": score or 0}
            report["deepfake_video"] = found | {"no_faces_found": score is None}
        report["meta"] = {"duration": 1.0, "audio": "processed", "video": "processed"}
        self.reply(200, {"id": "1", "report": report, "external_id": KEY} | self.server.extra)

    def hive(self):
        score = self.server.model(self.file("media"))
        scores = [] if score is None else [score / 2, score]
        if self.headers["Authorization"].endswith(HIVE_FACES_KEY):
            faces = [{"classes": _classes(no_deepfake=1 - p, yes_deepfake=p)} for p in scores]
            frames = [{"time": 0, "bounding_poly": []}, {"time": 1, "bounding_poly": faces}]
        else:  # Each frame has the highest score of its faces.
            frames = [
                {"time": time, "classes": _classes(not_ai_generated=1, ai_generated=0, deepfake=p)}
                for time, p in enumerate([*scores, 0])
            ]
        response = {"input": {"model_version": self.server.version}, "output": frames}
        done = {"code": "0", "message": "SUCCESS"}
        self.reply(200, {"status": [{"status": done, "response": response}]})

    def signed_address(self):
        (name,) = parse_qs(self.body.decode())["fileName"]
        if self.server.paid > self.server.quota:
            self.reply(400, {"code": "upload-limit-reached", "response": "Upload limit reached"})
            return
        signed = {"signedUrl": f"{self.server.storage.url}/{name}?signature=abc"}
        self.reply(200, {"code": "ok", "response": signed, "mediaId": name, "requestId": name})

    def do_PUT(self):
        self.note()
        self.server.files[self.path[1:].partition("?")[0]] = self.body
        if not self.has_trouble():
            self.reply(200, None)

    def do_GET(self):
        if self.is_turned_away():
            return
        polls = sum(seen.path == self.path for seen in self.server.seen)
        video = self.server.storage.files.get(self.path.rpartition("/")[2])
        if polls == 1 or video is None:
            self.reply(404, {"code": "not-found", "response": "Resource not found"})
        elif polls == 2:
            self.reply(200, {"overallStatus": "QUEUED", "resultsSummary": None})
        elif polls == 3 or self.server.is_slow:
            self.reply(200, {"resultsSummary": {"status": "ANALYZING"}})
        else:
            self.reply(200, {"resultsSummary": self.summary(video), "models": []})

    def summary(self, video):
        if video.isupper():  # A status that comes without a score.
            return {"status": video.decode(), "metadata": {}}
        if (score := self.server.model(video)) is None:
            return {"status": "NOT_APPLICABLE", "metadata": {"reasons": [{"code": "relevance"}]}}
        status = "FAKE" if score > 0.5 else "AUTHENTIC"
        return {"status": status, "metadata": {"finalScore": 100 * score}}

    def is_turned_away(self):
        self.note()
        if not self.key.endswith(KEY):
            self.reply(401, {"error": f"{self.key} is not a key"})
            return True
        return self.has_trouble()

    @property
    def key(self):
        return self.headers["X-API-KEY"] or self.headers["Authorization"] or ""

    def has_trouble(self):
        trouble = self.server.troubles.pop(0) if self.server.troubles else None
        if callable(trouble):
            trouble(self)
        elif trouble:
            self.reply(trouble[0], {"error": f"trouble for {self.key}"}, *trouble[1:])
        return bool(trouble)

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
        body = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **dict(headers)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


def _classes(**scores):
    return [{"class": name, "score": score} for name, score in scores.items()]


class Server(ThreadingHTTPServer):
    def __init__(self, handler=Api):
        super().__init__(("127.0.0.1", 0), handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.seen = []
        self.files = {}
        self.troubles = []
        """For each of the next requests: a status and headers, a function of the handler, or None
        to let it through."""
        self.is_slow = False
        self.quota = float("inf")
        self.version = 1
        self.extra = {}

    def model(self, video):
        return None if video == b"none" else float(video)

    @property
    def paid(self):
        return sum(seen.method == "POST" for seen in self.seen)


@contextmanager
def serving(handler=Api):
    with Server(handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@contextmanager
def vendor_with_storage():
    with serving() as vendor, serving() as storage:
        vendor.storage = storage
        yield vendor
